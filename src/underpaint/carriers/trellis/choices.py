"""What may be done to each sample and at what cost, as odds for one bit plane at a time.

A change of several levels is coded as binary decisions, highest plane first. Each plane sees the
Gibbs distribution `exp(-price * cost)` given the planes above it, which loses nothing in theory.
"""

from typing import Protocol

import numpy as np

from underpaint.carriers.remainders import levels_by_remainder, look_up
from underpaint.carriers.trellis.code import WET
from underpaint.payload.keys import Key
from underpaint.support.arrays import Bytes, Floats, Integers

_SAMPLED = 1 << 15
_COST_LEVELS = 64  # in an octave
_PRICE_SEARCH_STEPS = 20


class Choices(Protocol):
    planes: int

    def costs_by_remainder(self) -> tuple[Floats, Floats]:
        """For a sample of places: remainders x places costs, and how many places each stands for."""

    def cost_of_one(self, price: float, plane: int, above: Bytes) -> Floats:
        """`above` holds the bits already chosen in the higher planes."""

    def changes(self, remainders: Bytes) -> Integers:
        """How far each sample moves to have that remainder."""


def share_out(choices: Choices, message_bits: int) -> tuple[float, list[int]]:
    """The price at which the entropy equals the message, and each plane's part of it, lowest plane first."""
    costs, counts = choices.costs_by_remainder()
    low, high = -25.0, 25.0
    for _ in range(_PRICE_SEARCH_STEPS):
        price = float(np.exp((low + high) / 2))
        odds = np.exp(-price * costs) * (costs < WET)
        odds /= odds.sum(axis=0)
        grouped = (
            odds.reshape(-1, 1 << plane, odds.shape[1]).sum(axis=1) for plane in range(choices.planes + 1)
        )
        entropy = np.array([-(part * np.log2(part + 1e-300)).sum(axis=0) @ counts for part in grouped])
        low, high = (np.log(price), high) if entropy[0] > message_bits else (low, np.log(price))
    cumulative = np.rint(message_bits * (1 - entropy / max(entropy[0], 1e-9))).astype(int)
    cumulative[0], cumulative[-1] = 0, message_bits
    return price, np.diff(cumulative).tolist()


class PlusMinusOne:
    """A step up or down at the same cost, as adaptive steganography has it."""

    planes = 2

    def __init__(self, remainders: Bytes, costs: Floats) -> None:
        self._remainders, self._costs = remainders, costs

    def costs_by_remainder(self) -> tuple[Floats, Floats]:
        # A scattered sample, since a stride could fall in step with the picture's rows or colours.
        costs = self._costs
        if len(costs) > 4 * _SAMPLED:
            costs = costs[Key(bytes(32)).places(4 * _SAMPLED, len(costs))]
        # Places of about one cost count together, and an odd remainder mirrors an even one.
        levels, counts = np.unique(np.ceil(np.log2(costs + 1e-12) * _COST_LEVELS), return_counts=True)
        step = np.exp2(levels.astype(float) / _COST_LEVELS)
        by_remainder = np.stack([0 * step, step, np.full_like(step, WET), step])
        return by_remainder, counts * (len(self._costs) / len(costs))

    def cost_of_one(self, price: float, plane: int, above: Bytes) -> Floats:
        flip = self._costs * np.float32(price)
        if plane:
            flip += np.log1p(np.exp(-flip))  # only one of the two steps crosses into the other pair
        np.minimum(flip, WET / 100, out=flip)
        flip[self._costs >= WET] = WET
        if not plane:
            flip[above != self._remainders >> 1] = -WET  # having crossed, it must stop after one step
        flip *= 1 - 2 * (self._remainders >> plane & 1).view(np.int8)
        return flip

    def changes(self, remainders: Bytes) -> Integers:
        return ((remainders - self._remainders + 1) & 3).view(np.int8) - 1


class LeastSquares:
    """Any level from 0 to 255, at the square of the distance."""

    def __init__(self, samples: Bytes, planes: int) -> None:
        self._samples, self.planes = samples, planes
        self._moves = levels_by_remainder(1 << planes) - np.arange(256)[:, None]

    def costs_by_remainder(self) -> tuple[Floats, Floats]:
        counts = np.bincount(self._samples[:: len(self._samples) // _SAMPLED | 1], minlength=256)
        return np.square(self._moves.T, dtype=float), counts * len(self._samples) / counts.sum()

    def cost_of_one(self, price: float, plane: int, above: Bytes) -> Floats:
        pairs = (-price * np.square(self._moves, dtype=float)).reshape(256, -1, 2, 1 << plane)
        odds = np.logaddexp.reduce(pairs, axis=3)
        return look_up((odds[..., 0] - odds[..., 1]).astype(np.float32), self._samples, above)

    def changes(self, remainders: Bytes) -> Integers:
        return look_up(self._moves.astype(np.int8), self._samples, remainders)
