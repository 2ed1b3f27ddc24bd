// The Hide tab: doing what the form says, and what to do next when that fails.

import { ask } from "./client.js";
import { $, bringForward, button, make, refill } from "./dom.js";
import { acceptDrops } from "./drops.js";
import { lack, offer } from "./failures.js";
import { fieldFor, form, hiding, onEdit, pickers, requestOf, restore, state, useAsSecret, withChange } from "./form.js";
import { METHODS } from "./methods.js";
import { showResult } from "./result.js";
import { showTrials } from "./trials.js";

let made; // the last result, with the form's values and the request that gave it

function notify(text, ...choices) {
  const buttons = choices.map(({ advice, act }) => button(advice, () => (notify(), act())));
  refill($("#notice"), text && make("p", { className: "grow" }, text), ...buttons);
}

function present() {
  const { values, request, answer } = made;
  restore(values);
  hiding.cancel();
  notify();
  showTrials(request, answer, (task) => actions(values, task));
  showResult(request, answer);
}

/** A picture on show has to be the one that the form describes, or the wrong secret gets sent. */
function setAside() {
  hiding.cancel();
  showTrials();
  showResult();
  if (made) notify("The picture that you made is set aside.", offer("Go back to it", present));
  else notify();
}

/** How the page carries out a remedy for work that was asked with `values`. */
const actions = (values, task) => (remedy) => {
  const next = withChange(values, remedy.change);
  if (!next) return undefined;
  const supply = remedy.change.split && !METHODS[next.method].generates ? "covers" : remedy.supply;
  if (!supply) return Object.keys(remedy.change).length ? () => attempt(next, task) : undefined;
  const field = fieldFor(supply, next);
  if (!field) return undefined;
  return () => {
    restore({ ...next, split: values.split });
    setAside();
    bringForward(field);
  };
};

function lacking(values, { covers, secret, passphrase, to }) {
  const { generates, picturesOnly } = METHODS[values.method];
  if (!generates && !covers.length) return lack("there is no photo to hide in yet", "choose a photo", "cover");
  if (!secret && picturesOnly) return lack("this method hides a picture, and there is none yet", "choose the secret picture", "secret");
  if (!secret) return lack("there is no secret yet", "type a message", "secret");
  if (to === "") return lack("there is no address yet", "paste the receiver’s address", "to");
  const suggest = offer("suggest a strong one", () => $("#suggest").click());
  if (passphrase?.trim() === "") return lack("there is no passphrase yet", "type my own", "passphrase", suggest);
}

/** The form and the result on show change only if this works. */
function attempt(values, task) {
  const request = requestOf(values);
  const work = async (options) => {
    const missing = lacking(values, request);
    if (missing) throw missing;
    const answer = await ask("hide", request, options);
    made = { values, request, answer };
    present();
  };
  task.run("Hiding it and reading it back", work, (error) => task.complain(error, actions(values, task)));
}

function useAsCover(files) {
  setAside(); // so that a refusal of the files can be seen
  pickers.covers.choose(files);
}

function askWhich(files, role, use) {
  notify(`What is “${files[0].name}”?`, offer("The secret", () => useAsSecret(files)), offer(role, () => use(files)));
  $("#notice button").focus();
}

/** Files that were pasted, or dropped outside the secret's field, go to the place that is empty. */
export function receive(files, target) {
  const { method, covers, secret, message } = state();
  const { generates, picturesOnly, takes } = METHODS[method];
  const single = files.length === 1 && !files[0].isDirectory;
  const hasSecret = secret.length > 0 || (!picturesOnly && message !== "");
  const inSecretField = $("#secret-box").contains(target ?? null);
  if (generates) {
    if (!hasSecret || inSecretField || !single || !takes("cover")) return useAsSecret(files);
    return askWhich(files, "The photo to repaint", () => (setAside(), pickers.reference.choose(files)));
  }
  if (single && inSecretField && (covers.length || !hasSecret)) return useAsSecret(files);
  if (!single || !covers.length) return useAsCover(files);
  if (!hasSecret && (picturesOnly || target !== stage)) return useAsSecret(files);
  if (target === stage && !picturesOnly) return useAsCover(files);
  askWhich(files, "The photo to hide in", useAsCover);
}

const stage = $("#hide .stage");
acceptDrops(stage, (files) => receive(files, stage));
onEdit(setAside);

form.onsubmit = async (event) => {
  event.preventDefault();
  await Promise.all(Object.values(pickers).map(({ ready }) => ready));
  attempt(state(), hiding);
};
$("#discard").onclick = () => {
  setAside();
  $("#notice button").focus();
};
$("#sample").onclick = () =>
  ask("sample").then(({ picture }) => pickers.covers.choose([new File([picture], "sample.jpg")]), (error) => pickers.covers.complain(error));
