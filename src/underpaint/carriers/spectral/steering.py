"""The least visible change that moves the carriers where they have to go.

The carriers are a fraction of their band, so many changes move them alike. Weighted least squares
picks the one that lies in texture. Its ridge term is Costa's distortion compensation: it leaves part
of each move undone, and leaves most where the picture has no texture to offer.
"""

import numpy as np

from underpaint.carriers.spectral.spectrum import Shape, analyse, synthesise
from underpaint.support.arrays import Floats, Integers

_MAX_ITERATIONS = 24
_TOLERANCE = 0.04  # well below the quarter of each move that is left undone anyway
_FREEDOM_BINS = 64


class Reach:
    """How free a picture is on average, once a share of its band is spoken for."""

    def __init__(self, freedom: Floats) -> None:
        levels = np.quantile(freedom[::3, ::3], (np.arange(_FREEDOM_BINS) + 0.5) / _FREEDOM_BINS)
        pressure = np.logspace(-3, 9, 200)
        self._load = np.mean(1 - 1 / (1 + pressure[:, None] * levels), axis=1)
        # The S-transform of a diagonal matrix seen through a random projection (Tulino and Verdú).
        self._freedom = self._load / (pressure * (1 - self._load))

    def freedom_at(self, load: float) -> float:
        return float(np.interp(load, self._load, self._freedom))


def steer(
    freedom: Floats, shape: Shape, places: tuple[Integers, Integers], moves: Floats, ridge: float
) -> Floats:
    """Conjugate gradients on `(A F A' + ridge) x = moves`; the change is `F A' x`."""
    corner = np.zeros(shape, np.float32)
    change = np.zeros_like(freedom)
    residual, direction = moves.copy(), moves.copy()
    for _ in range(_MAX_ITERATIONS):
        corner[places] = direction
        stroke = freedom * synthesise(corner, freedom.shape)
        response = analyse(stroke, shape)[places] + ridge * direction
        energy = residual @ residual
        length = energy / (direction @ response)
        change += np.float32(length) * stroke
        residual -= length * response
        if residual @ residual < _TOLERANCE**2 * (moves @ moves):
            break
        direction = residual + residual @ residual / energy * direction
    return change
