"""What the JPEG detector sees: how the histograms of `jpeg_counts` slope and bend.

steghide trades ones for twos, which then stand where only ones belong. JSteg and OutGuess treat the two signs
differently, which no camera does. F5 lowers magnitudes, which a second look on a shifted grid shows.
"""

import io
from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image

from underpaint.lab.jpeg_counts import BANDS, CONTEXTS, TOP, Counts, jpeg_counts
from underpaint.support.arrays import Floats, Integers

_BUSY = 8  # the first context in which a magnitude of 1 is expected
_QUANTILES = np.array([0.03, 0.2, 0.5, 0.8, 0.97])


def _ratios(histograms: Integers, count: int) -> Floats:
    return np.diff(np.log(histograms[:, : count + 1] + 1.0)).ravel()


def _folded(signed: Integers) -> tuple[Integers, Integers]:
    """How many have each magnitude from 0 up, and how many more of them are negative than positive."""
    negative, positive = signed[:, TOP::-1], signed[:, TOP:]
    return np.c_[positive[:, :1], (negative + positive)[:, 1:]], negative - positive


def _sign_tests(signed: Integers) -> Floats:
    """The share of replaced lowest bits that best explains the signs' imbalance, and its z score.

    First as it is, then with the overall histogram put right, as OutGuess does.
    """
    sizes, surplus = _folded(signed)
    surplus, variance = surplus[:, 1:-2], sizes[:, 1:-2] + 2.0
    pattern = (np.c_[sizes[:, 1:2], sizes[:, 1:-3]] - sizes[:, 2:-1]) * (-1) ** np.arange(1, TOP - 1) / 2
    corrected = pattern - variance * pattern.sum(axis=0) / variance.sum(axis=0)
    results = []
    for each in pattern, corrected:
        information, match = (each**2 / variance).sum() + 1, (each * surplus / variance).sum()
        results += [20 * match / (information + 400), match / np.sqrt(information)]
    unexplained = surplus - pattern * results[0] / 20
    overall = surplus.sum(axis=0) / np.sqrt(variance.sum(axis=0))
    return np.arcsinh([*results, np.mean(unexplained**2 / variance), *overall[:3]])


def _spread(measures: Floats, weights: Floats) -> Floats:
    """Weighted quantiles of each column."""
    order = np.argsort(measures, axis=0)
    shares = np.cumsum(weights[order], axis=0) / weights.sum()
    places = np.take_along_axis(order, (shares[None] < _QUANTILES[:, None, None]).sum(axis=1), axis=0)
    return np.take_along_axis(measures, places, axis=0).ravel()


def _across_modes(sizes: Integers, moved: Integers) -> Floats:
    """A tool bends every mode's histogram alike. An earlier compression or a thrifty encoder does not."""
    own, busy = sizes.sum(axis=1), sizes[:, _BUSY:].sum(axis=1)
    logs, busy_logs = np.log(own[:, :5] + 1.0), np.log(busy[:, :5] * [2, 1, 1, 1, 1] + 1.0)
    calibrated = np.diff(logs - np.log(moved[:, :5] + 1.0))[:, :2]
    bends = np.c_[np.diff(logs)[:, :3], np.diff(logs, 2), calibrated]
    busy_bends = np.c_[np.diff(busy_logs)[:, :2], np.diff(busy_logs, 2)[:, :2]]
    return np.concatenate(
        [
            _spread(bends, np.sqrt(own[:, 1:4].sum(axis=1)) + 1e-3),
            _spread(busy_bends, busy[:, 1:4].sum(axis=1) + 1e-3),
        ]
    )


def _describe_table(table: Integers) -> Floats:
    steps = np.log(np.maximum(table.ravel(), 1))
    return BANDS[::2] @ steps / BANDS[::2].sum(axis=1)


def _describe(counts: Counts, table: Integers) -> Floats:
    signed = counts.by_context[1:]
    sizes = _folded(signed.reshape(-1, 2 * TOP + 1))[0].reshape(63, CONTEXTS, -1)
    by_band = np.tensordot(BANDS[:, 1:].astype(float), sizes, 1)
    own, moved, overall = by_band.sum(axis=1), BANDS @ counts.by_shifted_mode, sizes.sum(axis=0)
    # Pairs of bands by pairs of octaves, without the quietest.
    joint, shifted_joint = (
        each[:, 4:].reshape(3, 2, 4, 2, -1).sum(axis=(1, 3)).reshape(12, -1)
        for each in (by_band, counts.by_shifted_context[1:])
    )
    return np.concatenate(
        [
            _ratios(overall, 4),
            np.log(overall[:, 1] + 1),
            _ratios(joint, 3),
            _ratios(shifted_joint, 3),
            _ratios(counts.by_prediction, 3),
            _ratios(own, 4),
            np.log((own[:, :4] + 3) / (moved[:, :4] + 3)).ravel(),
            _sign_tests(signed.sum(axis=0)),
            _across_modes(sizes, counts.by_shifted_mode[1:]),
            _describe_table(table),
            [np.log(counts.by_shifted_mode[0].sum())],
        ]
    )


def _describe_start(signed: Integers) -> Floats:
    sizes = _folded(signed)[0]
    # The z scores of 1 against 2, 2 against 3 and so on. Replaced bits make every other one vanish.
    steps = -np.diff(sizes[:, 1:-1]) / np.sqrt(sizes[:, 1:-2] + sizes[:, 2:-1] + 1)
    signs = [_sign_tests(row[None])[:2] for row in signed]
    return np.concatenate([np.arcsinh(steps).ravel(), _ratios(sizes[:, 1:], 4), np.ravel(signs)])


@cache
def _libjpeg_tables() -> Floats:
    """The logarithms of the standard's table for brightness, at each quality."""
    Image.new("L", (8, 8)).save(stream := io.BytesIO(), "JPEG", quality=50)
    standard, quality = Image.open(stream).quantization[0], np.arange(1, 101)  # type: ignore[attr-defined]
    scale = np.where(quality < 50, 5000 // quality, 200 - 2 * quality)
    return np.log(((np.outer(scale, standard) + 50) // 100).clip(1, 255))


def jpeg_features(planes: Sequence[Integers], tables: Sequence[Integers]) -> Floats:
    """From each component's rows x columns x 8 x 8 and its quantisation table."""
    luma, chroma, start = jpeg_counts(planes, tables)
    signs = _sign_tests(np.concatenate([each.by_context[1:].sum(axis=0) for each in (luma, chroma)]))
    # An encoder with tables of its own may also round in its own way, which F5 must not be blamed for.
    own_tables = np.abs(_libjpeg_tables() - np.log(tables[0].ravel().clip(1))).mean(axis=1).min()
    parts = _describe(luma, tables[0]), _describe(chroma, tables[-1]), _describe_start(start)
    return np.concatenate([*parts, signs, [own_tables, own_tables > 0.01]])
