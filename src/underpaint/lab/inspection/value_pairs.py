"""Pairs of values that a message has evened out. It needs no smooth levels, so it suits a palette too."""

import numpy as np

from underpaint.lab.inspection.findings import Reading
from underpaint.support.arrays import Bytes

_LEAST_COUNT = 10
_LEAST_NEIGHBOURS = 300
_THRESHOLD = 0.85


def by_brightness(indices: Bytes, palette: Bytes) -> Bytes:
    """The order that EzStego hides in."""
    ranks = np.arange(256, dtype=np.uint8)
    ranks[: len(palette)] = np.argsort(np.argsort(palette @ [299, 587, 114], kind="stable"))
    return ranks[indices]


def _pairing(values: Bytes) -> tuple[float, float, int]:
    """Of neighbours within one pair: the share that differ, the chi-square beyond chance, and the count."""
    left, right = values[:, :-1].ravel(), values[:, 1:].ravel()
    # For each pair of values, the four combinations are equally likely if the bits are a message's.
    combinations = (left.astype(np.uint16) << 1 | right & 1)[left ^ right < 2]
    counts = np.bincount(combinations, minlength=512).reshape(-1, 4)
    counts = counts[counts.sum(axis=1) >= _LEAST_COUNT]
    if not len(counts):
        return 0, 0, 0
    expected, freedom = counts.mean(axis=1, keepdims=True), 3 * len(counts)
    excess = (np.square(counts - expected) / expected).sum() - freedom - 3 * np.sqrt(2 * freedom)
    return counts[:, 1:3].sum() / counts.sum(), max(excess, 0), counts.sum()


def evenness(values: Bytes) -> Reading:
    """After Westfeld and Pfitzmann: 1 if each pair of values is used like a coin.

    Noise is even by nature, so the pairs shifted by one must not be.
    """
    differing, excess, count = _pairing(values)
    _, shifted_excess, shifted_count = _pairing(values + np.uint8(1))
    score = float(np.clip(min(2 * differing, 1 - np.sqrt(excess / max(count, 1))), 0, 1))
    is_noise = shifted_excess < 100 + 0.04 * shifted_count and count < 4 * shifted_count
    return Reading(score, 1 if count < _LEAST_NEIGHBOURS or (is_noise and score > _THRESHOLD) else _THRESHOLD)
