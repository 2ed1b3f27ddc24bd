// The Reveal tab.

import { ask } from "./client.js";
import { $, bringForward, copyButton, make, refill, saveLink, summarise } from "./dom.js";
import { labelOf } from "./drops.js";
import { lack } from "./failures.js";
import { METHODS } from "./methods.js";
import { Gallery, Picker, asPicture } from "./pickers.js";
import { secretView } from "./secrets.js";
import { Task } from "./tasks.js";
import { count, sentence } from "./words.js";

const [form, settings] = [$("#reveal-form"), $("#reveal-settings")];
const { elements } = form;
const revealing = new Task($(".task", form));
const received = new Gallery($("#received"), picturesChanged, { archives: true, dropZone: null });
const original = new Picker($("#original"), settingsChanged, { examine: asPicture });
const keyImage = new Picker($("#key-image"), settingsChanged, { examine: asPicture });
const identity = new Picker($("#identity-file"), draw, { examine: (identity, options) => ask("open_identity", { identity }, options) });
let settingsWereTried = false;

const usesIdentity = () => elements.unlock.value === "identity";
const takesSize = () => Boolean(METHODS[elements.method.value]?.fitsAnyPicture);

function draw() {
  revealing.cancel();
  refill($("#revealed"));
  $("#identity-file").hidden = !usesIdentity();
  $("#reveal-passphrase-line").hidden = usesIdentity() && !identity.items[0]?.locked;
  $("#reveal-passphrase-line label").textContent = usesIdentity() ? "The identity’s passphrase" : "Passphrase";
  $("#first-size-line").hidden = !takesSize();
  summarise(settings, [elements.method.value, original.file && "an original photo", keyImage.file && "a key image"]);
}

function settingsChanged() {
  settingsWereTried = false;
  draw();
}

/** Settings that were tried on one picture would only stand in the next one's way. */
function picturesChanged() {
  if (settingsWereTried) {
    elements.method.value = elements.size.value = "";
    for (const picker of [original, keyImage]) picker.show([]);
  }
  settingsChanged();
}

export function useIdentity(item) {
  elements.unlock.value = "identity";
  identity.change([item]);
}

export function receive(files) {
  if (files.length > 1 || !/\.key$/i.test(files[0].name)) return received.choose(files);
  elements.unlock.value = "identity";
  draw();
  identity.choose(files);
}

function actionFor({ change, supply }) {
  const fields = { picture: received.input, pictures: received.adder, cover: original.input, key_image: keyImage.input, identity: identity.input };
  const field = supply && (fields[supply] ?? elements[supply]);
  const changes = Object.entries(change).map(([name, value]) => {
    const picker = { cover: original, key_image: keyImage }[name];
    if (picker) return value === null && (() => picker.show([]));
    return ["method", "size"].includes(name) && (() => (elements[name].value = [value ?? ""].flat().join("x")));
  });
  if (!changes.every(Boolean) || (supply ? !field : !changes.length)) return undefined;
  return () => {
    for (const apply of changes) apply();
    if (supply === "identity") elements.unlock.value = supply;
    if (!field) return form.requestSubmit();
    draw();
    bringForward(field);
  };
}

function complain(failure) {
  const inSettings = ({ change, supply }) => "method" in change || ["cover", "key_image", "size"].includes(supply);
  if (failure.remedies?.some(inSettings) || inSettings({ change: {}, supply: failure.about })) settings.open = true;
  revealing.complain(failure, actionFor);
}

async function card(secret, files) {
  const from = secret.sources.length > 1 ? `an album of ${count(secret.sources.length, "picture")}` : labelOf(files[secret.sources[0]]);
  const name = secret.name ?? (secret.is_text ? "secret.txt" : "secret.bin");
  const buttons = [saveLink("Save", name, secret.data, "button primary save"), secret.is_text && copyButton("Copy", () => secret.data.text())];
  const heading = make("h2", {}, files.length > 1 ? `The secret in ${from}` : "The secret");
  return make("div", { className: "card stack tight" }, heading, await secretView(secret), make("div", { className: "row" }, ...buttons));
}

function missesCard(misses, files) {
  const lines = misses.map(({ sources, reason }) => {
    const names = sources.length > 3 ? count(sources.length, "picture") : sources.map((index) => labelOf(files[index])).join(", ");
    return make("p", { className: "note" }, make("b", {}, `${names}: `), sentence(reason));
  });
  return make("div", { className: "card stack tight" }, make("h2", {}, "The other pictures"), ...lines);
}

function lacking() {
  if (!received.file) return lack("there is no picture yet", "choose a picture", "picture");
  if (usesIdentity() && !identity.file) return lack("there is no identity yet", "choose my identity file", "identity");
  if (!$("#reveal-passphrase-line").hidden && !elements.passphrase.value.trim()) return lack("there is no passphrase yet", "type it", "passphrase");
}

async function reveal(options) {
  if (lacking()) throw lacking();
  const { files } = received;
  const request = {
    pictures: files,
    passphrase: $("#reveal-passphrase-line").hidden ? undefined : elements.passphrase.value,
    identity: usesIdentity() ? identity.file : undefined,
    method: elements.method.value,
    cover: original.file,
    key_image: keyImage.file,
    size: takesSize() ? elements.size.value : undefined,
  };
  settingsWereTried = true;
  const { secrets, misses } = await ask("reveal", request, options);
  const cards = await Promise.all(secrets.map((secret) => card(secret, files)));
  options.signal.throwIfAborted();
  refill($("#revealed"), ...cards, misses.length && missesCard(misses, files));
  $("#revealed").focus();
}

form.onsubmit = async (event) => {
  event.preventDefault();
  await Promise.all([received, original, keyImage, identity].map(({ ready }) => ready));
  draw();
  revealing.run("Looking for a secret", reveal, complain);
};
form.oninput = ({ target }) => target.type === "file" || (settings.contains(target) ? settingsChanged() : draw());
for (const { name, title } of Object.values(METHODS)) elements.method.add(new Option(`${name}: ${title}`, name));
draw();
