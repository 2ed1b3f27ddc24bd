"""From carriers to soft bits, without being told which tiles are in use.

A carrier's offset from its lattice point follows a von Mises law. Its concentration is zero in a tile that
was left alone, covered or cut off, and is estimated for each layer of each tile.
"""

from dataclasses import dataclass

import numpy as np

from underpaint.carriers.tiled.geometry import Tiling
from underpaint.carriers.tiled.layout import LAYER, LAYER_SIZES
from underpaint.support.arrays import Floats, Integers

TURN = np.float32(2 * np.pi)
_CONCENTRATIONS = np.array([0, 0.8, 1.5, 2.5, 4.2], np.float32)[:, None, None]
_TOLERANCE_CLASSES = (0.6, 1.1, 2, 4, 9, 22)
_ENERGY_CLASSES = (0.035, 0.5, 6)  # a tile's mean square, in steps


@dataclass(frozen=True)
class Belief:
    llrs: Floats  # log(P(0) / P(1)) for each carrier, from that carrier alone
    concentration: Floats  # expected


def weigh(
    positions: Floats, dither: Floats, priors: Floats, layers: Integers, tiling: Tiling, tolerance: Floats
) -> Belief:
    """`positions` are tiles x the carriers of `layers`, in steps. `priors` are LLRs from elsewhere."""
    sizes = LAYER_SIZES[layers]
    starts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(layers)), sizes)
    leaning = np.exp(_CONCENTRATIONS * np.cos(TURN * (positions - dither)))
    scale = 1 / np.i0(_CONCENTRATIONS)
    if_zero, if_one, zero = scale * leaning, scale / leaning, 1 / (1 + np.exp(-priors.clip(-12, 12)))
    likelihood = zero * if_zero + (1 - zero) * if_one
    evidence = np.add.reduceat(np.log(likelihood), starts, axis=2).transpose(1, 2, 0)
    energy = np.add.reduceat(np.square(positions), starts, axis=1) / sizes
    features = (
        np.digitize(energy, _ENERGY_CLASSES),
        np.digitize(tolerance, _TOLERANCE_CLASSES)[:, None],
        np.arange(len(layers)),
    )
    classes = np.ravel_multi_index(
        features, (len(_ENERGY_CLASSES) + 1, len(_TOLERANCE_CLASSES) + 1, len(layers))
    )
    posterior = _posterior(evidence, classes, tiling).transpose(2, 0, 1)
    others = posterior[..., owner] / likelihood
    llrs = np.log((others * if_zero).sum(axis=0) / (others * if_one).sum(axis=0))
    return Belief(llrs, (posterior * _CONCENTRATIONS).sum(axis=0)[:, owner])


def _posterior(evidence: Floats, classes: Integers, tiling: Tiling) -> Floats:
    """Expectation maximisation. Tiles of like energy are alike, and so are neighbours."""
    likelihood = np.exp((evidence - evidence.max(axis=2, keepdims=True)).clip(-30))
    cells = (classes[..., None] * evidence.shape[2] + np.arange(evidence.shape[2])).ravel()
    prior = np.ones_like(likelihood)
    for _ in range(10):
        counts = np.bincount(cells, _normalised(likelihood * prior).ravel()).astype(np.float32)
        prior = _normalised(counts.reshape(-1, evidence.shape[2]) + 0.3)[classes]
    surprise = np.log(0.03 + 0.97 * _normalised(likelihood * prior) / prior)
    # Whether a place is readable at all is shared by its layers.
    surprise += 0.5 * (surprise.sum(axis=1, keepdims=True) - surprise) / evidence.shape[1]
    around = tiling.neighbours_mean(tiling.neighbours_mean(surprise)) - 0.14 * surprise
    return _normalised(likelihood * prior * np.exp(4 * around))


def _normalised(values: Floats) -> Floats:
    return values / values.sum(axis=-1, keepdims=True)


def columns_of(layers: Integers) -> Integers:
    return np.flatnonzero(np.isin(LAYER, layers))
