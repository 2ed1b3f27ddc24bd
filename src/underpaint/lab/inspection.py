"""`inspect`: the four classic tests for replaced lowest bits, fused by their mean as in StegExpose."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from underpaint.lab import lsb
from underpaint.pictures import PictureSource, read_picture, strips

LIMITS = (
    "This finds replaced lowest bits, which is how most simple tools hide in a PNG or BMP. "
    "It cannot see steps of plus or minus one, changes to a JPEG's coefficients or underpaint's own methods, "
    "so a low score does not show that a picture is clean, and a high one is not proof."
)
_THRESHOLDS = (0.05, 0.2)  # for the tidiest picture and the most ragged; StegExpose uses 0.2 for all
_LEAST_PIXELS = 32 * 32  # with fewer, the estimates are noise


@dataclass(frozen=True)
class Inspection:
    score: float  # from 0 to 1: the mean of the estimates
    suspect: bool
    estimates: dict[str, float]  # each test's guess at the share of samples that carry a message
    threshold: float  # the score above which this picture is suspect


def _examine(plane: Image.Image) -> tuple[dict[str, float], float]:
    samples = np.asarray(plane)
    parts = [samples[top:bottom] for _, top, _, bottom in strips(plane.size)]
    pairs, groups = (
        sum(map(count, parts), np.zeros(1, int)) for count in (lsb.pair_counts, lsb.group_counts)
    )
    estimates = {
        "rs": lsb.regular_singular(groups),
        "sample_pairs": lsb.sample_pairs(pairs),
        "primary_sets": lsb.primary_sets(pairs),
        "chi_square": lsb.chi_square(samples),
    }
    return estimates, lsb.natural_error(pairs)


def inspect(picture: PictureSource) -> Inspection:
    """Look for replaced lowest bits. `LIMITS` says what this cannot see."""
    image = read_picture(picture)
    colours = image.mode.removesuffix("A")
    planes, errors = zip(*(_examine(image.getchannel(colour)) for colour in colours), strict=True)
    trust = 1 / (np.square(errors) + 1e-5)
    estimates = {
        name: float(np.average([plane[name] for plane in planes], weights=trust).clip(0, 1))
        for name in planes[0]
    }
    score = float(np.mean(list(estimates.values())))
    threshold = float(np.clip(np.average(errors, weights=trust), *_THRESHOLDS))
    if image.width * image.height < _LEAST_PIXELS:
        threshold = 1.0
    return Inspection(score, score > threshold, estimates, threshold)
