"""A channel as the planner sees it: noise at each frequency, and the parts of the picture that are left."""

import math
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from underpaint.carriers.canvas import view_scale
from underpaint.channels import Channel
from underpaint.channels.resizing import Size, scaled_size
from underpaint.support.arrays import Floats, Mask

_FREQUENCIES = np.arange(33) / 64
_JPEG_STEPS = (21, 13.5, 13, 16, 25, 44, 60, 80, 100)  # at quality 50, from zero to half a cycle a pixel
_OWN_NOISE = 1.2  # of saving, and of the warps on both sides
# The share of the photo's own coefficients that an imperfect pose or tone curve turns into noise.
_LEAK, _RECOLOURED_LEAK = 0.03, 0.07
_ALIASING = 0.028
_RECOLOURED_NOISE = 5
_HOPELESS = 1e6
_SPOILED_EDGE = 10  # pixels inside a new edge, within which a tile's centre is of no use


@dataclass(frozen=True)
class Hazard:
    noise: tuple[float, ...]  # variance, at each of `_FREQUENCIES` on the sheet
    leak: float
    aliasing: float  # the share of the finest texture's energy that lands on every carrier
    window: tuple[float, float]  # the shares of the width and the height that are left
    caution: float = 1  # multiplies the noise and the leak
    cut: float = 1  # multiplies the sides of a crop
    saving: float = 0  # the variance that a coarse output format adds

    @classmethod
    def of(cls, channel: Channel, size: Size) -> "Hazard":
        scale, window, leak, aliasing = 1 / view_scale(size), np.ones(2), _LEAK, 0.0
        noise, gain = np.full(len(_FREQUENCIES), _OWN_NOISE), np.ones(len(_FREQUENCIES))
        for step in channel.steps:
            operation = step.operation
            if operation.keeps:
                shares = operation.keeps(size, step.value)
                size = max(round(size[0] * shares[0]), 1), max(round(size[1] * shares[1]), 1)
                window *= shares
            if operation.scale and (factor := operation.scale(size, step.value)) != 1:
                size, scale = scaled_size(size, factor), scale * factor
                aliasing += _ALIASING * (operation.aliases and scale < 1)
                gain *= np.exp(-((_FREQUENCIES / scale / 0.45) ** 4))
            if operation.recolours:
                leak, noise = _RECOLOURED_LEAK, noise + _RECOLOURED_NOISE
            frequencies = _FREQUENCIES / scale
            gain *= np.exp(-2 * (np.pi * _blur(step.name, step.value) * frequencies) ** 2)
            noise += _added_noise(step.name, step.value, frequencies) / np.square(scale * gain.clip(1e-4))
        noise = np.minimum(noise + _OWN_NOISE * (gain.clip(1e-4) ** -2 - 1) / 4, _HOPELESS)
        return cls(tuple(noise), leak, aliasing, (window[0], window[1]))

    def worse(self, caution: float, cut: float) -> "Hazard":
        return replace(self, caution=caution, cut=cut if max(self.window) < 1 else 1)

    @property
    def expected(self) -> "Hazard":
        return self.worse(1, 1)

    def noise_at(self, frequencies: Floats) -> Floats:
        noise = np.exp(np.interp(frequencies, _FREQUENCIES, np.log(self.noise)))
        return (self.caution * noise + self.saving).astype(np.float32)

    def windows(self, points: Floats, size: Size) -> Mask:
        """Windows x points. A cut on all sides can fall anywhere, and a change of shape keeps the middle."""
        sides = np.multiply(self.window, size) * self.cut
        spare = size - sides
        places = product((0, 0.5, 1), repeat=2) if spare.all() else [(0.5, 0.5)]
        reach = np.where(spare > 0, sides / 2 - _SPOILED_EDGE, np.inf)
        return np.array([(np.abs(points - spare * at - sides / 2) < reach).all(axis=1) for at in places])


def _blur(name: str, value: float) -> float:
    """The Gaussian's sigma that does about as much."""
    if name == "rescale":
        return 0.6 / value
    return {"blur": value, "gauss": value / 5, "median": value / 3.5, "photograph": 1}.get(name, 0)


def _added_noise(name: str, value: float, frequencies: Floats) -> Floats | float:
    if name in ("jpeg", "kilobytes"):
        quality = value if name == "jpeg" else 70
        steps = np.interp(frequencies, np.linspace(0, 0.5, len(_JPEG_STEPS)), _JPEG_STEPS)
        return np.square(steps * (2 - quality / 50 if quality > 50 else 50 / quality)) / 12
    luma_share = math.fsum(weight**2 for weight in (0.299, 0.587, 0.114))
    variances = {
        "webp": (2 + 0.8 * (100 - value)) ** 2 / 12,
        "noise": luma_share * value**2,
        "saltpepper": 18_000 * value,
        "median": 3 * value,
    }
    return variances.get(name, 0)
