"""Replaced lowest bits in a palette's indices, as they are stored or sorted by brightness."""

import numpy as np

from underpaint.lab.inspection.findings import Reading
from underpaint.support.arrays import Bytes

_LEAST_COUNT = 10
_SURE = 6  # standard deviations


def by_brightness(indices: Bytes, palette: Bytes) -> Bytes:
    """The order that EzStego hides in."""
    ranks = np.arange(256, dtype=np.uint8)
    ranks[: len(palette)] = np.argsort(np.argsort(palette @ [299, 587, 114], kind="stable"))
    return ranks[indices]


def _pairing(indices: Bytes) -> tuple[float, float, int]:
    """Of neighbours within one pair of indices: the share that differ, how uneven that is, and their count."""
    left, right = indices[:, :-1].ravel(), indices[:, 1:].ravel()
    same_pair = left >> 1 == right >> 1
    # For each pair of indices, its four combinations are equally likely if the bits are a message's.
    counts = np.bincount(2 * left[same_pair].astype(int) + (right[same_pair] & 1), minlength=512).reshape(
        -1, 4
    )
    counts = counts[counts.sum(axis=1) >= _LEAST_COUNT]
    if not len(counts):
        return 0, np.inf, 0
    expected = counts.mean(axis=1, keepdims=True)
    excess = (np.square(counts - expected) / expected).sum() - 3 * len(counts)
    return counts[:, 1:3].sum() / counts.sum(), max(excess - 3 * np.sqrt(6 * len(counts)), 0), counts.sum()


def evenness(indices: Bytes) -> Reading:
    """After Westfeld and Pfitzmann: 1 if each pair of indices is used like a coin, and the other pairs are not."""
    differing, excess, count = _pairing(indices)
    _, shifted_excess, shifted_count = _pairing(indices + np.uint8(1))
    if count < 50 * _SURE or (shifted_count and shifted_excess < _SURE**2 and count < 4 * shifted_count):
        return Reading(0, 1)
    return Reading(float(np.clip(min(2 * differing, 1 - np.sqrt(excess / count)), 0, 1)), 0.9)
