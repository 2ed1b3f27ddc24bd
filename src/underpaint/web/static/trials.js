// "Will it survive?": a copy is cropped, edited or sent through a simulated service, and read again.

import { ask, setup } from "./client.js";
import { Crop } from "./crop.js";
import { $, button, point, refill } from "./dom.js";
import { METHODS } from "./methods.js";
import { showWhole } from "./result.js";
import { secretView } from "./secrets.js";
import { Task } from "./tasks.js";
import { capitalised, dimensions, serviceName } from "./words.js";

const [form, outcome] = [$("#share"), $("#shared")];
const trying = new Task($(".task", form));
const crop = new Crop($("#cropper"), () => {
  const { left, top, right, bottom } = crop.box;
  run({ crop: [left, top, right, bottom] }, `a crop to ${Math.round(100 * crop.share)}% of its area`);
});
let request, answer, actionsIn;

function setCropping(on) {
  $("#crop").ariaPressed = on;
  $("#crop-help").hidden = !on;
  $("#layers").classList.toggle("cropping", on);
  if (!on) return crop.close();
  showWhole();
  crop.open();
}

/** `actionsFor` gives, for a task, the way to carry out remedies in it. */
export function showTrials(asked, made, actionsFor) {
  [request, answer, actionsIn] = [asked, made, actionsFor];
  trying.cancel();
  setCropping(false);
  outcome.hidden = true;
  $("#crop").hidden = Boolean(made?.archive);
}

function run(trial, what) {
  const { method, passphrase, to, covers, size, key_image } = request;
  const { needsCover, fitsAnyPicture } = METHODS[method];
  const fields = {
    ...trial,
    pictures: answer.pictures.map(({ data }) => data),
    protection: answer.protection?.name,
    cover: needsCover ? covers[0] : undefined,
    size: fitsAnyPicture ? size : undefined,
  };
  outcome.hidden = true;
  trying.run(`Trying ${what}`, async (options) => {
    const found = await ask("trial", { ...fields, method, passphrase, to, key_image }, options);
    const remedies = found.remedies.map((remedy) => [capitalised(remedy.advice), actionsIn(trying)(remedy)]);
    refill($(".found", outcome), found.secret && (await secretView(found.secret)), ...remedies.map(([label, act]) => act && button(label, act)));
    point($(".thumb", outcome), found.copy);
    outcome.classList.toggle("bad", !found.survived);
    $(".verdict", outcome).textContent = `It ${found.survived ? "survived" : "did not survive"} ${what}.`;
    const limit = found.survived || remedies.length ? "" : " That is more than this method can withstand.";
    $(".note", outcome).textContent = (found.note ?? `The copy is ${dimensions(found.size)}.`) + limit;
    outcome.hidden = false;
    outcome.scrollIntoView({ block: "nearest" });
  });
}

$("#crop").onclick = () => setCropping($("#crop").ariaPressed !== "true");
for (const edit of form.querySelectorAll("[data-channel]")) {
  edit.onclick = () => run({ channel: edit.dataset.channel }, edit.textContent.toLowerCase());
}
form.onsubmit = (event) => {
  event.preventDefault();
  const { value } = form.elements.service;
  run({ channel: value }, serviceName(value));
};
for (const name of (await setup).services) form.elements.service.add(new Option(serviceName(name), name));
