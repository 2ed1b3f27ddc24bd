"""Symbols that a receiver reads without the cover: each sample's remainder modulo five."""

import numpy as np

from underpaint.carriers.remainders import nearest_with_remainder
from underpaint.payload.keys import Key
from underpaint.support.arrays import Bytes, Floats, Integers

# The Lloyd-Max quantiser of a unit Gaussian, and its mean squared error.
_CENTROIDS = np.array([-1.7241, -0.7646, 0.0, 0.7646, 1.7241], np.float32)
_DISTORTION = 0.07994
_MODULUS = len(_CENTROIDS)


class RemainderModem:
    noise = _DISTORTION / (1 - _DISTORTION)
    pass_levels = 15

    def quantise(self, values: Floats) -> Integers:
        symbols = np.zeros(values.shape, np.int8)
        for threshold in (_CENTROIDS[1:] + _CENTROIDS[:-1]) / 2:
            symbols += values > threshold
        return symbols

    def dequantise(self, symbols: Integers) -> Floats:
        return (_CENTROIDS / np.float32(1 - _DISTORTION))[symbols]

    def write(self, cover: Bytes, symbols: Integers, key: Key) -> Bytes:
        return nearest_with_remainder(cover, (symbols + self._pad(key, len(cover))) % _MODULUS, _MODULUS)

    def read(self, container: Bytes, cover: Bytes, key: Key) -> Integers:
        return ((container % _MODULUS).view(np.int8) - self._pad(key, len(container))) % _MODULUS

    @staticmethod
    def _pad(key: Key, count: int) -> Integers:
        # Without it the remainders would show the quantiser's bell shape to anyone who counts them.
        return (key.derive("pad").stream(2 * count).view("<u2") % _MODULUS).astype(np.int8)
