"""How strong a picture is at each place, frequency and direction. The beacon hides in that."""

import numpy as np

from underpaint.carriers.tiled import mdct
from underpaint.support.arrays import Floats

HOP = 8
_BLEND = (np.eye(HOP) + 0.5 * np.eye(HOP, k=1) + 0.5 * np.eye(HOP, k=-1)).astype(np.float32)
_BLEND /= _BLEND.sum(axis=1, keepdims=True)
_BLEND_BOTH_WAYS = np.kron(_BLEND, _BLEND).T


def split(plane: Floats) -> Floats:
    """All coefficients but each tile's mean."""
    margins = [(HOP, HOP + -side % HOP) for side in plane.shape]
    coefficients = np.ascontiguousarray(mdct.analyse(np.pad(plane, margins, "symmetric"), HOP, HOP))
    coefficients[..., 0, 0] = 0
    return coefficients


def join(coefficients: Floats, shape: tuple[int, ...]) -> Floats:
    return mdct.synthesise(coefficients, HOP)[HOP : HOP + shape[0], HOP : HOP + shape[1]]


def variance(coefficients: Floats) -> Floats:
    energy = np.square(coefficients)
    own = (energy.reshape(-1, HOP * HOP) @ _BLEND_BOTH_WAYS).reshape(energy.shape)
    return (own + mdct.neighbours_mean(own)) / 2
