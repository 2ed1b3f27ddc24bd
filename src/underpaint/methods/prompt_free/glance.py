"""A look at a picture that needs no network, so that only a likely one waits for torch."""

from functools import cache
from importlib import resources

import numpy as np
from PIL import Image

from underpaint.methods.prompt_free import salt
from underpaint.payload.keys import Key
from underpaint.support.arrays import Floats

_CELL = 4  # pixels on a side; a latent has four cells
_OPPONENTS = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]], np.float32)
# From a latent's twelve contrasts to its four values of noise. `scripts/fit_glance.py` prints it.
_FILTER = np.array(
    [
        [0.01, 0.02, -0.0, 0.02, -0.0, -0.0, 0.35, 0.01, -0.03, 0.09, 0.06, -0.01],
        [0.03, -0.01, -0.05, 0.42, 0.01, -0.04, 0.0, 0.04, -0.03, -0.1, -0.01, -0.01],
        [0.09, 0.0, -0.06, -0.07, -0.06, -0.03, 0.19, -0.05, -0.05, -0.21, -0.04, -0.0],
        [-0.34, -0.01, -0.0, 0.06, 0.04, 0.01, -0.03, 0.07, -0.01, -0.2, 0.06, -0.01],
    ]
)
_BRIGHTNESS = np.array([1, 1, 0, -1], np.float32)  # roughly, of a latent's channels
_SAME_SCENE = 0.3  # as a correlation


def _local_mean(planes: Floats, side: int) -> Floats:
    for axis in (-1, -2):
        length, planes = planes.shape[axis], np.moveaxis(planes, axis, 0)
        padded = np.concatenate([planes[: side // 2][::-1], planes, planes[::-1][: side // 2]])
        planes = np.moveaxis(np.mean([padded[i : i + length] for i in range(side)], axis=0), 0, axis)
    return planes


def _contrast(planes: Floats, floor: float = 1) -> Floats:
    detail = planes - _local_mean(planes, 5)
    return detail / np.sqrt(_local_mean(detail * detail, 7) + floor)


def _opponent_planes(picture: Image.Image, size: tuple[int, int], cell: int) -> Floats:
    small = picture.convert("RGB").resize((size[0] // cell, size[1] // cell), Image.Resampling.BOX)
    return np.moveaxis(np.asarray(small, np.float32) @ _OPPONENTS.T, -1, 0)


def contrasts(picture: Image.Image, size: tuple[int, int]) -> Floats:
    """Twelve for each latent of a picture that was made at `size`."""
    planes = _contrast(_opponent_planes(picture, size, _CELL))
    return np.concatenate([planes[:, y::2, x::2] for y in (0, 1) for x in (0, 1)]).reshape(12, -1)


def salt_score(picture: Image.Image, size: tuple[int, int], key: Key) -> float:
    """About 4.3 by chance, and 7 or more for a picture that was painted under this key."""
    return salt.find((_FILTER @ contrasts(picture, size)).ravel(), key)[1]


@cache
def _scenes(side: int) -> np.ndarray:
    """The spectra of the shipped references."""
    from safetensors import safe_open

    path = resources.files("underpaint.neural") / "shipped" / "references.safetensors"
    with safe_open(str(path), "numpy") as file:
        latents = file.get_tensor(f"latents_{side}")
    return np.fft.rfft2(_contrast(np.einsum("c,ncyx->nyx", _BRIGHTNESS, latents), 1e-3))


def shows_shipped_scene(picture: Image.Image, size: tuple[int, int]) -> bool:
    """A version 1 header has no salt, so only its scene gives such a picture away."""
    side = next(side for side in (36, 72, 128) if 8 * side >= max(size))
    outline = _contrast(_opponent_planes(picture, size, 8)[0])
    matches = np.fft.irfft2(_scenes(side) * np.fft.rfft2(outline, (side, side)).conj())
    return bool(matches.max() > _SAME_SCENE * outline.size)
