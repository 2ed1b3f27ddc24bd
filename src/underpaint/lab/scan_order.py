"""The order in which a baseline JPEG stores its coefficients, which is the order that JSteg fills them in."""

from collections.abc import Sequence

import numpy as np

from underpaint.support.arrays import Integers

ZIGZAG = np.array(
    sorted(range(64), key=lambda at: (diagonal := at // 8 + at % 8, at if diagonal % 2 else -at))
)


def in_scan_order(planes: Sequence[Integers]) -> Integers:
    """From planes of rows x columns x 8 x 8, to units x blocks x 64. A unit's blocks are brightness first.

    Blocks that only pad a unit at the picture's edge are zero.
    """
    rows, columns = planes[-1].shape[:2]
    parts = []
    for plane in planes:
        down, across = -(-plane.shape[0] // rows), -(-plane.shape[1] // columns)
        padding = (0, rows * down - plane.shape[0]), (0, columns * across - plane.shape[1]), (0, 0), (0, 0)
        units = np.pad(plane, padding).reshape(rows, down, columns, across, 64).swapaxes(1, 2)
        parts.append(units.reshape(rows * columns, -1, 64))
    return np.concatenate(parts, axis=1).take(ZIGZAG, axis=2)
