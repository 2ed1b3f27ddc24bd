"""Ker and Böhme, "Revisiting Weighted Stego-Image Steganalysis", with a threshold from the picture itself.

A replaced bit leaves odd samples above what their neighbours predict, and even ones below: a ripple of period
two along the grey levels. A tone curve or a drawing leaves ripples too, but of other periods as well.
"""

from dataclasses import dataclass

import numpy as np

from underpaint.lab.inspection.findings import Reading
from underpaint.support.arrays import Bytes, Floats

_LEAST_THRESHOLD = 0.035
_RIPPLE_MARGIN, _MARGIN_IF_SECONDED = 2, 0.4
_OTHER_PERIODS = slice(24, 125)  # of 256 levels' spectrum, whose last bin has period two
_LEAST_LEVELS = 4  # pairs of them; with fewer, one period cannot be told from another
_PARITY = np.arange(256) % 2 - 0.5


@dataclass(frozen=True)
class Sums:
    """By grey level, in the last axis."""

    weights: Floats
    residuals: Floats

    def reading(self, *, seconded: bool = False) -> Reading:
        """`seconded` if tests that err in other ways see a message too."""
        weights, residuals = self.weights.reshape(-1, 256).sum(0), self.residuals.reshape(-1, 256).sum(0)
        # Clipping piles samples up at black and white, where the prediction is biased.
        weights[[0, 1, -2, -1]] = residuals[[0, 1, -2, -1]] = 0
        total, pairs = weights.sum(), weights[0::2] + weights[1::2]
        levels = total**2 / max(pairs @ pairs, 1e-12)
        if levels < _LEAST_LEVELS:
            return Reading(0, 1)
        share = 4 * residuals @ _PARITY / total
        ripple = 2 * np.abs(np.fft.rfft(residuals - share * weights * _PARITY)[_OTHER_PERIODS]).max() / total
        margin = _MARGIN_IF_SECONDED if seconded else _RIPPLE_MARGIN
        threshold = _LEAST_THRESHOLD + margin * ripple * levels / (levels - _LEAST_LEVELS + 1)
        # Replaced bits are as often 1 as 0, which a posterised picture's are not.
        balance = 3 * min(weights[0::2].sum(), weights[1::2].sum()) / total
        return Reading(float(np.clip(share, 0, min(balance, 1))), float(min(threshold, 1)))

    def __getitem__(self, where: int | slice | tuple[int | slice, ...]) -> "Sums":
        return Sums(self.weights[where], self.residuals[where])


def _prediction(planes: Floats) -> tuple[Floats, Floats]:
    """From the four neighbours: each sample's residual, and their variance."""
    padded = np.pad(planes, ((0, 0), (1, 1), (1, 1)), "reflect")
    up, down, left, right = (
        padded[:, :-2, 1:-1],
        padded[:, 2:, 1:-1],
        padded[:, 1:-1, :-2],
        padded[:, 1:-1, 2:],
    )
    mean = (up + down + left + right) / 4
    first, *others = (np.square(each - mean) for each in (up, down, left, right))
    return planes - mean, sum(others, first) / 4


def sums_by_row(planes: Bytes, ends: list[int]) -> Sums:
    """Of channels x rows x columns, as channels x bands x levels. `ends` are the rows where the bands end."""
    samples = planes.astype(np.float32)
    if len(planes) == 3:
        # A colour is predicted far better with the other two, which bear their own independent changes.
        samples = 1.5 * samples - samples.sum(axis=0) / 2
    residuals, variances = _prediction(samples)
    weights = 1 / (4 + variances)
    # A flat area of a drawing says nothing about the levels, and would outweigh all the rest.
    weights *= variances > 0
    residuals *= weights
    bands = np.searchsorted(ends, np.arange(planes.shape[1]), side="right")
    cells = (256 * (np.arange(len(planes))[:, None] * len(ends) + bands)[..., None] + planes).ravel()
    shape = len(planes), len(ends), 256
    sums = (np.bincount(cells, each.ravel(), np.prod(shape)).astype(float) for each in (weights, residuals))
    return Sums(*(each.reshape(shape) for each in sums))
