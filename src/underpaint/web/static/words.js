// Figures and names as a person would say them.

const SPELLINGS = {
  whatsapp: "WhatsApp",
  "signal-desktop": "Signal on a computer",
  "signal-png": "Signal, sent as a PNG",
  "signal-small": "Signal on a small phone",
  jpg: "JPEG",
  webp: "WebP",
  tif: "TIFF",
};
// The least PSNR, in dB, for each word.
const CHANGE = [[50, "invisible"], [42, "very faint"], [36, "faint"], [-Infinity, "visible from close by"]];
const LIKENESS = [[38, "almost exactly"], [30, "a little softer"], [24, "blurred"], [-Infinity, "only roughly"]];

export const count = (number, thing) => `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;

export const exactly = (bytes) => count(bytes, "byte");

/** For a size that stands alone. Sizes that are compared are given `exactly`, so that they share a unit. */
export function amount(bytes) {
  if (bytes < 10_000) return exactly(bytes);
  return bytes < 999_500 ? `${Math.round(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(bytes < 1e7 ? 1 : 0)} MB`;
}

export const dimensions = ([width, height]) => `${width} × ${height}`;

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const sentence = (text) => capitalised(text) + (/[.?!]$/.test(text) ? "" : ".");

export const listed = (things) => new Intl.ListFormat("en-GB").format(things.filter(Boolean));

export const serviceName = (name) => SPELLINGS[name] ?? capitalised(name.replaceAll("-", " "));

export const formatName = (suffix) => SPELLINGS[suffix] ?? suffix.toUpperCase();

const graded = (grades) => (psnr) => `${grades.find(([least]) => psnr >= least)[1]} (${Math.floor(psnr)} dB)`;
export const visibility = graded(CHANGE);
export const likeness = graded(LIKENESS);
