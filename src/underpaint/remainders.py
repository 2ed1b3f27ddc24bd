"""Writing a small number into a sample as its remainder."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from underpaint.arrays import Bytes, Integers


@cache
def levels_by_distance() -> Bytes:
    """Row v lists all 256 grey levels, nearest to v first; of two equally near, the higher first."""
    offsets = np.arange(256) - np.arange(256)[:, None]
    return np.argsort(2 * np.abs(offsets) - (offsets > 0), axis=1).astype(np.uint8)


def look_up(table: NDArray[Any], samples: Bytes, columns: Integers) -> NDArray[Any]:
    """`table[samples, columns]`, several times faster."""
    return table.ravel().take(samples * np.uint16(table.shape[1]) + columns.astype(np.uint16), mode="clip")


def nearest_with_remainder(samples: Bytes, remainders: Integers, modulus: int) -> Bytes:
    nearest = levels_by_distance()[:, :modulus]  # consecutive levels, so each remainder once
    return look_up(
        np.take_along_axis(nearest, np.argsort(nearest % modulus, axis=1), axis=1), samples, remainders
    )
