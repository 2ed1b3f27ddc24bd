// The Hide tab's form: its fields, which of them apply, and the request that they make.

import { Failure, ask, setup } from "./client.js";
import { $, make, select, summarise } from "./dom.js";
import { offer } from "./failures.js";
import { DEFAULT_METHOD, METHODS } from "./methods.js";
import { advise } from "./passphrases.js";
import { Gallery, Picker, asPicture } from "./pickers.js";
import { measure, weigh } from "./room.js";
import { Task, afterTyping } from "./tasks.js";
import { amount, formatName, sentence, serviceName } from "./words.js";

const { services, neural, max_secret_bytes } = await setup;
export const form = $("#hide-form");
export const hiding = new Task($(".task", form));
const { elements } = form;
const FIELDS = ["method", "size", "split", "spare", "message", "fit", "lock", "passphrase", "to", "survive", "format", "quality", "keep_metadata"];
const changed = () => form.dispatchEvent(new Event("change"));

function asSecret(file) {
  if (file.size > max_secret_bytes) throw new Failure(`it is larger than ${max_secret_bytes >> 20} MiB`, { status: 2 });
}

export const pickers = {
  covers: new Gallery($("#cover"), changed, {
    dropZone: null, // hide.js tells a dropped cover from a dropped secret
    insteadFor: (file) => [offer("hide this file as the secret", () => useAsSecret([file]))],
  }),
  secret: new Picker($("#secret-file"), changed, { examine: asSecret, dropZone: $("#secret-box") }),
  key_image: new Picker($("#hide-key-image"), changed, { examine: asPicture }),
  reference: new Picker($("#reference"), changed, { examine: asPicture }),
};

export function useAsSecret(files) {
  pickers.covers.complain();
  pickers.secret.choose(files);
}

/** All that was typed and chosen, whether or not it applies. */
export function state() {
  const typed = FIELDS.map((name) => [name, elements[name].type === "checkbox" ? elements[name].checked : elements[name].value]);
  return Object.fromEntries([...typed, ...Object.entries(pickers).map(([name, { items }]) => [name, items])]);
}

export function restore(values) {
  listOptions(METHODS[values.method]);
  for (const name of FIELDS) {
    const field = elements[name];
    if (field.options) select(field, values[name]);
    else field[field.type === "checkbox" ? "checked" : "value"] = values[name];
  }
  for (const [name, picker] of Object.entries(pickers)) picker.show(values[name]);
  passphraseWasSet();
  checkAddress(values.to.trim());
  draw();
}

/** The values after a remedy's change, or nothing if the form has no field for it. */
export function withChange(values, change) {
  const next = { ...values };
  for (const [name, value] of Object.entries(change)) {
    if (value === null) next[name] = BLANK[name];
    else if (FIELDS.includes(name)) next[name] = value === true || String(value);
    else return undefined;
  }
  return METHODS[next.method].formats.includes(next.format) ? next : { ...next, format: "" };
}

/** Which fields count. */
function applying(values) {
  const { generates, picturesOnly, takes, survives_sharing } = METHODS[values.method];
  const [album, addressed] = [generates ? values.split : values.covers.length > 1, values.lock === "to"];
  return {
    covers: !generates,
    size: generates,
    split: generates,
    spare: album,
    message: !picturesOnly && !values.secret.length,
    fit: !album && values.secret.length > 0,
    passphrase: !addressed,
    to: addressed,
    survive: takes("survive") && !generates,
    quality: survives_sharing && !generates,
    keep_metadata: !generates,
    key_image: takes("key_image"),
    reference: generates && takes("cover"),
  };
}

/** What decides the room. */
function carrierOf(values) {
  const applies = applying(values);
  const given = (name) => (applies[name] ? values[name] : undefined);
  return {
    method: values.method,
    covers: (given("covers") ?? given("reference") ?? []).map(({ file }) => file),
    size: given("size"),
    survive: given("survive"),
    spare: given("spare") && Number(values.spare),
  };
}

function secretOf(values) {
  const file = values.secret[0]?.file;
  if (file) return { secret: file, name: file.name };
  return applying(values).message && values.message ? { secret: new Blob([values.message]) } : undefined;
}

