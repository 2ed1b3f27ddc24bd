// What the page has to know about each method.

const AS_FILE = "Send it as a file, since resizing or recompressing destroys the secret.";
const SCRAMBLED = "The picture comes back close, not exact, and is scrambled rather than encrypted.";

export const METHODS = {
  robust: { about: "Outlasts a messenger’s shrinking and recompression, but not a crop. Holds a few paragraphs or more." },
  stealth: { about: `Changes as little as it can, only in texture. ${AS_FILE}` },
  dense: { about: `Holds megabytes in a camera photo, and is easy to detect. ${AS_FILE}` },
  "ris-moe": { about: "Paints a new picture around a short message. It survives sharing.", generates: true, neural: true },
  unet: { about: `${SCRAMBLED} ${AS_FILE}`, picturesOnly: true, neural: true },
  digdh: {
    about: `The receiver needs the original photo too. ${SCRAMBLED} ${AS_FILE}`,
    picturesOnly: true,
    needsCover: true,
    neural: true,
  },
  "prompt-free": {
    about: "Paints a new picture. A secret picture comes back roughly, anything else exactly. The receiver has to name this method.",
    generates: true,
    neural: true,
    fitsAnyPicture: true,
  },
};
