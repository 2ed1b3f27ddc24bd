"""Bytes as signs that look like fair coins, with all the room that is left spent on error correction."""

import numpy as np

from underpaint.arrays import Floats
from underpaint.errors import NothingFoundError
from underpaint.payload.keys import Key
from underpaint.payload.ldpc import Code

_SUREST = 12  # one sure mistake can stop the decoder


def scrambling(key: Key, count: int) -> tuple[np.ndarray, Floats]:
    return key.derive("order").permutation(count), 1 - 2.0 * key.derive("flips").bits(count)


def to_signs(data: bytes, count: int, key: Key) -> Floats:
    order, flips = scrambling(key, count)
    bits = Code(8 * len(data), count).encode(np.unpackbits(np.frombuffer(data, np.uint8)))
    return flips * (1 - 2.0 * bits[order])


def from_signs(ratios: Floats, length: int, key: Key) -> bytes:
    """`ratios` are log(P(+1) / P(-1))."""
    if not 0 < 8 * length < len(ratios):
        raise NothingFoundError
    order, flips = scrambling(key, len(ratios))
    ordered = np.empty_like(ratios)
    ordered[order] = ratios.clip(-_SUREST, _SUREST) * flips
    bits = Code(8 * length, len(ratios)).decode(ordered)
    if bits is None:
        raise NothingFoundError
    return np.packbits(bits).tobytes()
