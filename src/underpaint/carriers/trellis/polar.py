"""Polar codes for least-cost embedding.

The message is some of the bits of Arikan's transform, and successive cancellation finds cheap bits that
have it. That takes n log n steps, where a trellis as near to the bound takes a thousand for each bit.
"""

from bisect import bisect_left
from functools import lru_cache

import numpy as np

from underpaint.payload.keys import Key
from underpaint.progress import tracked
from underpaint.support.arrays import Bits, Floats, Integers

SHAPES = range(3, 13)  # in twelfths: the Bhattacharyya parameter of a bit that is free to change

_SHAPE_BIAS = 1.4  # measured: on photos, the best shape lies above the costs' own
_LONGEST = 1 << 20
_AT_ONCE = 1 << 21
_LISTED_BITS, _LISTED_SIZE = 7, 64  # up to these, all of a node's words are tried at once
_JUST_UNDER_ONE = np.nextafter(np.float32(1), np.float32(0))
_JUST_OVER_ONE = np.nextafter(np.float32(1), np.float32(2))  # two opposed certainties give 0, not NaN
_WORD_MASKS = {1 << step: np.uint64((2**64 - 1) // (2 ** (1 << step) + 1)) for step in range(6)}


class UnluckyKeyError(Exception):
    """This key's code would have changed a bit that must stay. Another nonce will do."""


class PolarCode:
    """`message_bits` in `length` bits, for costs of this `shape`."""

    def __init__(self, key: Key, length: int, message_bits: int, shape: int) -> None:
        self.message_bits = message_bits
        # Prime to 6, so that no segment falls in step with the colours or with a JPEG's blocks.
        self._segments = -(-(-(-length // _LONGEST) - 1) // 6) * 6 + 1
        self._steps, count = length // self._segments, -(-message_bits // self._segments)
        if not 0 < count <= self._steps:
            raise ValueError(f"{length} bits cannot carry {message_bits}")
        self._size = max(1 << (self._steps - 1).bit_length(), 64)
        self._places = key.derive("order").permutation(self._size)[: self._steps]
        self._fixed = _least_certain(self._size, count, shape)

    def extract(self, bits: Bits) -> Bits:
        words = np.zeros((self._size, self._segments), np.uint8)
        words[self._places] = self._rows(bits)
        return _transform(words)[self._fixed].ravel()[: self.message_bits]

    def embed(self, cost_of_one: Floats, message: Bits) -> Bits:
        """`cost_of_one` is a log-likelihood ratio: unlike for a trellis, its scale matters."""
        bits = (cost_of_one < 0).view(np.uint8)
        wanted = np.resize(message, (len(self._fixed), self._segments))
        costs, rows, fixed = self._rows(cost_of_one), self._rows(bits), self._fixed.tolist()
        width = _AT_ONCE // self._size
        for first in tracked(range(0, self._segments, width), "Choosing the changes"):
            lanes = slice(first, first + width)
            # Any word with the message, plus the one without a message that suits the costs best.
            start: Bits = np.zeros((self._size, wanted[:, lanes].shape[1]), np.uint8)
            start[self._fixed] = wanted[:, lanes]
            start = _transform(start)
            soft = np.ones(start.shape, np.float32)  # the padding is certain to be 0
            soft[self._places] = np.tanh(costs[:, lanes] * np.float32(0.5))
            soft *= 1 - 2 * start.view(np.int8)
            start ^= _decode(soft, fixed, 0, 0, len(fixed)) < 0
            rows[:, lanes] = start[self._places]
            if np.count_nonzero(start) != np.count_nonzero(rows[:, lanes]):
                raise UnluckyKeyError
        return bits

    def _rows(self, values: np.ndarray) -> np.ndarray:
        return values[: self._steps * self._segments].reshape(self._steps, -1)


def shape_of(costs: Floats, counts: Floats) -> int:
    """High where a few bits are nearly free and the rest dear, and low where all cost alike."""
    bhattacharyya = 1 / np.cosh(np.minimum(costs, 80) / 2)
    ratio = np.square(bhattacharyya) @ counts / (bhattacharyya @ counts)
    return int(np.clip(np.rint(12 * _SHAPE_BIAS * ratio), SHAPES[0], SHAPES[-1]))


def _least_certain(size: int, count: int, shape: int) -> Integers:
    """The transform's bits that the costs say least about, in order. These carry the message.

    Each bit is modelled as certain, or else, with probability `share`, as having the Bhattacharyya
    parameter `doubt`. Two moments follow exactly from one level to the next, and give those again.
    This is part of the format, so it uses only operations that IEEE 754 rounds exactly.
    """
    doubt = np.array([shape / 12])
    share = np.minimum(count / size / (doubt * np.sqrt(doubt)), 1)
    places = np.zeros(1, np.intp)
    for _ in range(size.bit_length() - 1):
        square = doubt * doubt
        first, second = share * doubt, share * square
        worse = first * (2 - 2 * share + share * np.sqrt(2 - square)), second * (2 - second)
        better = first * first, share * second / (2 - square)
        first, second = np.maximum(np.stack([worse, better], -1).reshape(2, -1), 1e-100)
        places = np.stack([2 * places, 2 * places + 1], 1).ravel()
        kept = _largest(second, count)  # a bit outside these has no descendant among the last
        places, doubt = places[kept], np.minimum(second[kept] / first[kept], 1)
        share = np.minimum(first[kept] / doubt, 1)
    return places


def _largest(values: Floats, count: int) -> Integers:
    """Their places, in order. Of equal values the earlier wins."""
    least = np.partition(values, -min(count, len(values)))[-min(count, len(values))]
    chosen = values > least
    chosen[np.flatnonzero(values == least)[: count - np.count_nonzero(chosen)]] = True
    return np.flatnonzero(chosen)


def _transform(bits: Bits) -> Bits:
    """Down each column: bit i becomes the sum of those whose index has all of i's ones. Its own inverse."""
    words = np.packbits(np.ascontiguousarray(bits.T), axis=1, bitorder="little").view("<u8")
    for shift, mask in _WORD_MASKS.items():
        words ^= words >> np.uint64(shift) & mask
    for level in range(words.shape[1].bit_length() - 1):
        pairs = words.reshape(-1, 2, 1 << level)
        pairs[:, 0] ^= pairs[:, 1]
    return np.ascontiguousarray(np.unpackbits(words.view(np.uint8), axis=1, bitorder="little").T)


@lru_cache(maxsize=512)
def _words(size: int, fixed: tuple[int, ...]) -> Floats:
    """As rows of signs, every word whose transform is 0 at `fixed`."""
    places, words = np.arange(size), np.ones((1, size), np.float32)
    for free in set(range(size)) - set(fixed):
        words = np.concatenate([words, np.where(places & free == places, -words, words)])
    return words


def _decode(soft: Floats, fixed: list[int], start: int, low: int, high: int) -> Floats:
    """Signs near `soft`, which is P(0) - P(1), whose transform is 0 at `fixed[low:high]`, less `start`."""
    if high == low:
        return np.copysign(np.float32(1), soft)
    if high - low == 1 and fixed[low] == start:  # a parity check, which the least certain bit has to meet
        signs = np.copysign(np.float32(1), soft)
        signs[np.abs(soft).argmin(axis=0), np.arange(soft.shape[1])] *= signs.prod(axis=0)
        return signs
    if len(soft) - (high - low) <= _LISTED_BITS and len(soft) <= _LISTED_SIZE:
        words = _words(len(soft), tuple(place - start for place in fixed[low:high]))
        ratios = np.arctanh(np.maximum(np.minimum(soft, _JUST_UNDER_ONE), -_JUST_UNDER_ONE))
        return words[(words @ ratios).argmax(axis=0)].T
    if high - low == len(soft):
        return np.ones_like(soft)
    half = len(soft) // 2
    middle = bisect_left(fixed, start + half, low, high)
    first, second = soft[:half], soft[half:]
    product = first * second
    sums = _decode(product, fixed, start, low, middle)
    product *= sums
    product += _JUST_OVER_ONE
    lasts = _decode((first * sums + second) / product, fixed, start + half, middle, high)
    return np.concatenate([sums * lasts, lasts])
