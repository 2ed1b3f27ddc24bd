"""The figures of docs/detection.md that `underpaint bench` does not give."""

from contextlib import suppress

import numpy as np
from common import photo_paths, row, run_part
from jpeg_tools import as_jpeg
from peers import steghide

import underpaint
from underpaint.channels import Channel
from underpaint.lab import features
from underpaint.lab.controls import LSB_MATCHING, with_random_bits
from underpaint.lab.detection import cross_validate
from underpaint.lab.inspection import inspect
from underpaint.lab.jpeg_controls import jpeg_control
from underpaint.lab.jpeg_features import jpeg_features
from underpaint.lab.store import central_square
from underpaint.pictures import format_named, read_picture
from underpaint.pictures.coefficients import Coefficients

JPEG = format_named("jpeg")


def _error(clean, marked):
    found = cross_validate(np.array(clean), np.array(marked))
    return f"{found.error:.3f} [{found.error_interval[0]:.2f}, {found.error_interval[1]:.2f}]"


def _rich_error(clean, marked):
    return _error(*([features.rich(picture) for picture in part] for part in (clean, marked)))


def giveaway(photos, scratch):
    """How `robust` shows in each kind of file. PHOTOS is the folder of a bench run that has it."""
    paths = photo_paths(photos / "trials" / "robust")
    clean = [read_picture(photos / "covers" / path.name) for path in paths]
    marked, rng, shared = [*map(read_picture, paths)], np.random.default_rng(0), Channel.parse("jpeg:70")
    control = [with_random_bits(LSB_MATCHING, cover, None, rng) for cover in clean]
    fates = {
        "JPEG 95, as hide saves it": lambda picture: read_picture(JPEG.encode(picture)),
        "JPEG 70, as a messenger leaves it": lambda picture: shared.apply(picture, rng),
    }
    for name, fate in fates.items():
        row(name, *(_rich_error(map(fate, clean), map(fate, part)) for part in (marked, control)))


def _coefficient_features(data):
    file = Coefficients(data)
    return jpeg_features(file.split(file.values), file.tables)


def jpeg(photos, scratch, count=200, side=232):
    """`stealth` and steghide inside JPEG files of quality 90. PHOTOS is searched recursively.

    A payload is in bits for each AC coefficient that is not zero.
    """
    rng, paths = np.random.default_rng(0), sorted(photos.rglob("*.jpg"))
    covers = [as_jpeg(central_square(path, side), quality=90) for path in rng.permutation(paths)[:count]]

    def secret(cover, payload):
        return rng.bytes(
            round(payload * np.count_nonzero(Coefficients(cover).values.reshape(-1, 64)[:, 1:]) / 8)
        )

    def stealth(cover, payload):
        key = underpaint.Key(rng.bytes(32))
        return underpaint.hide(secret(cover, payload), cover, passphrase=key, method="stealth").data

    methods = {
        "stealth 0.1": lambda cover: stealth(cover, 0.1),
        "stealth 0.35": lambda cover: stealth(cover, 0.35),
        "steghide 0.1": lambda cover: steghide("embed", cover, 1, "-ef", "-", data=secret(cover, 0.1))[1],
        "control": lambda cover: jpeg_control(cover, rng),
    }
    clean = {cover: _coefficient_features(cover) for cover in covers}
    row("clean", len(covers), "", f"{sum(inspect(cover).suspect for cover in covers)} suspect")
    for name, hide in methods.items():
        marked = {}
        for cover in covers:
            with suppress(underpaint.DoesNotFitError):
                marked[cover] = hide(cover)
        error = _error([clean[cover] for cover in marked], [*map(_coefficient_features, marked.values())])
        row(name, len(marked), error, f"{sum(inspect(data).suspect for data in marked.values())} suspect")


if __name__ == "__main__":
    run_part([giveaway, jpeg], __doc__)
