"""Which layers to use in which tiles, and at what step, so that enough is left after every hazard.

This is water-filling. A tile takes a layer when the information that it adds, in the windows that are short
of some, is worth its visible cost at the going price. Lowering the price gives ever bolder plans.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from underpaint.carriers.tiled.hazards import Hazard
from underpaint.carriers.tiled.layout import (
    DATA_CARRIERS,
    FREQUENCY,
    HOP,
    LAYER_SIZES,
    OVERHEAD,
    STEP_RATIOS,
    WORD_LENGTHS,
    layer_means,
)
from underpaint.carriers.tiled.survey import Limits, Survey
from underpaint.support.arrays import Floats, Mask

COMPENSATION = 0.84  # Costa's factor: the share of each move that is made
_BASE_STEPS = (11 * 1.13 ** np.arange(15)).astype(np.float32)
_STEPS = np.hstack([np.outer(STEP_RATIOS[0], _BASE_STEPS), np.outer(STEP_RATIOS[1], _BASE_STEPS[6:11])])
_LEAST_SHARPNESS = 0.36  # below this, a receiver cannot tell that a tile is in use
_FIRST_PRICE, _PRICE_FALL, _ROUNDS = 6.0, 0.8, 32
_EXPOSURE_COST = 1.6  # of a change at a tile's limit, in squared grey levels
_PILING_COST = 4
_BALANCING = 4


def needed_bits(length: int) -> float:
    """The information from which a word of that many bytes decodes."""
    return 8 * length * 1.2 + 24 * np.sqrt(length)


def longest_packed(bits: float) -> int:
    return max(
        max((length for length in WORD_LENGTHS if needed_bits(length) <= bits), default=0) - OVERHEAD, 0
    )


@dataclass(frozen=True)
class Plan:
    steps: Floats  # for each layer
    used: Mask  # tiles x layers
    left: dict[Hazard, float]  # bits in each one's worst window
    rms: float

    @property
    def bits(self) -> float:
        return min(self.left.values())


def plans(survey: Survey, hazards: Sequence[Hazard], limits: Limits) -> Iterator[Plan]:
    """From faint to as bold as the limits allow."""
    information = np.array([_information(survey, hazard) for hazard in hazards]).transpose(2, 1, 0, 3).copy()
    windows = [hazard.windows(survey.centres, survey.size) for hazard in hazards]
    masks = np.concatenate(windows).astype(np.float32)
    owners = np.repeat(np.arange(len(hazards)), [len(each) for each in windows])
    belongs = np.eye(len(hazards), dtype=np.float32)[owners]
    exposure = survey.exposure(limits)[:, None]
    squares = (LAYER_SIZES[:, None] * (COMPENSATION * _STEPS / HOP) ** 2 / 12).astype(np.float32)
    energies = squares[:, None] / survey.response[:, None] ** 1.4
    weights = np.full(len(masks), 1 / len(masks), np.float32)
    price, fall = _FIRST_PRICE, _PRICE_FALL
    for _ in range(_ROUNDS):
        worth = ((masks.T * weights) @ belongs)[:, None]
        spent, profits = np.zeros_like(energies[0]), np.empty_like(energies)
        for profit, gained, energy in zip(profits, information, energies, strict=True):
            # Each layer costs more than the last, so the change spreads before it piles up.
            cost = energy * (1 + exposure * (_EXPOSURE_COST + _PILING_COST * spent * exposure))
            profit[:] = ((worth @ gained)[:, 0] - np.float32(price) * cost).clip(0)
            profit *= (spent + energy) * exposure <= 1
            spent += energy * (profit > 0)
        best = profits.sum(axis=(0, 1)).argmax()
        used, rms = profits[..., best] > 0, float(np.sqrt(spent[:, best].mean()))
        carried = (information[..., best] * used[..., None]).sum(axis=0)
        bits = (masks * carried.T[owners]).sum(axis=1)
        if rms <= limits.overall:
            left = {hazard: float(bits[owners == index].min()) for index, hazard in enumerate(hazards)}
            yield Plan(_STEPS[:, best], used.T, left, rms)
            price *= fall
        else:  # close in on the limit
            fall **= 0.65
            price /= fall
        weights = weights * ((bits.min() + 50) / (bits + 50)) ** (_BALANCING * (1 - fall)) + np.float32(
            0.01 * (1 - fall)
        )
        weights /= weights.sum()


def _information(survey: Survey, hazard: Hazard) -> Floats:
    """Bits in tiles x layers x steps. The fit is to a wrapped Gaussian."""
    leaked = hazard.leak**2 * survey.host + hazard.aliasing * survey.host[:, -1:]
    noise = layer_means(hazard.noise_at(FREQUENCY)[None]) + hazard.caution * leaked + survey.own_noise
    scatter = noise[..., None] / np.square(_STEPS) + np.float32((1 - COMPENSATION) ** 2 / 12)
    sharpness = np.exp(np.float32(-4 * np.pi**2) * np.minimum(scatter, 0.5))
    bits = np.minimum(1.22 * sharpness, 0.97) * np.minimum(sharpness / _LEAST_SHARPNESS, 1) ** 2
    return bits * DATA_CARRIERS[:, None].astype(np.float32)
