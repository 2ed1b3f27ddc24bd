// Whatever a user or a sender wrote goes into the page through textContent.

export const $ = (selector, within = document) => within.querySelector(selector);

export const fromTemplate = (id) => document.getElementById(id).content.cloneNode(true);

/** Children that are not there, as after a failed condition, are left out. */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const button = (textContent, onclick, className = "") => make("button", { type: "button", textContent, onclick, className });

export function point(element, blob) {
  const attribute = element.tagName === "A" ? "href" : "src";
  URL.revokeObjectURL(element[attribute]);
  if (blob) element[attribute] = URL.createObjectURL(blob);
  else element.removeAttribute(attribute);
  return element;
}

export const saveLink = (textContent, download, blob, className = "button") =>
  point(make("a", { textContent, download, className }), blob);

/** Replaces the children, and frees the files that the old ones pointed at. */
export function refill(box, ...children) {
  for (const element of box.querySelectorAll("img, a[download]")) point(element);
  box.replaceChildren(...children.filter(Boolean));
}

export function copyButton(label, text) {
  const element = button(label, async () => {
    await navigator.clipboard.writeText(await text());
    element.textContent = "Copied";
  });
  return element;
}

/** Chooses `value`, which a remedy may bring from outside the list. */
export function select(list, value) {
  if (![...list.options].some((option) => option.value === value)) list.add(new Option(value));
  list.value = value;
}

/** What is set in a section stays in sight when the section is closed. */
export function summarise(details, parts) {
  const chosen = parts.filter(Boolean).join(", ");
  $("summary b", details).textContent = chosen && `: ${chosen}`;
}

export function bringForward(field) {
  field.closest("details")?.setAttribute("open", "");
  field.focus();
  if (field.type === "file") field.click();
}
