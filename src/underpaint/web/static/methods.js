// The methods, as they describe themselves.

import { setup } from "./client.js";

const AS_FILE = "Send it as a file, since resizing or recompressing destroys the secret.";
const SCRAMBLED = "A secret picture comes back close, not exact, and is scrambled rather than encrypted.";

function described(method) {
  const [bytes, picture] = ["bytes", "picture"].map((kind) => method.carries.includes(kind));
  const about = [method.summary, picture && SCRAMBLED, !method.survives_sharing && AS_FILE].filter(Boolean).join(" ");
  return {
    ...method,
    about,
    picturesOnly: !bytes,
    fitsAnyPicture: bytes && picture,
    needsCover: method.receiver_needs.includes("cover"),
    takesSurvive: method.options.includes("survive") && !method.generates,
  };
}

export const METHODS = Object.fromEntries(Object.values((await setup).methods).map((each) => [each.name, described(each)]));
export const [DEFAULT_METHOD] = Object.keys(METHODS);
