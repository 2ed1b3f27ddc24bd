"""Sixteen fresh bits, sent as one of 65,536 keyed rows of signs. All else in a header depends on them.

A code word under a fixed key would repeat its parity checks in every picture. Random rows have none.
"""

import numpy as np

from underpaint.payload.keys import Key
from underpaint.support.arrays import Bytes, Floats, Mask

SALTS = 1 << 16
_SHORTLIST = 128


def length(count: int) -> int:
    """Of a row, among `count` values of noise."""
    return 1024 if count >= 8192 else 768


def places(key: Key, count: int) -> Mask:
    return key.derive("salt places").scatter(length(count), count)


def _rows(key: Key, count: int, wanted: int = SALTS) -> Bytes:
    return key.derive("salt rows").stream(wanted * length(count) // 8).reshape(wanted, -1)


def signs(salt: int, key: Key, count: int) -> Floats:
    return 1 - 2.0 * np.unpackbits(_rows(key, count, salt + 1)[salt])


def find(noise: Floats, key: Key) -> tuple[int, float]:
    """The likeliest salt, and by how many standard deviations its row beats chance."""
    values, rows = noise[places(key, len(noise))], _rows(key, len(noise))
    differing = np.bitwise_count(rows.view(np.uint64) ^ np.packbits(values < 0).view(np.uint64))
    shortlist = np.argpartition(differing.sum(1, dtype=np.uint16), _SHORTLIST)[:_SHORTLIST]
    scores = (1 - 2.0 * np.unpackbits(rows[shortlist], axis=1)) @ values / (np.linalg.norm(values) + 1e-9)
    return int(shortlist[scores.argmax()]), float(scores.max())
