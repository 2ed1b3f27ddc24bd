"""Replaced bits where a picture should be flat: an opaque alpha channel, a white page, a screenshot."""

import numpy as np

from underpaint.lab.inspection.findings import Reading
from underpaint.support.arrays import Bytes

_BLOCK = 8
_CALM = 4  # the widest range of levels in a block that is nearly flat
_LEAST_BLOCKS = 12
_THRESHOLD = 0.9


def speckle(plane: Bytes) -> Reading | None:
    """Of the nearly flat blocks, the share whose specks differ in the lowest bit alone. None with too few.

    Noise and dither cross from one pair of levels into the next as often as they stay within a pair.
    """
    rows, columns = (side // _BLOCK for side in plane.shape)
    if not rows * columns:
        return None
    bands = plane[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK)
    low, high = (
        extreme.reduce(extreme.reduce(bands, axis=1).transpose(2, 0, 1).copy())
        for extreme in (np.minimum, np.maximum)
    )
    calm = (high > low) & (high - low <= _CALM)
    within_a_pair = calm & (low >> 1 == high >> 1)
    if np.count_nonzero(within_a_pair) < _LEAST_BLOCKS:
        return None
    blocks = np.pad(bands.swapaxes(1, 2)[within_a_pair], ((0, 0), (1, 1), (1, 1)), "reflect")
    middle = blocks[:, 1:-1, 1:-1]
    specks = (middle != blocks[:, :-2, 1:-1]) & (middle != blocks[:, 2:, 1:-1])
    specks &= (middle != blocks[:, 1:-1, :-2]) & (middle != blocks[:, 1:-1, 2:])
    # An ordered dither repeats a few blocks, and a message does not.
    speckled = len({block.tobytes() for block in middle[specks.any(axis=(1, 2))][:1024] & 1})
    if speckled < _LEAST_BLOCKS:
        return None
    count = np.count_nonzero(specks.any(axis=(1, 2)))
    return Reading(float(count / (count + np.count_nonzero(calm & ~within_a_pair) + 1)), _THRESHOLD)
