// Fields that hold files. What cannot be used is refused there, and leaves the earlier choice in place.

import { Failure, ask } from "./client.js";
import { $, button, fromTemplate, make, point, refill } from "./dom.js";
import { acceptChoices, acceptDrops, labelOf, unpacked } from "./drops.js";
import { showFailure } from "./failures.js";
import { Latest } from "./tasks.js";
import { amount, count, dimensions, listed } from "./words.js";

const MOST_NAMED = 3;

/**
 * One file. `examine` gives what the server sees in it, or throws.
 * `insteadFor` gives the remedies for a file that was refused.
 */
export class Picker {
  #examining = new Latest();
  items = []; // each is a file, with what was seen in it
  ready;

  constructor(root, onChange, { examine = () => ({}), insteadFor = () => [], dropZone = root } = {}) {
    root.append(fromTemplate("chosen"));
    Object.assign(this, { root, onChange, examine, insteadFor, input: $("input", root) });
    acceptChoices(this.input, (files) => this.choose(files));
    if (dropZone) acceptDrops(dropZone, (files) => this.choose(files));
    $(".remove", root).onclick = () => {
      this.change([]);
      this.input.focus();
    };
  }

  get files() {
    return this.items.map(({ file }) => file);
  }

  get file() {
    return this.files[0];
  }

  choose(files, kept = []) {
    this.complain();
    this.root.setAttribute("aria-busy", true);
    this.ready = this.#examining.run(
      async (signal) => {
        const { items, failure } = await this.take(files, kept.length, signal);
        signal.throwIfAborted();
        this.change([...kept, ...items]);
        this.complain(failure);
      },
      (error) => this.complain(error),
    );
  }

  async take(files, _, signal) {
    if (files.length > 1 || files[0].isDirectory) {
      const what = files.length > 1 ? `these are ${files.length}` : `“${files[0].name}” is a folder`;
      throw new Failure(`${this.root.dataset.role} is one file, and ${what}. ${this.root.dataset.several ?? "Choose just one"}`);
    }
    return { items: [await this.examined(files[0], { signal })] };
  }

  async examined(file, options, more) {
    try {
      return { file, ...(await this.examine(file, options, more)) };
    } catch (error) {
      if (!error.status) throw error;
      const reason = `“${labelOf(file)}” cannot be ${this.root.dataset.role}: ${error.message}`;
      throw new Failure(reason, { status: error.status, remedies: this.insteadFor(file) });
    }
  }

  change(items) {
    this.show(items);
    this.onChange();
  }

  /** Sets the choice without telling anyone. */
  show(items) {
    this.#examining.cancel();
    this.items = items;
    this.complain();
    this.root.classList.toggle("filled", items.length > 0);
    $(".chosen", this.root).hidden = !items.length;
    $(".chosen span", this.root).textContent = items.length ? this.caption() : "";
  }

  caption() {
    const [{ file, size }] = this.items;
    return [labelOf(file), size && dimensions(size), amount(file.size)].filter(Boolean).join(" · ");
  }

  complain(failure) {
    this.root.removeAttribute("aria-busy");
    showFailure($(".error", this.root), failure);
  }
}

export const asPicture = (picture, options, small = true) => ask("look", { picture, small }, options);

/** Any number of pictures, on show. */
export class Gallery extends Picker {
  constructor(root, onChange, { archives = false, ...more } = {}) {
    super(root, onChange, { ...more, examine: asPicture });
    this.archives = archives;
    this.adder = $(".add input", root);
    $(".add", root).hidden = false;
    acceptChoices(this.adder, (files) => this.choose(files, this.items));
  }

  async take(given, alreadyThere, signal) {
    const files = await unpacked(given, { archives: this.archives });
    if (files.length === 1) return { items: [await this.examined(files[0], { signal }, alreadyThere > 0)] };
    const [items, refused] = [[], []];
    for (const file of files) {
      await this.examined(file, { signal }).then(
        (item) => items.push(item),
        (error) => (error.status ? refused.push(`“${labelOf(file)}”`) : Promise.reject(error)),
      );
    }
    const rest = refused.length - MOST_NAMED;
    const names = listed([...refused.slice(0, MOST_NAMED), rest > 0 && count(rest, "other")]);
    const failure = refused.length ? new Failure(`left out what is not a readable picture: ${names}`) : undefined;
    if (!items.length) throw failure;
    return { items, failure };
  }

  show(items) {
    super.show(items);
    const [image, several] = [$("label img", this.root), items.length > 1];
    point(image, several ? undefined : items[0]?.preview).hidden = items.length !== 1;
    this.root.classList.toggle("several", several);
    refill($(".tiles", this.root), ...(several ? items.map((item) => this.#tile(item)) : []));
  }

  caption() {
    const bytes = this.files.reduce((sum, { size }) => sum + size, 0);
    return this.items.length > 1 ? `${count(this.items.length, "picture")} · ${amount(bytes)}` : super.caption();
  }

  #tile(item) {
    const remove = () => {
      this.change(this.items.filter((other) => other !== item));
      this.adder.focus();
    };
    const name = labelOf(item.file);
    const cross = Object.assign(button("×", remove), { ariaLabel: `Remove ${name}` });
    return make("li", {}, point(make("img", { alt: name }), item.preview), cross);
  }
}
