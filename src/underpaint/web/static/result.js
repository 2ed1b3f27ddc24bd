// A finished picture: compare it, try it against a service, download it.

import { ask, setup } from "./client.js";
import { DEFAULT_METHOD, METHODS } from "./methods.js";
import { $, Task, point, showSecret } from "./widgets.js";
import { amount, dimensions, serviceName } from "./words.js";

const [views, share] = [$("#views"), $("#share")];
const sharing = new Task($(".task", share));
let request, hidden;

function draw() {
  const prefix = views.elements.close.checked && hidden.close_after ? "close_" : "";
  const change = views.elements.view.value === "change" && hidden.change;
  point($("#after"), hidden[prefix + (change ? "change" : "after")]);
  $("#after").alt = change ? "The difference, amplified" : "The picture with the secret in it";
  point($("#before"), hidden[`${prefix}before`]);
  $("#layers").classList.toggle("single", Boolean(change) || !hidden.before);
  $("#gain").textContent = change ? `Bright is changed, amplified ${hidden[`${prefix}gain`]} times` : "";
}

function summary() {
  return [
    `${hidden.suffix.toUpperCase()}, ${dimensions(hidden.size)}, ${amount(hidden.data.size)}.`,
    hidden.psnr && `PSNR ${hidden.psnr} dB.`,
    hidden.fitted_size && `Your picture was fitted to ${dimensions(hidden.fitted_size)}.`,
    hidden.secret_psnr && `It comes back at ${hidden.secret_psnr} dB.`,
    hidden.first_frame_only && "Only the first frame was used.",
    hidden.survives.length || METHODS[request.method].generates ? "Do not crop it." : "Send it as a file, unchanged.",
    hidden.psnr && "Keep the original private.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function showResult(asked, answer) {
  [request, hidden] = [asked, answer];
  sharing.cancel();
  $("#shared").hidden = true;
  $("#result").hidden = !hidden;
  $("#hide").classList.toggle("done", Boolean(hidden));
  point($("#download"), hidden?.data);
  if (!hidden) return;
  // Not the original's name, which a careless save would replace, and nothing that hints at a secret.
  const stem = request.cover ? `${request.cover.name.replace(/\.[^.]*$/, "")}-1` : "picture";
  $("#download").download = `${stem}.${hidden.suffix}`;
  $("#summary").textContent = summary();
  $("#discard").textContent = request.cover ? "Back to the photo" : "Discard";
  views.hidden = !hidden.before;
  $("#close-up").hidden = !hidden.close_after;
  draw();
  $("#result").focus({ preventScroll: true });
  $("#result").scrollIntoView({ block: "nearest" });
}

async function tryService(options) {
  const { passphrase, method, cover, size } = request;
  const service = share.elements.service.value;
  const needs = { cover: METHODS[method].needsCover ? cover : "", size: METHODS[method].fitsAnyPicture ? size : "" };
  const found = await ask("share", { picture: hidden.data, service, passphrase, method, ...needs }, options);
  const [box, survived] = [$("#shared"), Boolean(found.data)];
  await showSecret($(".secret", box), survived ? found : undefined);
  point($("img", box), found.shared);
  box.classList.toggle("bad", !survived);
  $(".verdict", box).textContent = `It ${survived ? "survived" : "did not survive"} ${serviceName(service)}.`;
  $(".note", box).textContent = `The copy is a JPEG of ${dimensions(found.shared_size)}.`;
  $("#harden").hidden = survived || !cover;
  $("#harden").value = service;
  $("#harden").textContent = method === DEFAULT_METHOD ? "Hide it more strongly" : `Use “${METHODS[DEFAULT_METHOD].title}”`;
  box.hidden = false;
  box.scrollIntoView({ block: "nearest" });
}

views.onchange = draw;
$("#wipe").oninput = ({ target }) => $("#layers").style.setProperty("--wipe", `${target.value}%`);
share.onsubmit = (event) => {
  event.preventDefault();
  $("#shared").hidden = true;
  sharing.run("Degrading and revealing", tryService);
};
setup.then(({ services }) => {
  for (const name of Object.keys(services)) share.elements.service.add(new Option(serviceName(name), name));
});
