// Work that takes time, and that newer work makes pointless.

import { $, fromTemplate } from "./dom.js";
import { showFailure } from "./failures.js";

const TYPING_PAUSE = 150; // milliseconds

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

/** Asks when typing pauses, and shows only the last answer. Cancelling so short a job would cost more. */
export function afterTyping(question, show) {
  let timer;
  return (typed) => {
    clearTimeout(timer);
    const mine = (timer = setTimeout(async () => {
      const answer = typed ? await question(typed).catch(() => undefined) : undefined;
      if (mine === timer) show(answer);
    }, TYPING_PAUSE));
  };
}

/** Long work, with its progress, a Cancel button and a place for its failure. */
export class Task {
  #latest = new Latest();

  constructor(root) {
    root.append(fromTemplate("task"));
    this.root = root;
    $("button", root).onclick = () => this.cancel();
  }

  cancel() {
    this.#latest.cancel();
    this.complain();
  }

  complain(failure, actionFor) {
    showFailure($(".error", this.root), failure, actionFor);
  }

  async run(label, work, onError = (error) => this.complain(error)) {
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
    const fromRemedy = this.root.contains(origin); // which is about to go
    tick();
    onProgress(label, 0, 0);
    this.complain();
    row.hidden = false;
    row.scrollIntoView({ block: "nearest" });
    if (fromRemedy) cancel.focus();
    let failure;
    const isLatest = await this.#latest.run((signal) => work({ signal, onProgress }), (error) => (failure = error));
    clearInterval(clock);
    if (!isLatest) return;
    if (document.activeElement === cancel) (origin.isConnected ? origin : $(".primary", this.root.parentNode))?.focus();
    row.hidden = true;
    if (failure) onError(failure);
  }
}
