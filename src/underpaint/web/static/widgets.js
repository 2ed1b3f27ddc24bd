// The parts that the tabs share. Whatever a user or a sender wrote goes in through textContent.

import { ask } from "./client.js";
import { amount, complaint, dimensions } from "./words.js";

const LONGEST_SHOWN_TEXT = 200_000; // bytes; more would freeze the page

export const $ = (selector, within = document) => within.querySelector(selector);

export const fromTemplate = (id) => document.getElementById(id).content.cloneNode(true);

export function point(element, blob) {
  const attribute = element.tagName === "A" ? "href" : "src";
  URL.revokeObjectURL(element[attribute]);
  if (blob) element[attribute] = URL.createObjectURL(blob);
  else element.removeAttribute(attribute);
}

/** Runs one job at a time: a new one cancels the one before, which then ends in silence. */
export class Latest {
  #current;

  cancel() {
    this.#current?.abort();
  }

  async run(work, onError) {
    this.cancel();
    const { signal } = (this.#current = new AbortController());
    try {
      await work(signal);
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
    return signal === this.#current.signal;
  }
}

/** Long work, with its progress, a Cancel button and a line for its failure. */
export class Task {
  #latest = new Latest();

  constructor(root) {
    root.append(fromTemplate("task"));
    this.root = root;
    $("button", root).onclick = () => this.cancel();
  }

  cancel() {
    this.#latest.cancel();
    this.complain("");
  }

  complain(text) {
    $(".error", this.root).textContent = text;
  }

  async run(label, work) {
    const [row, bar, cancel] = [".row", "progress", "button"].map((selector) => $(selector, this.root));
    const onProgress = (step, done, total) => {
      $("[role=status]", row).textContent = `${done < total ? step : label}…`;
      if (done < total && total > 1) bar.value = done / total;
      else bar.removeAttribute("value");
    };
    const started = Date.now();
    const tick = () => {
      const seconds = Math.floor((Date.now() - started) / 1000);
      $(".elapsed", row).textContent = seconds ? `${seconds} s` : "";
    };
    const [clock, origin] = [setInterval(tick, 1000), document.activeElement];
    tick();
    onProgress(label, 0, 0);
    this.complain("");
    row.hidden = false;
    row.scrollIntoView({ block: "nearest" });
    const isLatest = await this.#latest.run(
      (signal) => work({ signal, onProgress }),
      (error) => this.complain(complaint(error)),
    );
    clearInterval(clock);
    if (!isLatest) return;
    if (document.activeElement === cancel) origin.focus();
    row.hidden = true;
  }
}

export function acceptDrops(zone, onFiles) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  zone.addEventListener("dragover", (event) => zone.classList.toggle("over", hasFiles(event)));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", (event) => {
    zone.classList.remove("over");
    if (event.dataTransfer.files.length) onFiles([...event.dataTransfer.files]);
  });
}

export function acceptChoices(input, onFiles) {
  input.onchange = () => {
    const files = [...input.files];
    input.value = ""; // so that the same file can be chosen again
    if (files.length) onFiles(files);
  };
}

/** One chosen file. If the element has an image, the file has to be a picture, and is shown there. */
export class Picker {
  #looking = new Latest();
  file;
  picture; // what the server saw in it

  constructor(root, onChange, dropZone = root) {
    Object.assign(this, { root, onChange });
    acceptChoices($("input", root), ([file]) => this.choose(file));
    acceptDrops(dropZone, ([file]) => this.choose(file));
    $(".chosen button", root).onclick = () => {
      this.choose();
      $("input", root).focus();
    };
  }

  choose(file, problem = "") {
    this.#looking.cancel();
    Object.assign(this, { file, picture: undefined });
    this.#draw();
    $(".error", this.root).textContent = problem;
    this.onChange();
    if (!file || !$("img", this.root)) return;
    this.ready = this.#looking.run(
      async (signal) => {
        this.picture = await ask("look", { picture: file }, { signal });
        this.#draw();
      },
      (error) => this.choose(undefined, complaint(error)),
    );
  }

  #draw() {
    const { root, file, picture } = this;
    const image = $("img", root);
    root.classList.toggle("filled", Boolean(file));
    $(".chosen", root).hidden = !file;
    $(".chosen span", root).textContent = file
      ? [file.name, picture && dimensions(picture.size), amount(file.size)].filter(Boolean).join(" · ")
      : "";
    if (!image) return;
    root.setAttribute("aria-busy", Boolean(file && !picture));
    point(image, picture?.preview);
    image.hidden = !picture;
  }
}

/** Below the field, which would cut a long passphrase short without a sign. */
export function showPassphrase(input, shown) {
  Object.assign(input.parentNode.nextElementSibling, { hidden: !shown, textContent: shown ? input.value : "" });
  input.nextElementSibling.textContent = shown ? "Mask" : "Show";
}

export async function showSecret(box, secret) {
  const parts = [];
  function add(tag, properties) {
    parts.push(Object.assign(document.createElement(tag), properties));
    return parts.at(-1);
  }
  if (secret?.is_text) {
    const textContent = await secret.data.slice(0, LONGEST_SHOWN_TEXT).text();
    add("pre", { textContent, dir: "auto", translate: false, tabIndex: 0 });
    if (secret.data.size > LONGEST_SHOWN_TEXT) add("p", { textContent: "Save it to read the rest." });
  } else if (secret) {
    if (secret.preview) point(add("img", { alt: "The secret picture" }), secret.preview);
    add("p", { textContent: `${secret.name ?? "A file"} · ${amount(secret.data.size)}` });
  }
  box.querySelectorAll("img").forEach((image) => point(image));
  box.replaceChildren(...parts);
}
