// The room left, as the user types.

import { ask } from "./client.js";
import { METHODS } from "./methods.js";
import { $, Latest } from "./widgets.js";
import { amount, complaint, dimensions, exactly } from "./words.js";

const TYPING_PAUSE = 120; // milliseconds
const measuring = new Latest();
let method, capacity, problem, weight, weighing;

function state() {
  const { picturesOnly, fitsAnyPicture } = METHODS[method];
  if (problem) return { text: problem, over: true };
  if (!capacity) return { text: capacity === null ? "Measuring the room…" : "Choose a photo to see how much it holds." };
  if (fitsAnyPicture && weight?.size) return { text: "Any picture fits. It comes back roughly." };
  if (picturesOnly) {
    const pixels = ([width, height]) => width * height;
    const share = weight?.size ? pixels(weight.size) / pixels(capacity.picture_size) : 0;
    const yours = weight?.size ? ` Yours is ${dimensions(weight.size)}.` : "";
    return { text: `Room for a picture of ${dimensions(capacity.picture_size)}.${yours}`, share, over: share > 1 };
  }
  if (!capacity.bytes) return { text: "This photo is too small or too smooth to hold anything this way.", over: true };
  const used = weight?.bytes ?? 0;
  const [left, share] = [capacity.bytes - used, used / capacity.bytes];
  if (left < 0) return { text: `${amount(-left)} too many; it holds ${amount(capacity.bytes)}.`, share, over: true };
  return { text: `${exactly(left)} left of ${amount(capacity.bytes)}`, share };
}

function draw() {
  const { text, share = 0, over = false } = state();
  $("#room").textContent = text;
  $("#secret-box").classList.toggle("too-much", over);
  $("#gauge").classList.toggle("waiting", capacity === null && !problem);
  $("#gauge span").style.width = `${100 * Math.min(share, 1)}%`;
  $("#fit-line").hidden = !weight?.size || Boolean(METHODS[method].fitsAnyPicture);
}

/** `carrier` is the method with its cover or size. */
export function measure(carrier) {
  measuring.cancel();
  [method, problem] = [carrier.method, ""];
  capacity = carrier.cover || carrier.size ? null : undefined;
  draw();
  if (capacity === undefined) return;
  measuring.run(
    async (signal) => {
      capacity = await ask("capacity", carrier, { signal });
      draw();
    },
    (error) => {
      problem = complaint(error);
      draw();
    },
  );
}

/** The server counts, since it compresses the secret first. Cancelling so short a job would cost more. */
export function weigh(secret) {
  clearTimeout(weighing);
  const mine = (weighing = setTimeout(async () => {
    const found = secret && (await ask("weigh", secret).catch(() => undefined));
    if (mine !== weighing) return;
    weight = found;
    draw();
  }, TYPING_PAUSE));
}
