"""Keyed groups of samples that count as one: their sum is read, and only their cheapest is changed.

A short message then costs a short trellis, however large the picture, and loses almost nothing,
because a group seldom holds two samples that were both worth changing.
"""

import numpy as np

from underpaint.carriers.trellis.frame import SAMPLES_PER_BIT
from underpaint.payload.keys import Key
from underpaint.support.arrays import Bytes, Floats, Integers


class Groups:
    def __init__(self, key: Key, total: int, message_bits: int) -> None:
        self._size = max(total // (SAMPLES_PER_BIT * message_bits), 1)
        self.count = total // self._size
        self._shifts = (key.words(self._size) % self.count).astype(np.intp)

    def _rows(self, values: np.ndarray) -> np.ndarray:
        return values[: self._size * self.count].reshape(self._size, -1)

    def remainders(self, samples: Integers) -> Bytes:
        sums = np.zeros(self.count, np.uint8)
        for row, shift in zip(self._rows(samples), self._shifts, strict=True):
            sums += np.roll(row, -shift).astype(np.uint8, copy=False)
        return sums & np.uint8(3)

    def least_costs(self, costs: Floats) -> Floats:
        least = np.full(self.count, np.inf, np.float32)
        for row, shift in zip(self._rows(costs), self._shifts, strict=True):
            np.minimum(least, np.roll(row, -shift), out=least)
        return least

    def cheapest(self, costs: Floats, groups: Integers) -> Integers:
        """The place of each of these groups' cheapest sample."""
        members = (groups[:, None] + self._shifts) % self.count + np.arange(self._size) * self.count
        return members[np.arange(len(groups)), costs[members].argmin(axis=1)]
