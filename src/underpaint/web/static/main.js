// The tabs, and what holds for the whole page.

import { $ } from "./dom.js";
import { acceptDrops, filesOf } from "./drops.js";
import * as hide from "./hide.js";
import * as identity from "./identity.js";
import * as inspect from "./inspect.js";
import * as reveal from "./reveal.js";

const PANELS = { hide, reveal, identity, inspect };
const tabs = [...document.querySelectorAll("[role=tab]")];
let panel;

function open(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    $(`#${tab.getAttribute("aria-controls")}`).hidden = tab !== chosen;
  }
  panel = PANELS[chosen.getAttribute("aria-controls")];
}

/** The address keeps the tab over a reload, so that nothing has to be stored. */
function go(tab) {
  open(tab);
  tab.focus();
  history.replaceState(null, "", `#${tab.id}`);
}

for (const [index, tab] of tabs.entries()) {
  tab.onclick = () => go(tab);
  tab.onkeydown = (event) => {
    const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    go(tabs.at(target % tabs.length));
  };
}
onhashchange = () => open(tabs.find(({ id }) => `#${id}` === location.hash) ?? tabs[0]);
onhashchange();

// A file dropped beside a target would otherwise replace the page, and all that was typed.
acceptDrops(document.documentElement, (files) => panel.receive(files));

addEventListener("paste", (event) => {
  const files = filesOf(event.clipboardData);
  // A word processor adds a picture of the words that were copied.
  const words = ["text/plain", "text/html"].every((type) => event.clipboardData.types.includes(type));
  if (!files.length || (words && event.target.matches("textarea, input"))) return;
  event.preventDefault();
  panel.receive(files, event.target);
});

document.body.removeAttribute("aria-busy");
