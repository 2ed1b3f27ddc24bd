"""Writing a small number into a sample as its remainder."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from underpaint.support.arrays import Bytes, Integers

_AT_ONCE = 1 << 16


@cache
def levels_by_distance() -> Bytes:
    """Row v lists all 256 grey levels, nearest to v first; of two equally near, the higher first."""
    offsets = np.arange(256) - np.arange(256)[:, None]
    return np.argsort(2 * np.abs(offsets) - (offsets > 0), axis=1).astype(np.uint8)


def look_up(table: NDArray[Any], samples: Bytes, columns: Integers) -> NDArray[Any]:
    """`table[samples, columns]`, several times faster and without eight bytes of index for each sample."""
    found = np.empty(len(samples), table.dtype)
    for start in range(0, len(samples), _AT_ONCE):
        part = slice(start, start + _AT_ONCE)
        index = samples[part] * np.uint16(table.shape[1]) + columns[part].astype(np.uint16)
        table.ravel().take(index, out=found[part], mode="clip")
    return found


def levels_by_remainder(modulus: int) -> Bytes:
    """Row v, column r: the level nearest to v that leaves the remainder r."""
    nearest = levels_by_distance()[:, :modulus]  # consecutive levels, so each remainder once
    return np.take_along_axis(nearest, np.argsort(nearest % modulus, axis=1), axis=1)


def nearest_with_remainder(samples: Bytes, remainders: Integers, modulus: int) -> Bytes:
    return look_up(levels_by_remainder(modulus), samples, remainders)
