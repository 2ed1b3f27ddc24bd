"""From carriers to soft bits, without being told the steps or which tiles are in use.

A carrier's offset from its lattice point follows a von Mises law. Its concentration is zero in a tile that
was left alone, covered or cut off, and is estimated for each layer of each tile.
"""

from dataclasses import dataclass

import numpy as np

from underpaint.carriers.tiled.geometry import Tiling
from underpaint.carriers.tiled.layout import (
    LAYER,
    LAYER_SIZES,
    LAYER_STARTS,
    WORD_LENGTHS,
    Carriers,
    layer_means,
)
from underpaint.support.arrays import Floats, Integers

TURN = np.float32(2 * np.pi)
_STEPS = (5 * 1.03 ** np.arange(112)).astype(np.float32)
_SCANNED = 4000  # carriers of a layer
_IN_USE = 4.0  # standard deviations
_CONCENTRATIONS = np.array([0, 0.8, 1.5, 2.5, 4.2], np.float32)[:, None, None]
_ENERGY_CLASSES = (0.02, 0.05, 0.15, 0.6, 3, 15)  # a tile's mean square, in steps
_SIZES = np.arange(len(WORD_LENGTHS), dtype=np.uint8)
_HADAMARD = 1 - 2 * (np.bitwise_count(_SIZES[:, None] & _SIZES) & 1).astype(np.float32)


def scan(values: Floats, carriers: Carriers) -> tuple[int, Floats]:
    """The size class, and each layer's step or else zero: those at which the carriers lie on a lattice."""
    energy, scores = layer_means(np.square(values)), []
    for layer, (start, size) in enumerate(zip(LAYER_STARTS, LAYER_SIZES, strict=True)):
        spread = energy[:, layer] / np.square(_STEPS)[:, None]
        # A tile in use has some energy, and one with much is at the mercy of the gain.
        weights = np.minimum(25 * spread, 1) / (1 + spread / 3)
        tiles, places = np.nonzero(carriers.pilots[:, start : start + size])
        pilots = tiles, start + places
        agreement = weights[:, tiles] * _cosines(values[pilots], carriers.dither[pilots], 1)
        by_pilots = agreement @ _HADAMARD[carriers.tags[pilots] % len(_SIZES)] / _norms(weights[:, tiles])
        # Without its bit, a carrier still lies near a multiple of half a step.
        count = min(max(_SCANNED // len(values), 2), size)
        some = np.s_[:, start : start + count]
        blind = (weights * _cosines(values[some].T, carriers.dither[some].T, 2).sum(axis=1)).sum(axis=1)
        scores.append((by_pilots + blind[:, None] / _norms(weights) / np.sqrt(count)) / np.sqrt(2))
    by_layer = np.array(scores)
    size_class = int(np.square((by_layer.max(axis=1) - 2).clip(0)).sum(axis=0).argmax())
    best = by_layer[..., size_class]
    return size_class, _STEPS[best.argmax(axis=1)] * (best.max(axis=1) > _IN_USE)


def _cosines(values: Floats, dither: Floats, harmonic: int) -> Floats:
    return np.cos(harmonic * TURN * (np.multiply.outer(1 / _STEPS, values) - dither))


def _norms(weights: Floats) -> Floats:
    return np.sqrt(np.square(weights).sum(axis=1, keepdims=True) / 2) + 1e-9


@dataclass(frozen=True)
class Belief:
    llrs: Floats  # log(P(0) / P(1)) for each carrier, from that carrier alone
    concentration: Floats  # expected


def weigh(positions: Floats, dither: Floats, priors: Floats, layers: Integers, tiling: Tiling) -> Belief:
    """`positions` are tiles x the carriers of `layers`, in steps; `priors` are what else is known of their bits."""
    sizes = LAYER_SIZES[layers]
    starts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(layers)), sizes)
    leaning = np.exp(_CONCENTRATIONS * np.cos(TURN * (positions - dither)))
    scale = 1 / np.i0(_CONCENTRATIONS)
    if_zero, if_one, zero = scale * leaning, scale / leaning, 1 / (1 + np.exp(-priors.clip(-12, 12)))
    likelihood = zero * if_zero + (1 - zero) * if_one
    evidence = np.add.reduceat(np.log(likelihood), starts, axis=2).transpose(1, 2, 0)
    energy = np.add.reduceat(np.square(positions), starts, axis=1) / sizes
    classes = np.digitize(energy, _ENERGY_CLASSES) * len(layers) + np.arange(len(layers))
    posterior = _posterior(evidence, classes, tiling).transpose(2, 0, 1)
    others = posterior[..., owner] / likelihood
    llrs = np.log((others * if_zero).sum(axis=0) / (others * if_one).sum(axis=0))
    return Belief(llrs, (posterior * _CONCENTRATIONS).sum(axis=0)[:, owner])


def _posterior(evidence: Floats, classes: Integers, tiling: Tiling) -> Floats:
    """Expectation maximisation. Tiles of like energy are alike, and so are neighbours."""
    likelihood = np.exp((evidence - evidence.max(axis=2, keepdims=True)).clip(-30))
    members = np.eye(classes.max() + 1, dtype=np.float32)[classes.ravel()].T
    prior = np.ones_like(likelihood)
    for _ in range(8):
        posterior = _normalised(likelihood * prior)
        prior = _normalised(members @ posterior.reshape(members.shape[1], -1) + 0.3)[classes]
    surprise = np.log(0.03 + 0.97 * _normalised(likelihood * prior) / prior)
    # Whether a place is readable at all is shared by its layers.
    surprise += 0.5 * (surprise.sum(axis=1, keepdims=True) - surprise) / evidence.shape[1]
    around = tiling.neighbours_mean(tiling.neighbours_mean(surprise)) - 0.14 * surprise
    return _normalised(likelihood * prior * np.exp(4 * around))


def _normalised(values: Floats) -> Floats:
    return values / values.sum(axis=-1, keepdims=True)


def columns_of(layers: Integers) -> Integers:
    return np.flatnonzero(np.isin(LAYER, layers))
