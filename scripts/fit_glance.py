"""Prints the filter of `methods/prompt_free/glance.py`: `python scripts/fit_glance.py FOLDER`.

It is the least-squares fit over one repainting of each photo in FOLDER, after JPEG 70.
"""

import sys
from pathlib import Path

import numpy as np

from underpaint import Key, degrade
from underpaint.methods.base import Options
from underpaint.methods.prompt_free import METHOD, glance
from underpaint.pictures import pictures_in, read_picture

SIZE = 512, 512


def main(folder):
    contrasts, noises = [], []
    with METHOD.running(Options()) as backbone:
        for path in pictures_in(folder):
            noise = backbone.keyed_noise(Key(bytes(32)).derive(path.name), SIZE)
            picture = backbone.decode(backbone.repainting(read_picture(path), SIZE).sample(noise))
            contrasts.append(glance.contrasts(degrade(picture, "jpeg:70"), SIZE))
            noises.append(noise[0].flatten(1).cpu().numpy())
    print(np.linalg.lstsq(np.hstack(contrasts).T, np.hstack(noises).T)[0].T.round(2).tolist())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
