"""Symbols that a receiver reads as the difference from the cover."""

from functools import cache

import numpy as np

from underpaint.carriers.remainders import levels_by_distance, look_up
from underpaint.payload.keys import Key
from underpaint.support.arrays import Bytes, Floats, Integers

_RMS = 1.17  # grey levels; with rounding, about 46.5 dB
_LARGEST = 12


@cache
def _symbols_by_level() -> Integers:
    ranks = np.minimum(np.argsort(levels_by_distance(), axis=1), 2 * _LARGEST)
    return np.where(ranks % 2, (ranks + 1) // 2, -ranks // 2).astype(np.int8)


class DifferenceModem:
    """A difference that would pass black or white folds back to the nearest unused level."""

    noise = 1 / (12 * _RMS**2)
    pass_levels = 16

    def quantise(self, values: Floats) -> Integers:
        return np.rint(values * _RMS).clip(-_LARGEST, _LARGEST).astype(np.int8)

    def dequantise(self, symbols: Integers) -> Floats:
        return symbols * np.float32(1 / _RMS)

    def write(self, cover: Bytes, symbols: Integers, key: Key) -> Bytes:
        return look_up(levels_by_distance(), cover, 2 * np.abs(symbols) - (symbols > 0))

    def read(self, container: Bytes, cover: Bytes, key: Key) -> Integers:
        return look_up(_symbols_by_level(), cover, container)
