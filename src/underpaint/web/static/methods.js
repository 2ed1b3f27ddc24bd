// The methods, as they describe themselves.

import { setup } from "./client.js";

const SCRAMBLED = "A secret picture is only scrambled, not encrypted.";
const INEXACT = "It comes back close, not exact.";
const AS_FILE = "Send it as a file, since resizing or recompressing destroys the secret.";
const RECOGNISED = "Without a photo of yours it paints one of a few scenes, which can be recognised.";

function described(method) {
  const [bytes, picture] = ["bytes", "picture"].map((kind) => method.carries.includes(kind));
  const about = [method.summary, picture && SCRAMBLED, !bytes && INEXACT, !method.survives_sharing && AS_FILE, method.generates && RECOGNISED];
  return {
    ...method,
    about: about.filter(Boolean).join(" "),
    picturesOnly: !bytes,
    fitsAnyPicture: bytes && picture,
    takes: (option) => method.options.includes(option),
    needsCover: method.receiver_needs.includes("cover") || Boolean(method.receiver_needs_own_cover),
    needs: (argument) => method.receiver_needs.includes(argument),
  };
}

export const METHODS = Object.fromEntries((await setup).methods.map((each) => [each.name, described(each)]));
export const DEFAULT_METHOD = (await setup).default_method;
