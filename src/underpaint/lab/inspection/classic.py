"""The four classic estimates of the share of replaced bits, which StegExpose fuses by their mean."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from underpaint.lab import lsb
from underpaint.lab.inspection.findings import Reading
from underpaint.lab.inspection.samples import sample_bands
from underpaint.pictures import colour_samples
from underpaint.support.arrays import Bytes

CLASSIC_TESTS = ("rs", "sample_pairs", "primary_sets", "chi_square")
_THRESHOLDS = (0.05, 0.2)  # for the tidiest picture and the most ragged; StegExpose uses 0.2 for all


def _examine(plane: Bytes) -> tuple[list[float], float]:
    pairs, groups = lsb.pair_counts(plane), lsb.group_counts(plane)
    estimates = [lsb.regular_singular(groups), lsb.sample_pairs(pairs), lsb.primary_sets(pairs)]
    return [*estimates, lsb.chi_square(plane)], lsb.natural_error(pairs)


@dataclass(frozen=True)
class Classic:
    estimates: dict[str, float]
    reading: Reading


def classic_tests(image: Image.Image, pixels: int) -> Classic:
    """From about this many pixels. A colour counts for less the more ragged its histogram is."""
    values = np.concatenate([colour_samples(image.crop(box)) for box in sample_bands(image.size, pixels)])
    estimates, errors = zip(*map(_examine, np.moveaxis(values, 2, 0).copy()), strict=True)
    trust = 1 / (np.square(errors) + 1e-5)
    means = np.average(estimates, axis=0, weights=trust).clip(0, 1)
    reading = Reading(float(means.mean()), float(np.clip(np.average(errors, weights=trust), *_THRESHOLDS)))
    return Classic(dict(zip(CLASSIC_TESTS, means.tolist(), strict=True)), reading)
