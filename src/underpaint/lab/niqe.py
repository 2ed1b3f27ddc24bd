"""Mittal, Soundararajan and Bovik, "Making a 'Completely Blind' Image Quality Analyzer"."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.special import gamma

from underpaint.errors import BadInputError
from underpaint.pictures import luma
from underpaint.support.arrays import Floats

PATCH = 96
LEAST_SIDE = 2 * PATCH  # a covariance needs several patches
_SHARP_SHARE = 0.75
_SHAPES = np.arange(200, 10001) / 1000
_MOMENT_RATIOS = gamma(2 / _SHAPES) ** 2 / (gamma(1 / _SHAPES) * gamma(3 / _SHAPES))  # rising


def _asymmetric_fit(patches: Floats) -> tuple[Floats, Floats, Floats]:
    """The shape and the two scales of a generalised Gaussian, by its moments."""
    squares = np.square(patches)
    left, right = (
        np.sqrt((squares * side).sum((1, 2)) / side.sum((1, 2))) for side in (patches < 0, patches > 0)
    )
    skew = left / right
    ratio = np.abs(patches).mean((1, 2)) ** 2 / squares.mean((1, 2))
    ratio *= (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    shape = _SHAPES[np.searchsorted((_MOMENT_RATIOS[1:] + _MOMENT_RATIOS[:-1]) / 2, ratio)]
    scale = np.sqrt(gamma(1 / shape) / gamma(3 / shape))
    return shape, left * scale, right * scale


def _cut(plane: Floats, side: int) -> Floats:
    return plane.reshape(len(plane) // side, side, -1, side).swapaxes(1, 2).reshape(-1, side, side)


def _at_scale(plane: Floats, side: int) -> tuple[list[Floats], Floats]:
    mean, energy = (gaussian_filter(x, 7 / 6, mode="nearest", radius=3) for x in (plane, plane**2))
    contrast = np.sqrt(np.abs(energy - mean**2))
    patches = _cut((plane - mean) / (contrast + 1), side)
    shape, left, right = _asymmetric_fit(patches)
    columns = [shape, (left + right) / 2]
    for shift in (0, 1), (1, 0), (1, 1), (1, -1):
        shape, left, right = _asymmetric_fit(patches * np.roll(patches, shift, (1, 2)))
        columns += [shape, (right - left) * gamma(2 / shape) / gamma(1 / shape), left, right]
    return columns, _cut(contrast, side).mean((1, 2))


def patch_features(image: Image.Image) -> tuple[Floats, Floats]:
    """36 numbers for each patch that is not flat, and its sharpness."""
    if min(image.size) < LEAST_SIDE:
        raise BadInputError(f"NIQE needs a picture of at least {LEAST_SIDE}x{LEAST_SIDE} pixels")
    width, height = (side // PATCH * PATCH for side in image.size)
    plane = np.asarray(luma(image), np.float32)[:height, :width]
    # Mirrored first, as MATLAB's imresize does; Pillow would cut its kernel short at the edge.
    padded = Image.fromarray(np.pad(plane, 4, "symmetric"))
    half = padded.resize((width // 2, height // 2), Image.Resampling.BICUBIC, (4, 4, width + 4, height + 4))
    with np.errstate(divide="ignore", invalid="ignore"):
        fine, sharpness = _at_scale(plane.astype(np.float64), PATCH)
        coarse, _ = _at_scale(np.asarray(half, np.float64), PATCH // 2)
    rows = np.stack(fine + coarse, axis=1)
    usable = np.isfinite(rows).all(axis=1)
    return rows[usable], sharpness[usable]


@dataclass(frozen=True)
class Niqe:
    """Scores compare only under one model, so a model always says what it was fitted on."""

    mean: Floats
    covariance: Floats
    fitted_on: str

    @classmethod
    def fit(cls, photos: Iterable[Image.Image], fitted_on: str) -> "Niqe":
        sharp = [
            row
            for rows, sharpness in map(patch_features, photos)
            for row in rows[sharpness > _SHARP_SHARE * sharpness.max(initial=0)]
        ]
        if len(sharp) < 2:
            raise BadInputError("NIQE's model needs photos with detail in them")
        return cls(np.mean(sharp, axis=0), np.cov(sharp, rowvar=False), fitted_on)

    def __call__(self, image: Image.Image) -> float | None:
        """Lower is more natural. None for a flat picture."""
        rows, _ = patch_features(image)
        if len(rows) < 2:
            return None
        shift = rows.mean(axis=0) - self.mean
        pooled = (self.covariance + np.cov(rows, rowvar=False)) / 2
        return float(np.sqrt(max(shift @ np.linalg.pinv(pooled, 1e-12) @ shift, 0)))
