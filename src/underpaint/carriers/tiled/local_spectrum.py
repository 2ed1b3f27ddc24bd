"""How strong a picture is at each place, frequency and direction. The beacon hides in that."""

import numpy as np
from PIL import Image

from underpaint.carriers.tiled import mdct
from underpaint.support.arrays import Floats

HOP = 8
_CELLS = 72  # along a power spectrum
_BLEND = (np.eye(HOP) + 0.5 * np.eye(HOP, k=1) + 0.5 * np.eye(HOP, k=-1)).astype(np.float32)
_BLEND /= _BLEND.sum(axis=1, keepdims=True)
_BLEND_BOTH_WAYS = np.kron(_BLEND, _BLEND).T


def quick_length(least: float) -> int:
    """For an FFT."""
    return min(n for odd in (1, 3, 5, 9, 15, 27, 45) for k in range(4, 14) if (n := odd << k) >= least)


def split(plane: Floats) -> Floats:
    """All coefficients, with each tile's mean less its neighbours'."""
    margins = [(HOP, HOP + -side % HOP) for side in plane.shape]
    coefficients = np.ascontiguousarray(mdct.analyse(np.pad(plane, margins, "symmetric"), HOP, HOP))
    coefficients[..., 0, 0] -= mdct.neighbours_mean(coefficients[..., 0, 0])
    return coefficients


def join(coefficients: Floats, shape: tuple[int, ...]) -> Floats:
    return mdct.synthesise(coefficients, HOP)[HOP : HOP + shape[0], HOP : HOP + shape[1]]


def variance(coefficients: Floats) -> Floats:
    energy = np.square(coefficients)
    own = (energy.reshape(-1, HOP * HOP) @ _BLEND_BOTH_WAYS).reshape(energy.shape)
    return (own + mdct.neighbours_mean(own)) / 2


def over_local_mean(power: Floats) -> Floats:
    coarse = mdct.neighbours_mean(
        np.asarray(Image.fromarray(power).reduce(max(max(power.shape) // _CELLS, 10)))
    )
    floor = np.float32(1e-12 + 0.01 * coarse.mean())
    return power / np.asarray(
        Image.fromarray(coarse + floor).resize(power.shape[::-1], Image.Resampling.BILINEAR)
    )
