// A failure on show: its reason, and a button for each remedy that the page can carry out.

import { Failure } from "./client.js";
import { button, make, refill } from "./dom.js";
import { capitalised, sentence } from "./words.js";

/** A remedy of the page's own. */
export const offer = (advice, act) => ({ advice, act });

/** For a field that is still empty. */
export const lack = (reason, advice, supply, ...more) => new Failure(reason, { remedies: [{ advice, change: {}, supply }, ...more] });

/** `actionFor` gives the function that carries out a remedy of the engine's, if the page has one. */
export function showFailure(box, failure, actionFor = () => undefined) {
  if (!failure) return refill(box);
  const [buttons, lines] = [[], []];
  for (const remedy of failure.remedies ?? []) {
    const act = remedy.act ?? actionFor(remedy);
    if (act) buttons.push(button(capitalised(remedy.advice), act));
    else lines.push(make("p", {}, sentence(remedy.spelled === remedy.advice ? remedy.advice : `on the command line: ${remedy.spelled}`)));
  }
  const remedies = buttons.length && make("div", { className: "remedies" }, ...buttons);
  refill(box, make("p", { className: "reason" }, sentence(failure.message)), remedies, ...lines);
  box.scrollIntoView({ block: "nearest" });
}
