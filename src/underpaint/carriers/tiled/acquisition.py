"""Finding the steps and the word's length, which nothing in the picture states."""

from dataclasses import dataclass

import numpy as np

from underpaint.carriers.tiled import layout
from underpaint.carriers.tiled.demodulator import TURN
from underpaint.carriers.tiled.equaliser import Equaliser
from underpaint.carriers.tiled.layout import FREQUENCY, LAYER_SIZES, Carriers, layer_means
from underpaint.support.arrays import Floats, Integers

_RATIO = 1.03
_STEPS = (6 * _RATIO ** np.arange(104)).astype(np.float32)
_SQUARES = np.square(_STEPS)[:, None]
_USUAL = 58  # the step by which carriers are ranked, at about 33
_SCANNED = 3500  # carriers of a layer
_PLAIN, _POSSIBLE = 4.6, 1.3  # standard deviations of a layer's score
_ALWAYS_READ = 4  # layers, which are small
# Blur or sharpening: the logarithm of the gain at 0.15 cycles a pixel. Then its shifts along `_STEPS`.
_RESPONSES = np.array([0, -0.05, -0.11, -0.18, -0.28, -0.42, -0.6, 0.07, 0.16])[:, None]
_BLURS = _RESPONSES * layer_means(np.square(FREQUENCY / 0.15)[None])
_SHIFTS = np.rint(np.concatenate(np.log(layout.STEP_RATIOS)[:, None] + _BLURS) / np.log(_RATIO)).astype(int)
# About the squared change, in squared steps, of a tile that uses every layer up to each.
_LOAD = (np.cumsum(LAYER_SIZES) / layout.HOP**2 / 24).astype(np.float32)
_SIZES = np.arange(len(layout.WORD_LENGTHS), dtype=np.uint8)
_HADAMARD = 1 - 2 * (np.bitwise_count(_SIZES[:, None] & _SIZES) & 1).astype(np.float32)


@dataclass(frozen=True)
class Guess:
    steps: Floats  # zero for a layer that shows no sign of use
    score: float


def scan(equaliser: Equaliser, carriers: Carriers) -> Guess:
    """The steps at which most carriers lie on a lattice, under any size class."""
    values, doubt = equaliser.values(), equaliser.doubt()
    energy, layers = layer_means(np.square(values)), np.arange(len(LAYER_SIZES))

    def scores(layer: int) -> Floats:
        """Steps x size classes, in standard deviations."""
        # A tile in use has some energy, and texture enough to hide the change.
        in_use = np.minimum(25 * energy[:, layer] / _SQUARES, 1)
        in_use /= 1 + np.square(_LOAD[layer] * _SQUARES / equaliser.tolerance)
        columns = np.flatnonzero(layer == layout.LAYER)

        def agreement(tiles: Integers, places: Integers, harmonic: int) -> Floats:
            at = tiles, columns[places]
            weights = in_use[:, tiles] / (1 + (harmonic * TURN) ** 2 * doubt[at] / _SQUARES)
            weights /= np.sqrt(np.square(weights).sum(axis=1, keepdims=True) / 2) + 1e-9
            return weights * np.cos(harmonic * TURN * (values[at] / _STEPS[:, None] - carriers.dither[at]))

        tiles, places = np.nonzero(carriers.pilots[:, columns])
        by_pilots = (
            agreement(tiles, places, 1) @ _HADAMARD[carriers.tags[tiles, columns[places]] % len(_SIZES)]
        )
        # Without its bit, a carrier still lies near a multiple of half a step.
        worth = in_use[_USUAL, :, None] / (1 + (2 * TURN) ** 2 * doubt[:, columns] / _SQUARES[_USUAL])
        tiles, places = np.unravel_index(np.argsort(-worth, axis=None)[:_SCANNED], worth.shape)
        return (by_pilots + agreement(tiles, places, 2).sum(axis=1, keepdims=True)) / np.sqrt(2)

    by_layer = np.array([scores(layer) for layer in layers.tolist()])
    at = (np.arange(len(_STEPS))[:, None, None] + _SHIFTS).clip(0, len(_STEPS) - 1)
    totals = np.square(by_layer.clip(0))[layers, at].sum(axis=2)
    step, response, size = np.unravel_index(totals.argmax(), totals.shape)
    own = by_layer[..., size]
    chosen = np.where(own.max(axis=1) > _PLAIN, own.argmax(axis=1), at[step, response])
    read = (own[layers, chosen] > _POSSIBLE) | (layers < _ALWAYS_READ)
    return Guess(_STEPS[chosen] * read, float(totals.max()))


def likeliest_size(llrs: Floats, tags: Integers) -> int:
    """From the pilots, once each is weighted by how far its tile can be trusted."""
    return int((llrs @ _HADAMARD[tags % len(_SIZES)]).argmax())
