"""From carriers to soft bits, without being told the steps or which tiles are in use.

A carrier's offset from its lattice point follows a von Mises law. Its concentration is zero in a tile that
was left alone, covered or cut off, and is estimated for each layer of each tile.
"""

from dataclasses import dataclass

import numpy as np

from underpaint.carriers.tiled.geometry import Tiling
from underpaint.carriers.tiled.layout import (
    FREQUENCY,
    HOP,
    STEP_RATIOS,
    LAYER,
    LAYER_SIZES,
    LAYER_STARTS,
    WORD_LENGTHS,
    Carriers,
    layer_means,
)
from underpaint.support.arrays import Floats, Integers

TURN = np.float32(2 * np.pi)
_RATIO = 1.03
_STEPS = (6 * _RATIO ** np.arange(104)).astype(np.float32)
_SCANNED = 4000  # carriers of a layer
_PLAIN, _POSSIBLE = 4.6, 1.3  # standard deviations of a layer's score
_ALWAYS_READ = 4  # layers, which are small
# Blur or sharpening: the logarithm of the gain at 0.15 cycles a pixel. Then each layer's shift along `_STEPS`.
_RESPONSES = np.array([0, -0.05, -0.11, -0.18, -0.28, -0.42, -0.6, 0.07, 0.16])[:, None]
_BLURS = _RESPONSES * layer_means(np.square(FREQUENCY / 0.15)[None])
_SHIFTS = np.rint(np.concatenate(np.log(STEP_RATIOS)[:, None] + _BLURS) / np.log(_RATIO)).astype(int)
_CONCENTRATIONS = np.array([0, 0.8, 1.5, 2.5, 4.2], np.float32)[:, None, None]
_LOAD = (np.cumsum(LAYER_SIZES) / HOP**2 / 24).astype(
    np.float32
)  # a sign of the squared change, up to a layer
_TOLERANCE_CLASSES = (0.6, 1.1, 2, 4, 9, 22)
_ENERGY_CLASSES = (0.035, 0.5, 6)  # a tile's mean square, in steps
_SIZES = np.arange(len(WORD_LENGTHS), dtype=np.uint8)
_HADAMARD = 1 - 2 * (np.bitwise_count(_SIZES[:, None] & _SIZES) & 1).astype(np.float32)


@dataclass(frozen=True)
class Guess:
    size: int  # the word's class
    steps: Floats  # zero for a layer that shows no sign of use
    score: float


def scan(values: Floats, carriers: Carriers, tolerance: Floats) -> Guess:
    """The size class and the steps at which most carriers lie on a lattice."""
    energy, scores = layer_means(np.square(values)), []
    for layer, (start, size) in enumerate(zip(LAYER_STARTS, LAYER_SIZES, strict=True)):
        spread = energy[:, layer] / np.square(_STEPS)[:, None]
        # A tile in use has some energy, and one with much is at the mercy of the gain.
        weights = np.minimum(25 * spread, 1) / (1 + spread / 6)
        weights /= 1 + np.square(_LOAD[layer] * np.square(_STEPS)[:, None] / tolerance)
        tiles, places = np.nonzero(carriers.pilots[:, start : start + size])
        pilots = tiles, start + places
        agreement = weights[:, tiles] * _cosines(values[pilots], carriers.dither[pilots], 1)
        by_pilots = agreement @ _HADAMARD[carriers.tags[pilots] % len(_SIZES)] / _norms(weights[:, tiles])
        # Without its bit, a carrier still lies near a multiple of half a step.
        count = min(max(_SCANNED // len(values), 2), size)
        some = np.s_[:, start : start + count]
        blind = (weights * _cosines(values[some].T, carriers.dither[some].T, 2).sum(axis=1)).sum(axis=1)
        scores.append((by_pilots + blind[:, None] / _norms(weights) / np.sqrt(count)) / np.sqrt(2))
    by_layer, layers = np.array(scores), np.arange(len(scores))
    at = (np.arange(len(_STEPS))[:, None, None] + _SHIFTS).clip(0, len(_STEPS) - 1)
    totals = np.square(by_layer.clip(0))[layers, at].sum(axis=2)
    step, response, size = np.unravel_index(totals.argmax(), totals.shape)
    own = by_layer[..., size]
    chosen = np.where(own.max(axis=1) > _PLAIN, own.argmax(axis=1), at[step, response])
    read = (own[layers, chosen] > _POSSIBLE) | (layers < _ALWAYS_READ)
    return Guess(int(size), _STEPS[chosen] * read, float(totals.max()))


def _cosines(values: Floats, dither: Floats, harmonic: int) -> Floats:
    return np.cos(harmonic * TURN * (np.multiply.outer(1 / _STEPS, values) - dither))


def _norms(weights: Floats) -> Floats:
    return np.sqrt(np.square(weights).sum(axis=1, keepdims=True) / 2) + 1e-9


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
