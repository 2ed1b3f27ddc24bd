// A frame over a picture. It is drawn, moved and resized with the pointer, or with the arrow keys on its corners.

import { $ } from "./dom.js";

const SMALLEST = 0.05; // of a side
const KEY_STEP = 0.02;
const START = { left: 0.1, top: 0.1, right: 0.9, bottom: 0.9 };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const within = (value, low, high) => Math.min(Math.max(value, low), high);

/** One axis: its two edges after those named have moved by `step`. */
function shifted([low, high], [movesLow, movesHigh], step) {
  if (movesLow && movesHigh) return [low, high].map((edge) => edge + within(step, -low, 1 - high));
  return [movesLow ? within(low + step, 0, high - SMALLEST) : low, movesHigh ? within(high + step, low + SMALLEST, 1) : high];
}

function moved(box, edges, across, down) {
  const moves = (...names) => names.map((name) => edges.includes(name));
  const [left, right] = shifted([box.left, box.right], moves("left", "right"), across);
  const [top, bottom] = shifted([box.top, box.bottom], moves("top", "bottom"), down);
  return { left, top, right, bottom };
}

function spanned([x0, y0], [x1, y1]) {
  const span = (one, other) => {
    const low = within(Math.min(one, other), 0, 1 - SMALLEST);
    return [low, within(Math.max(one, other), low + SMALLEST, 1)];
  };
  const [[left, right], [top, bottom]] = [span(x0, x1), span(y0, y1)];
  return { left, top, right, bottom };
}

export class Crop {
  box = START; // as shares of the picture's sides

  /** `onDone` is called when the pointer lets go of a changed frame, or a key presses a corner. */
  constructor(root, onDone) {
    Object.assign(this, { root, frame: $("[data-edges]", root) });
    root.onpointerdown = (event) => this.#drag(event, onDone);
    for (const corner of root.querySelectorAll("button")) {
      corner.onclick = ({ detail: clicks }) => clicks || onDone();
      corner.onkeydown = (event) => {
        if (!ARROWS[event.key]) return;
        event.preventDefault();
        this.#set(moved(this.box, corner.dataset.edges, ...ARROWS[event.key].map((sign) => sign * KEY_STEP)));
      };
    }
  }

  get share() {
    const { left, top, right, bottom } = this.box;
    return (right - left) * (bottom - top);
  }

  open() {
    this.root.hidden = false;
    this.#set(this.box);
    $("button", this.root).focus();
  }

  close() {
    this.root.hidden = true;
  }

  #set(box) {
    const { left, top, right, bottom } = (this.box = box);
    this.frame.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
  }

  #drag(start, onDone) {
    const { root, box } = this;
    const place = ({ clientX, clientY }) => {
      const { x, y, width, height } = root.getBoundingClientRect();
      return [(clientX - x) / width, (clientY - y) / height];
    };
    const [from, { edges }] = [place(start), start.target.dataset];
    root.setPointerCapture(start.pointerId);
    root.onpointermove = (event) => {
      const to = place(event);
      this.#set(edges ? moved(box, edges, to[0] - from[0], to[1] - from[1]) : spanned(from, to));
    };
    root.onlostpointercapture = () => {
      root.onpointermove = null;
      if (this.box !== box) onDone();
    };
  }
}
