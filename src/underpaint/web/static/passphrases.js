// Passphrase fields: showing what was typed, and helping to choose a strong one.

import { ask } from "./client.js";
import { $ } from "./dom.js";
import { afterTyping } from "./tasks.js";

const WEAK = "This passphrase can be guessed. Five or more random words cannot.";

/** Below the field, which would cut a long passphrase short without a sign. */
function spell(input, shown) {
  Object.assign(input.parentNode.nextElementSibling, { hidden: !shown, textContent: shown ? input.value : "" });
  input.nextElementSibling.textContent = shown ? "Mask" : "Show";
}

const isSpelled = (input) => !input.parentNode.nextElementSibling.hidden;

/** Gives the function to call after setting the field from a script. */
export function advise(input, suggestButton, complain) {
  const advice = $(`#${input.getAttribute("aria-describedby")}`);
  const usual = advice.textContent;
  const judge = afterTyping(
    (passphrase) => ask("judge_passphrase", { passphrase }),
    (verdict) => {
      advice.textContent = verdict?.weak ? WEAK : verdict ? `This one is strong. ${usual}` : usual;
      advice.classList.toggle("caution", Boolean(verdict?.weak));
    },
  );
  input.addEventListener("input", () => judge(input.value));
  suggestButton.onclick = () =>
    ask("suggest_passphrase").then(({ passphrase }) => {
      input.value = passphrase;
      spell(input, true);
      input.dispatchEvent(new Event("input", { bubbles: true }));
    }, complain);
  return () => {
    spell(input, isSpelled(input));
    judge(input.value);
  };
}

for (const input of document.querySelectorAll(".passphrase input")) {
  input.nextElementSibling.onclick = () => spell(input, !isSpelled(input));
  input.addEventListener("input", () => spell(input, isSpelled(input)));
}
