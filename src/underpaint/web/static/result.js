// A finished picture or album: compare it, read what it survives, download it.

import { $, make, point, refill, saveLink } from "./dom.js";
import { METHODS } from "./methods.js";
import { amount, capitalised, count, dimensions, formatName, likeness, listed, sentence, serviceName, visibility } from "./words.js";

const views = $("#views");
let shown; // the one picture, unless there is an album

function draw() {
  const prefix = views.elements.close.checked && shown.close_after ? "close_" : "";
  const change = views.elements.view.value === "change" && shown.change;
  point($("#after"), shown[prefix + (change ? "change" : "after")]);
  $("#after").alt = change ? "The difference, amplified" : "The picture with the secret in it";
  point($("#before"), shown[`${prefix}before`]);
  $("#layers").classList.toggle("single", Boolean(change) || !shown.before);
  $("#gain").textContent = change ? `Bright is changed, amplified ${shown[`${prefix}gain`]} times` : "";
}

export function showWhole() {
  views.reset();
  draw();
}

function endurance({ method, survive }, { protection }) {
  if (protection) return protection.survives === survive ? { ...protection, survives: serviceName(survive) } : protection;
  if (!METHODS[method].survives_sharing) return { survives: "being sent as a file, unchanged", fails: "a messenger’s shrinking or recompression, or any edit" };
  if (survive) return { survives: serviceName(survive), fails: "other services or edits, unless by luck" };
  return { survives: "being saved again as a JPEG", fails: "cropping or other edits" };
}

function receiverNeeds({ method, to, covers, key_image }, { pictures, needed }) {
  const { needs, needsCover } = METHODS[method];
  const some = needed < pictures.length ? `any ${needed} of the` : "all";
  return listed([
    pictures.length > 1 ? `${some} ${pictures.length} pictures` : "this picture",
    to ? "the identity that the address belongs to" : "the passphrase",
    needsCover && covers.length && "the original photo, exactly as you have it",
    key_image && "the key image",
    needs("method") && `the method’s name, ${method}`,
  ]);
}

function files({ pictures }) {
  const [{ size, suffix }] = pictures;
  const bytes = amount(pictures.reduce((sum, { data }) => sum + data.size, 0));
  const worst = Math.min(...pictures.map(({ psnr }) => psnr ?? Infinity));
  const what = pictures.length > 1 ? count(pictures.length, "picture") : `${formatName(suffix)}, ${dimensions(size)}`;
  return `${what}, ${bytes}. ${Number.isFinite(worst) ? `The change is ${visibility(worst)}.` : ""}`;
}

function secretLosses({ refit, secret_psnr }) {
  const shrunk = refit && String(refit.size) !== String(refit.original_size);
  const psnr = secret_psnr ?? refit?.psnr;
  return [
    refit?.name && `It was saved again as ${formatName(refit.name.split(".").at(-1))}, and arrives as “${refit.name}”.`,
    shrunk && `It was shrunk from ${dimensions(refit.original_size)} to ${dimensions(refit.size)}.`,
    refit?.flattened && "Its transparent parts became white.",
    refit?.first_frame_only && "Only its first frame was kept.",
    psnr && `It comes back ${likeness(psnr)}.`,
    secret_psnr && "It is only scrambled, not encrypted.",
  ];
}

function notes({ method, covers, to }, { pictures, skipped }) {
  const dropped = [...new Set(pictures.flatMap((picture) => picture.dropped))];
  const unused = covers.length - pictures.length - skipped.length;
  const { generates, needsCover } = METHODS[method];
  return [
    ...new Set(pictures.flatMap((picture) => picture.notes)),
    dropped.length && `The download leaves out ${listed(dropped)}.`,
    pictures.some((picture) => picture.first_frame_only) && "Only the photo’s first frame was used.",
    ...skipped.map(([name, reason]) => sentence(`“${name}” was left out: ${reason}`)),
    unused > 0 && `${count(unused, "photo")} of yours ${unused > 1 ? "were" : "was"} not needed.`,
    to && "You cannot read the secret back yourself.",
    !generates && !needsCover && "Keep the original private, since comparing the two shows the change.",
  ];
}

function facts(request, answer) {
  const { survives, fails } = endurance(request, answer);
  const rows = [
    ["It survives", [sentence(survives)]],
    ["But not", [sentence(fails)]],
    ["The receiver needs", [sentence(receiverNeeds(request, answer))]],
    ["Your secret picture", secretLosses(answer.pictures[0])],
    [answer.pictures.length > 1 ? "The files" : "The file", [capitalised(files(answer)), ...notes(request, answer)]],
  ];
  return rows.flatMap(([term, parts]) => (parts.some(Boolean) ? [make("dt", {}, term), make("dd", {}, parts.filter(Boolean).join(" "))] : []));
}

function tile({ name, data, after }) {
  const link = saveLink("", name, data, "");
  link.append(point(make("img", { alt: `Download ${name}` }), after));
  return make("li", {}, link);
}

export function showResult(request, answer) {
  const album = answer?.archive;
  shown = album ? undefined : answer?.pictures[0];
  $("#result").hidden = !answer;
  $("#hide").classList.toggle("done", Boolean(answer));
  point($("#download"), album ?? shown?.data);
  refill($("#album"), ...(album ? answer.pictures.map(tile) : []));
  if (!answer) return;
  Object.assign($("#download"), { download: album ? "photos.zip" : shown.name, textContent: album ? "Download all" : "Download" });
  $("#result h2").textContent = album ? "Your secret is hidden in an album" : "Your secret is hidden";
  refill($("#summary"), ...facts(request, answer));
  $("#viewer").hidden = !shown;
  views.hidden = !shown?.before;
  $("#close-up").hidden = !shown?.close_after;
  if (shown) draw();
  $("#result").focus({ preventScroll: true });
  $("#result").scrollIntoView({ block: "nearest" });
}

views.onchange = draw;
$("#wipe").oninput = ({ target }) => $("#layers").style.setProperty("--wipe", `${target.value}%`);
