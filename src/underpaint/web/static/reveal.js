// The Reveal tab.

import { ask } from "./client.js";
import { METHODS } from "./methods.js";
import { $, Picker, Task, point, showSecret } from "./widgets.js";

const form = $("#reveal-form");
const { elements } = form;
const revealing = new Task($(".task", form));
export const received = new Picker($("#received"), forgetSecret);
const original = new Picker($("#original"), forgetSecret);
const keyImage = new Picker($("#key-image"), forgetSecret);

function forgetSecret() {
  revealing.cancel();
  $("#revealed").hidden = true;
  showSecret($("#revealed .secret"));
  point($("#save"));
}

async function reveal(options) {
  const request = {
    picture: received.file,
    passphrase: $("#reveal-passphrase").value,
    method: elements.method.value,
    cover: original.file,
    key_image: keyImage.file,
    size: $("#first-size-line").hidden ? "" : elements.size.value,
  };
  const secret = await ask("reveal", request, options);
  await showSecret($("#revealed .secret"), secret);
  point($("#save"), secret.data);
  $("#save").download = secret.name ?? (secret.is_text ? "secret.txt" : "secret.bin");
  Object.assign($("#copy"), { hidden: !secret.is_text, textContent: "Copy" });
  $("#copy").onclick = async () => {
    await navigator.clipboard.writeText(await secret.data.text());
    $("#copy").textContent = "Copied";
  };
  $("#revealed").hidden = false;
  $("#revealed").focus();
}

form.onsubmit = (event) => {
  event.preventDefault();
  forgetSecret();
  if (received.file) revealing.run("Looking for a secret", reveal);
  else revealing.complain("Choose a picture first.");
};
elements.method.onchange = () => ($("#first-size-line").hidden = !METHODS[elements.method.value]?.fitsAnyPicture);
for (const name of Object.keys(METHODS)) elements.method.add(new Option(name));
