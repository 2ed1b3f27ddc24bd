// The tabs, and what holds for the whole page.

import { cover } from "./hide.js";
import { inspect } from "./inspect.js";
import { received } from "./reveal.js";
import { $, showPassphrase } from "./widgets.js";

const tabs = [...document.querySelectorAll("[role=tab]")];

function select(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    $(`#${tab.getAttribute("aria-controls")}`).hidden = tab !== chosen;
  }
  chosen.focus();
}

for (const [index, tab] of tabs.entries()) {
  tab.onclick = () => select(tab);
  tab.onkeydown = (event) => {
    const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    select(tabs.at(target % tabs.length));
  };
}

for (const input of document.querySelectorAll(".passphrase input")) {
  const spelled = input.parentNode.nextElementSibling;
  input.nextElementSibling.onclick = () => showPassphrase(input, spelled.hidden);
  input.addEventListener("input", () => showPassphrase(input, !spelled.hidden));
}

// A file dropped beside a target would replace the page, and all that was typed.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

addEventListener("paste", (event) => {
  const files = [...event.clipboardData.files];
  if (!files.length || event.target.matches("textarea, [type=password]")) return;
  if (!$("#hide").hidden) cover.choose(files[0]);
  else if (!$("#reveal").hidden) received.choose(files[0]);
  else inspect(files);
});
