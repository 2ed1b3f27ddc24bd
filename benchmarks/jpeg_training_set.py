"""Make the JPEGs that `inspect`'s detector learns from. It needs jpeglib, steghide and outguess.

LARGE holds photos of 2 megapixels or more, and SMALL many of 256 px, at any depth. Each source gets three
folders in OUTPUT, with files named COVER-TOOL-SHARE.jpg. A stopped run carries on.
"""

import argparse
import zlib
from functools import partial
from pathlib import Path

import numpy as np
from jpeg_covers import any_size, covers_of, drawing, edited, log_uniform, mosaic, pick, saved
from jpeg_tools import jsteg, outguess, recompressed, steghide

from underpaint.lab.jpeg_controls import with_f5, with_jsteg

MOSAIC_SOURCES, DRAWN_SOURCES = 40, 8


def versions(cover, rng):
    quality = int(pick([75, 75, 80, rng.integers(75, 98)], rng))
    again = recompressed(cover, quality)
    yield "clean", 0, cover
    yield "again", 0, again
    shares = [log_uniform(0.08, 0.9, rng) for _ in range(5)]
    yield "outguess", shares[0], outguess(cover, shares[0], rng, quality, seeds=2)
    yield "jsteg", shares[1], jsteg(pick([cover, again], rng), shares[1], rng)
    yield "f5", shares[2], with_f5(pick([cover, again], rng), shares[2], rng)
    yield "steghide", shares[3], steghide(cover, shares[3], rng)
    if rng.random() < 0.4:
        yield "steghide", shares[4], steghide(again, shares[4], rng)


def harder_versions(cover, rng):
    """More of what takes longest to learn: F5, and the changes that treat both signs alike."""
    cover = recompressed(cover, int(rng.integers(70, 96))) if rng.random() < 0.15 else cover
    yield "clean", 0, cover
    yield "f5", (share := log_uniform(0.2, 1, rng)), with_f5(cover, share, rng)
    share = log_uniform(0.08, 0.7, rng)
    if rng.random() < 0.6:
        yield "steghide", share, steghide(cover, share, rng)
    else:
        yield "jsteg", share, with_jsteg(cover, share, rng, scattered=rng.random() < 0.6, by_magnitude=True)


def as_f5_saves_it(cover, rng):
    """F5 compresses a picture afresh, at quality 80 unless told otherwise."""
    yield "again", 0, (again := recompressed(cover, int(pick([80, 80, rng.integers(70, 96)], rng))))
    yield "f5", (share := rng.uniform(0.3, 0.8)), with_f5(again, share, rng)


def sources(large, small):
    """By name, a function from a count and a generator to covers. No small photo is in two sources."""

    def made_by(make):
        return lambda count, rng: (saved(make(any_size(rng), rng), rng) for _ in range(count))

    tiles = sorted(small.rglob("*.jpg"))
    for path in sorted(large.iterdir()):
        yield path.stem, partial(covers_of, path)
    for number in range(MOSAIC_SOURCES):
        own = tiles[number::MOSAIC_SOURCES]
        yield f"mosaic{number}", made_by(lambda size, rng, own=own: edited(mosaic(own, size, rng), rng))
    for number in range(DRAWN_SOURCES):
        yield f"drawn{number}", made_by(drawing)


def fill(folder, covers, changed, rng):
    if not folder.exists():
        (draft := folder.parent / ".draft" / folder.name).mkdir(parents=True, exist_ok=True)
        for number, cover in enumerate(covers):
            for tool, share, data in changed(cover, rng):
                if data:
                    (draft / f"{number}-{tool}-{share:.3f}.jpg").write_bytes(data)
        draft.rename(folder)


def main(large, small, output):
    for name, covers in sources(large, small):
        first, second, third = (
            np.random.default_rng(zlib.crc32((name + "+" * n).encode())) for n in range(3)
        )
        fill(output / name, covers(18, first), versions, first)
        fill(output / f"{name}+", covers(32, second), harder_versions, second)
        made = (path.read_bytes() for path in sorted(output.glob(f"{name}+/*-clean-*"))[:20])
        fill(output / f"{name}++", made, as_f5_saves_it, third)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for argument in "large", "small", "output":
        parser.add_argument(argument, type=Path)
    main(**vars(parser.parse_args()))
