// Figures and failures as a person would say them.

import { METHODS } from "./methods.js";

export const NOTHING_FOUND = 1;

export const exactly = (bytes) => `${bytes.toLocaleString("en")} ${bytes === 1 ? "byte" : "bytes"}`;

export function amount(bytes) {
  if (bytes < 100_000) return exactly(bytes);
  return bytes < 1e6 ? `${Math.floor(bytes / 1e3)} KB` : `${(Math.floor(bytes / 1e4) / 100).toFixed(2)} MB`;
}

export const dimensions = ([width, height]) => `${width} × ${height}`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const serviceName = (name) => (name === "whatsapp" ? "WhatsApp" : capitalised(name));

// The API's advice names the command line's options.
const ADVICE = [
  [", or a milder --survive", ""],
  [/--method ([a-z-]+)/, (_, name) => `“${METHODS[name].title}”`],
  [/pass --fit( to \w+ (it|the secret))?/, "tick “Shrink or flatten”"],
  [" by --fit", ""],
  [/name (it|one) with --cover/, "choose it first"],
  [/--(cover|key-image|size)/, "the $1"],
];

export function complaint(error) {
  if (error.status === NOTHING_FOUND) return "Nothing was found. Check the passphrase and the picture.";
  return `${capitalised(ADVICE.reduce((text, pair) => text.replace(...pair), error.message))}.`;
}
