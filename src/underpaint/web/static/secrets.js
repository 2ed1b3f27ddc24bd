// A secret that came back.

import { make, point } from "./dom.js";
import { amount } from "./words.js";

const LONGEST_SHOWN_TEXT = 200_000; // bytes; more would freeze the page

export async function secretView(secret) {
  const view = make("div", { className: "secret" });
  if (secret.is_text) {
    const textContent = await secret.data.slice(0, LONGEST_SHOWN_TEXT).text();
    view.append(make("pre", { textContent, dir: "auto", translate: false, tabIndex: 0 }));
    if (secret.data.size > LONGEST_SHOWN_TEXT) view.append(make("p", {}, "Save it to read the rest."));
  } else {
    if (secret.preview) view.append(point(make("img", { alt: "The secret picture" }), secret.preview));
    view.append(make("p", {}, `${secret.name ?? "A file"} · ${amount(secret.data.size)}`));
  }
  return view;
}
