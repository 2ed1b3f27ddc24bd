"""Bytes as signs that look like fair coins, with all the room that is left spent on error correction."""

import numpy as np

from underpaint.errors import NothingFoundError
from underpaint.payload.keys import Key
from underpaint.payload.ldpc import Code
from underpaint.support.arrays import Floats, to_bits

_SUREST = 12  # one sure mistake can stop the decoder


def scrambling(key: Key, count: int) -> tuple[np.ndarray, Floats]:
    return key.derive("order").permutation(count), 1 - 2.0 * key.derive("flips").bits(count)


def to_signs(data: bytes, count: int, key: Key) -> Floats:
    order, flips = scrambling(key, count)
    bits = Code(8 * len(data), count).encode(to_bits(data))
    return flips * (1 - 2.0 * bits[order])


def from_signs(llrs: Floats, length: int, key: Key) -> bytes:
    """`llrs` are log(P(+1) / P(-1))."""
    if not 0 < 8 * length < len(llrs):
        raise NothingFoundError
    order, flips = scrambling(key, len(llrs))
    ordered = np.empty_like(llrs)
    ordered[order] = llrs.clip(-_SUREST, _SUREST) * flips
    bits = Code(8 * length, len(llrs)).decode(ordered)
    if bits is None:
        raise NothingFoundError
    return np.packbits(bits).tobytes()
