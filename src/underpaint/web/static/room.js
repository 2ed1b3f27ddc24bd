// The room left, and the protection that a secret of this size gets, as the user types.

import { ask } from "./client.js";
import { $, make, refill } from "./dom.js";
import { METHODS } from "./methods.js";
import { Latest, afterTyping } from "./tasks.js";
import { capitalised, count, dimensions, exactly, sentence } from "./words.js";

const measuring = new Latest();
let carrier, capacity, progress, problem, weight, allowed;

function forPicture() {
  const pixels = ([width, height]) => width * height;
  const share = weight?.size ? pixels(weight.size) / pixels(capacity.picture_size) : 0;
  const yours = weight?.size ? `Yours is ${dimensions(weight.size)}${share > 1 && allowed.fit ? ", and will be shrunk" : ""}.` : "";
  const text = `Room for a picture of ${dimensions(capacity.picture_size)}. ${yours}`;
  if (weight && !weight.size) return { text: "This method hides only pictures, and that file is not one.", over: true };
  return { text, share, over: share > 1 && !allowed.fit };
}

function forBytes() {
  const holder = carrier.covers.length > 1 ? `these ${count(carrier.covers.length, "photo")} hold` : "it holds";
  if (!capacity.bytes) return { text: `This way, ${holder} nothing. Try a larger or more detailed photo.`, over: true };
  const used = weight?.bytes ?? 0;
  const [left, share] = [capacity.bytes - used, used / capacity.bytes];
  if (left >= 0) return { text: `${exactly(left)} left of ${exactly(capacity.bytes)}`, share };
  if (allowed.split) return { text: `Each picture holds about ${exactly(capacity.bytes)} of the ${exactly(used)}.`, share };
  if (allowed.fit && weight.size) return { text: `Your picture will be shrunk from ${exactly(used)} to at most ${exactly(capacity.bytes)}.`, share };
  return { text: `${exactly(-left)} too many; ${holder} ${exactly(capacity.bytes)}.`, share, over: true };
}

function state() {
  const { picturesOnly, fitsAnyPicture } = METHODS[carrier.method];
  if (problem) return { text: problem, over: true };
  if (!capacity) return { text: progress ?? "Choose a photo to see how much it holds." };
  if (fitsAnyPicture && weight?.size && !carrier.addressed) return { text: "Any picture fits. It comes back roughly." };
  return picturesOnly ? forPicture() : forBytes();
}

function levelRows() {
  const levels = capacity?.levels ?? [];
  const reached = weight && levels.find(({ bytes }) => bytes >= weight.bytes);
  return levels.map((level) => {
    const className = level === reached ? "reached" : weight && level.bytes < weight.bytes ? "missed" : "";
    const name = make("span", {}, capitalised(level.protection.survives));
    const room = make("span", {}, level.bytes ? exactly(level.bytes) : "no room");
    return make("li", { className, ariaCurrent: String(level === reached) }, name, room);
  });
}

function draw() {
  const { text, share = 0, over = false } = state();
  $("#room").textContent = text;
  $("#secret-box").classList.toggle("too-much", over);
  $("#gauge").classList.toggle("waiting", Boolean(progress));
  $("#gauge span").style.width = `${100 * Math.min(share, 1)}%`;
  $("#fit-line").hidden = !weight?.size;
  refill($("#levels ul"), ...levelRows());
  $("#levels").hidden = !capacity?.levels.length;
}

const same = (one, other) =>
  JSON.stringify(one) === JSON.stringify(other) && one.covers.every((file, index) => file === other.covers[index]);

/** `next` is the method, with its covers or its size. */
export function measure(next) {
  if (same(next, carrier)) return;
  measuring.cancel();
  [carrier, capacity, problem] = [next, undefined, undefined];
  progress = carrier.covers.length || METHODS[carrier.method].generates ? "Measuring the room…" : undefined;
  draw();
  if (!progress) return;
  const settle = (found, reason) => {
    [capacity, problem, progress] = [found, reason, undefined];
    draw();
  };
  const onProgress = (step, done, total) => {
    progress = done < total ? `Measuring the room. ${step}: ${Math.floor((100 * done) / total)}%` : progress;
    draw();
  };
  measuring.run(
    async (signal) => settle(await ask("capacity", carrier, { signal, onProgress })),
    (error) => settle(undefined, sentence(error.message)),
  );
}

// The server counts, since it compresses the secret first.
const weighLater = afterTyping(
  (secret) => ask("weigh", secret),
  (found) => {
    weight = found;
    draw();
  },
);
let weighed;

/** `ways` tells whether a secret that is too large may be fitted or split. */
export function weigh(secret, ways) {
  allowed = ways;
  if (!secret?.name || secret.secret !== weighed) weighLater(secret);
  weighed = secret?.secret;
  draw();
}
