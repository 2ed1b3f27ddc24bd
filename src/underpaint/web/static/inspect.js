// The Inspect tab. Pictures join a queue, and each keeps its row whatever becomes of it.

import { ask, setup } from "./client.js";
import { $, button, fromTemplate, make, point, refill, saveLink } from "./dom.js";
import { acceptChoices, labelOf, unpacked } from "./drops.js";
import { Task } from "./tasks.js";
import { amount, capitalised, count, sentence } from "./words.js";

const TONES = { suspect: "bad", "no sign": "good", "cannot judge": "caution" };
const LEVELS = { suspect: "Suspect", unchecked: "Not checked", note: "Harmless" };
const inspecting = new Task($("#inspect > .stage > .task"));
let queue = []; // pictures that wait, each with its row
let skipped = [];

function mark(row, verdict, detail = "") {
  Object.assign($(".badge", row), { textContent: capitalised(verdict), className: `badge ${TONES[verdict] ?? ""}` });
  $(".score", row).textContent = detail;
}

function findingItem({ level, sentence, evidence, excerpt, name, bytes }, files) {
  const facts = Object.entries(evidence).map(([what, value]) => `${what.replaceAll("_", " ")}: ${value.toLocaleString("en")}`);
  return make(
    "li",
    { className: `stack tight ${level === "note" ? "harmless" : level}` },
    make("p", {}, make("b", {}, `${LEVELS[level]}: `), sentence),
    facts.length && make("p", { className: "note" }, capitalised(facts.join(" · "))),
    excerpt && make("pre", { textContent: excerpt, translate: false }),
    name && saveLink(`Save ${name} (${amount(bytes)})`, name, files[name], "link"),
  );
}

function offerPlanes(row, picture) {
  const [box, drawing] = [$(".planes", row), new Task($(".task", row))];
  const draw = async (options) => {
    const { planes } = await ask("bit_planes", { picture }, options);
    const image = point(make("img", { alt: `The bit planes of ${labelOf(picture)}` }), planes);
    const help = "Each row is a channel, and each column one of its bits. A message shows as a band or block unlike the rest of its plane.";
    const sheet = make("div", { className: "sheet", tabIndex: 0 }, image);
    const zoom = make("label", { className: "check" }, make("input", { type: "checkbox" }), "Full size");
    const controls = make("div", { className: "row spread" }, zoom, saveLink("Save this picture", "bit-planes.png", planes, "link"));
    refill(box, sheet, make("p", { className: "note" }, help), controls);
    sheet.focus();
  };
  box.append(button("Show the bit planes", () => drawing.run("Drawing them", draw), "link"));
}

async function examine({ picture, row }, signal) {
  try {
    const { verdict, scored, score, threshold, findings, files } = await ask("inspect", { picture }, { signal });
    mark(row, verdict, scored ? `Its statistics score ${score.toFixed(2)} of 1, where above ${threshold.toFixed(2)} is suspect.` : "");
    refill($(".evidence", row), ...findings.map((finding) => findingItem(finding, files)));
    offerPlanes(row, picture);
  } catch (error) {
    signal.throwIfAborted();
    mark(row, "not read", sentence(error.message));
  }
}

function drawSummary() {
  $("#clear").hidden = !$("#findings").childElementCount;
  $("#skipped").hidden = !skipped.length;
  $("#skipped p").textContent = skipped.length ? `Stopped, with ${count(skipped.length, "picture")} not inspected.` : "";
}

async function work({ signal, onProgress }) {
  signal.onabort = () => {
    for (const { row } of queue) mark(row, "skipped");
    [skipped, queue] = [[...skipped, ...queue], []];
    drawSummary();
  };
  for (let done = 0; queue.length; done++) {
    onProgress(`Inspecting ${labelOf(queue[0].picture)}`, done, done + queue.length);
    await examine(queue[0], signal);
    queue.shift();
  }
  signal.onabort = null;
}

function enqueue(entries) {
  const idle = !queue.length;
  for (const { row } of entries) mark(row, "waiting");
  queue.push(...entries);
  drawSummary();
  if (idle) inspecting.run("Inspecting", work);
}

export async function receive(files) {
  const pictures = await unpacked(files).catch((error) => inspecting.complain(error));
  if (!pictures) return;
  const entries = pictures.map((picture) => ({ picture, row: fromTemplate("finding").firstElementChild }));
  for (const { picture, row } of entries) $(".name", row).textContent = labelOf(picture);
  $("#findings").prepend(...entries.map(({ row }) => row));
  enqueue(entries);
}

acceptChoices($("#suspects input"), receive);
$("#skipped button").onclick = () => enqueue(skipped.splice(0));
$("#clear").onclick = () => {
  inspecting.cancel();
  skipped = [];
  refill($("#findings"));
  drawSummary();
  $("#suspects input").focus();
};
$("#limits").textContent = (await setup).inspect_limits;
