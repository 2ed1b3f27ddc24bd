"""The orthonormal MDCT with a sine window. Its tiles overlap by half, so a change shows no blocks.

Coefficients are tile rows x tile columns x vertical frequency x horizontal frequency. Tile `t` covers the
pixels from `t * hop` to `(t + 2) * hop`, and its frequency `k` is `(k + 1/2) / (2 * hop)` cycles a pixel.
"""

from functools import cache

import numpy as np

from underpaint.support.arrays import Floats


@cache
def _halves(hop: int, kept: int, slope: bool = False) -> Floats:
    """The basis, as its two halves x frequency x pixel."""

    def basis(shift: float) -> Floats:
        pixel, frequency = np.arange(2 * hop) + 0.5 - shift, np.arange(kept)[:, None] + 0.5
        window = np.sqrt(2 / hop) * np.sin(np.pi * pixel / (2 * hop))
        return window * np.cos(np.pi / hop * (pixel + hop / 2) * frequency)

    waves = (basis(0.01) - basis(-0.01)) / 0.02 if slope else basis(0)
    return np.stack(np.split(waves.astype(np.float32), 2, axis=1))


def frequencies(hop: int, kept: int) -> Floats:
    """Each coefficient's distance from zero, in cycles a pixel."""
    along = (np.arange(kept, dtype=np.float32) + 0.5) / (2 * hop)
    return np.hypot(along[:, None], along)


def analyse(plane: Floats, hop: int, kept: int, slope: int | None = None) -> Floats:
    """The `kept` lowest frequencies each way, of a plane whose sides are multiples of `hop`.

    With `slope`, those of the plane's derivative along that axis.
    """
    for axis in range(2):
        first, second = _halves(hop, kept, slope == axis)
        blocks = plane.reshape(-1, hop, plane.shape[1])
        plane = (first @ blocks[:-1] + second @ blocks[1:]).reshape(-1, plane.shape[1]).T
    return plane.reshape(-1, kept, plane.shape[1] // kept, kept).swapaxes(1, 2)


def synthesise(coefficients: Floats, hop: int) -> Floats:
    rows, columns, kept, _ = coefficients.shape
    first, second = _halves(hop, kept)
    plane = coefficients.swapaxes(1, 2).reshape(rows * kept, columns * kept)
    for _ in range(2):
        tiles = plane.T.reshape(-1, kept, plane.shape[0])
        blocks = np.zeros((len(tiles) + 1, hop, plane.shape[0]), np.float32)
        np.matmul(first.T, tiles, out=blocks[:-1])
        blocks[1:] += second.T @ tiles
        plane = blocks.reshape(-1, plane.shape[0])
    return plane


def neighbours_mean(values: Floats) -> Floats:
    """Weights of 1, 2, 1 along the first two axes."""
    for _ in range(2):
        padded = np.concatenate([values[:1], values, values[-1:]])
        values = ((padded[:-2] + padded[2:]) * 0.25 + values * 0.5).swapaxes(0, 1)
    return values
