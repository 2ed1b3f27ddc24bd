// The Hide tab's form.

import { ask, setup } from "./client.js";
import { DEFAULT_METHOD, METHODS } from "./methods.js";
import { showResult } from "./result.js";
import { measure, weigh } from "./room.js";
import { $, Picker, Task, showPassphrase } from "./widgets.js";
import { complaint, serviceName } from "./words.js";

const STRONG_WORDS = 5;
const form = $("#hide-form");
const { elements } = form;
const passphrase = $("#hide-passphrase");
const hiding = new Task($(".task", form));
export const cover = new Picker($("#cover"), carrierChanged, $("#hide .stage"));
const secretFile = new Picker($("#secret-file"), secretChanged, $("#secret-box"));

function carrier() {
  const method = elements.method.value;
  if (METHODS[method].generates) return { method, size: elements.size.value };
  return { method, cover: cover.file, survive: METHODS[method].takesSurvive ? elements.survive.value : "" };
}

function secret() {
  if (secretFile.file) return { secret: secretFile.file, name: secretFile.file.name };
  const typed = !elements.message.hidden && elements.message.value;
  return typed ? { secret: new Blob([typed]) } : undefined;
}

/** A picture on show has to be the one that the form describes, or the wrong secret gets sent. */
function forgetResult() {
  hiding.cancel();
  showResult();
}

function carrierChanged() {
  const { about, generates = false } = METHODS[elements.method.value];
  $("#about-method").textContent = about;
  $("#survive-line").hidden = !METHODS[elements.method.value].takesSurvive;
  $("#size-line").hidden = $("#no-cover").hidden = !generates;
  $("#cover").hidden = generates;
  $("#sample-line").hidden = generates || Boolean(cover.file);
  measure(carrier());
  secretChanged();
}

async function secretChanged() {
  const { picturesOnly = false } = METHODS[elements.method.value];
  elements.message.hidden = picturesOnly || Boolean(secretFile.file);
  $("#secret-file .invitation").textContent = picturesOnly ? "Choose the secret picture" : "Choose a file instead";
  forgetResult();
  weigh(secret());
  const limit = (await setup).max_secret_bytes;
  if (secretFile.file?.size > limit) secretFile.choose(undefined, `A secret can be at most ${limit >> 20} MiB.`);
}

function passphraseChanged() {
  const words = passphrase.value.split(/\s+/).filter(Boolean).length;
  const weak = words > 0 && words < STRONG_WORDS;
  $("#advice").textContent = weak
    ? "A short passphrase can be guessed. Five or more random words cannot."
    : "Tell the receiver some other way. It cannot be recovered.";
  $("#advice").classList.toggle("caution", weak);
  forgetResult();
}

async function hide(options) {
  await cover.ready;
  const request = { ...carrier(), ...secret(), passphrase: passphrase.value };
  request.fit = elements.fit.checked && !$("#fit-line").hidden;
  // A picture that will be recompressed anyway may as well be a small file.
  if (METHODS[request.method].takesSurvive && cover.picture?.mode.endsWith("A") === false) request.format = "jpg";
  showResult(request, await ask("hide", request, options));
}

form.onsubmit = (event) => {
  event.preventDefault();
  if (!cover.file && !carrier().size) hiding.complain("Choose a photo first.");
  else if (!secret()) hiding.complain(elements.message.hidden ? "Choose a secret picture." : "Type a message or choose a file.");
  else hiding.run("Hiding it and reading it back", hide);
};
$("#goals").onchange = carrierChanged;
elements.message.oninput = secretChanged;
elements.fit.onchange = forgetResult;
passphrase.oninput = passphraseChanged;
$("#discard").onclick = () => {
  forgetResult();
  $("#cover input").focus();
};
$("#harden").onclick = ({ target }) => {
  [elements.method.value, elements.survive.value] = [DEFAULT_METHOD, target.value];
  carrierChanged();
  form.requestSubmit();
};

const complain = (error) => hiding.complain(complaint(error));
$("#suggest").onclick = () =>
  ask("suggest_passphrase").then((suggestion) => {
    passphrase.value = suggestion.passphrase;
    showPassphrase(passphrase, true);
    passphraseChanged();
  }, complain);
$("#sample").onclick = () => ask("sample").then(({ picture }) => cover.choose(new File([picture], "sample.jpg")), complain);

const { services, neural } = await setup;
for (const name of Object.keys(services)) elements.survive.add(new Option(serviceName(name), name));
for (const { name, title, carries, needs_networks } of Object.values(METHODS)) {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const [label, disabled] = [make("label"), needs_networks && !neural];
  label.append(
    make("input", { type: "radio", name: "method", value: name, checked: name === DEFAULT_METHOD, disabled }),
    make("strong", { textContent: title }),
    make("code", { textContent: disabled ? `${name} needs the neural extra` : name }),
  );
  $(carries.includes("picture") ? "#goals details .goals" : "#goals > .goals").append(label);
}
carrierChanged();
passphraseChanged();