export function requestOf(values) {
  const applies = applying(values);
  return {
    ...carrierOf(values),
    ...secretOf(values),
    cover_names: applies.covers ? values.covers.map(({ file }) => file.name) : [],
    split: applies.split && values.split,
    ...(applies.to ? { to: values.to.trim() } : { passphrase: values.passphrase }),
    fit: applies.fit && values.fit,
    format: values.format,
    quality: applies.quality && values.quality ? Math.round(values.quality) : undefined,
    keep_metadata: applies.keep_metadata && values.keep_metadata,
    key_image: applies.key_image ? values.key_image[0]?.file : undefined,
  };
}

/** The field where a person gives one of the engine's arguments. */
export function fieldFor(argument, values) {
  const applies = applying(values);
  const fields = {
    cover: applies.covers ? pickers.covers[values.covers.length > 1 ? "adder" : "input"] : applies.reference && pickers.reference.input,
    covers: applies.covers && pickers.covers.adder,
    secret: applies.message ? elements.message : pickers.secret.input,
    key_image: applies.key_image && pickers.key_image.input,
  };
  return fields[argument] ?? (FIELDS.includes(argument) && applies[argument] !== false && elements[argument].focus && elements[argument]);
}

function relist(list, options) {
  const { value } = list;
  list.replaceChildren(list.options[0], ...options);
  list.value = options.some((option) => option.value === value) ? value : "";
}

function listOptions({ levels, formats }) {
  relist(elements.survive, [...levels, ...services].map((name) => new Option(serviceName(name), name)));
  relist(elements.format, formats.map((suffix) => new Option(formatName(suffix), suffix)));
}

const announceDownload = afterTyping(
  (method) => ask("downloads", { method }),
  (found) => ($("#first-use").textContent = found?.bytes ? `The first time, it downloads ${amount(found.bytes)} from huggingface.co.` : ""),
);

function draw() {
  const values = state();
  const [method, applies] = [METHODS[values.method], applying(values)];
  for (const line of document.querySelectorAll("#hide [data-for]")) line.hidden = !applies[line.dataset.for];
  $("#no-cover").hidden = applies.covers;
  announceDownload(method.generates && method.name);
  $("#sample-line").hidden = !applies.covers || values.covers.length > 0;
  $("#about-method").textContent = method.about;
  $("#secret-file .invitation").textContent = method.picturesOnly ? "Choose the secret picture" : "Choose a file instead";
  summarise($("#papers"), [method.paper && method.title]);
  summarise($("#more"), [
    applies.survive && values.survive && `must survive ${serviceName(values.survive)}`,
    values.format && formatName(values.format),
    applies.quality && values.quality && `quality ${values.quality}`,
    applies.keep_metadata && values.keep_metadata && "keeps the credits",
    applies.key_image && values.key_image.length && "a key image",
  ]);
  measure({ ...carrierOf(values), addressed: applies.to });
  weigh(secretOf(values), { fit: applies.fit && values.fit, split: applies.split && values.split });
}

const passphraseWasSet = advise(elements.passphrase, $("#suggest"), (error) => hiding.complain(error));
const checkAddress = afterTyping(
  (to) => ask("check_address", { to }).catch((error) => ({ error })),
  (found) => {
    $("#address-verdict").textContent = found?.error ? sentence(found.error.message) : found ? "This address is whole." : "";
    $("#address-verdict").classList.toggle("caution", Boolean(found?.error));
  },
);

function methodChosen(method) {
  listOptions(method);
  // The chosen photo carries over, unless the receiver would then need a copy of it.
  const repaints = method.generates && method.takes("cover") && !method.needsCover;
  if (repaints && pickers.covers.items.length === 1 && !pickers.reference.file) pickers.reference.show(pickers.covers.items);
}

// Not `change` for what is typed, which comes when the field is left, perhaps after the work has begun.
form.oninput = ({ target }) => {
  if (target.type === "file") return;
  if (target.name === "method") methodChosen(METHODS[target.value]);
  if (target.name === "to") checkAddress(target.value.trim());
  changed();
};
export function onEdit(listener) {
  form.addEventListener("change", ({ target }) => target === form && listener());
}
onEdit(draw);

for (const { name, title, paper, needs_networks } of Object.values(METHODS)) {
  const disabled = needs_networks && !neural;
  const choice = make("input", { type: "radio", name: "method", value: name, checked: name === DEFAULT_METHOD, disabled });
  const code = make("code", {}, disabled ? `${name} needs the neural extra` : name);
  $(paper ? "#papers .goals" : "#goals > .goals").append(make("label", {}, choice, make("strong", {}, title), code));
}
listOptions(METHODS[DEFAULT_METHOD]);
const BLANK = state();
draw();
