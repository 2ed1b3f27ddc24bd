"""Cuts the shipped references' squares: `python scripts/make_references.py FOLDER SQUARES`.

`underpaint train references --photos SQUARES` then encodes them. FOLDER holds the photos that
docs/training.md credits, under their own names, in any format that underpaint reads. Of 17 cuts tried, these
carried the most: fine, even textures and dark areas carry little.
"""

import sys
from pathlib import Path

from PIL import Image, ImageOps

from underpaint.carriers.diffusion.autoencoder import PIXELS_PER_LATENT
from underpaint.carriers.diffusion.references import SIDES
from underpaint.neural.photos import opaque_photo

# The photo, and a square's left, top and side.
CUTS = {
    "osprey": ("perched-osprey", 530, 0, 2160),
    "osprey, close": ("perched-osprey", 800, 220, 1620),
    "branches": ("perched-osprey", 1680, 0, 2160),
    "pine": ("perched-osprey", 70, 360, 1080),
    "anhinga": ("sunning-anhinga", 760, 0, 2160),
    "mangrove": ("sunning-anhinga", 2360, 710, 1420),
    "twigs": ("sunning-anhinga", 10, 40, 1420),
    "heron": ("pondering-heron", 1170, 510, 1640),
    "leaves": ("pondering-heron", 2570, 1140, 990),
    "dandelion": ("seeding_by_Clements_Engelhardt", 390, 70, 2830),
    "tulips": ("tmshre_riaphotographs_srgb8", 0, 0, 500),
    "blossom": ("u76c0g_bliznaca_srgb8", 0, 0, 500),
}
BEST = ["pine", "mangrove", "twigs", "leaves", "tulips", "blossom"]
# For each side: the cuts, and those that also come mirrored. Repainting spoils a face of middling size.
CHOSEN = [
    (BEST, []),
    ([*BEST, "osprey", "branches", "anhinga", "dandelion"], BEST),
    (["osprey, close", "anhinga", "mangrove", "heron"], []),
]


def square(folder, cut, side):
    name, left, top, extent = CUTS[cut]
    photo = opaque_photo(next(folder.glob(f"{name}.*"))).crop((left, top, left + extent, top + extent))
    return photo.resize((side * PIXELS_PER_LATENT,) * 2, Image.Resampling.LANCZOS)


def main(folder, output):
    output.mkdir(exist_ok=True)
    for side, (cuts, mirrored) in zip(SIDES, CHOSEN, strict=True):
        squares = [square(folder, cut, side) for cut in cuts]
        squares += [ImageOps.mirror(square(folder, cut, side)) for cut in mirrored]
        for number, each in enumerate(squares):
            each.save(output / f"{side}-{number:02}.png")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
