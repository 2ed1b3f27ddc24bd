"""What a cover offers in each tile."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from underpaint.carriers.canvas import Canvas, tolerance, view_scale
from underpaint.carriers.tiled import geometry
from underpaint.carriers.tiled.geometry import Source, Tiling
from underpaint.carriers.tiled.layout import LAYER, layer_means
from underpaint.pictures import has_alpha, luma
from underpaint.support.arrays import Floats

CLIPPING_NOISE = 55  # the variance that each JPEG on the way would add if no change got through
_GRAIN = 1.2  # RMS grey levels
_LEAST_RESPONSE = 0.05


@dataclass(frozen=True)
class Limits:
    flat: float  # RMS grey levels in an even area
    masking: float  # more of them for each RMS grey level of fine texture
    overall: float  # RMS grey levels over the whole picture

    def exposure(self, detail: Floats, tiling: Tiling) -> Floats:
        """The share of each tile's limit that one squared grey level takes."""
        return tiling.means(tolerance(detail, self.flat, self.masking, _GRAIN) ** -2)


class Survey:
    def __init__(self, canvas: Canvas, placing: Floats) -> None:
        """`placing` maps the sheet to the cover, shrunk to the scale of the sheet."""
        self._canvas, view, scale = canvas, canvas.view.size, view_scale(canvas.cover.size)
        self.size = max(round(canvas.cover.width * scale), 1), max(round(canvas.cover.height * scale), 1)
        self.tiling = Tiling.of(geometry.resizing(self.size, view) @ placing, (0, 0, *view))
        self.centres = geometry.mapped(placing, self.tiling.centres())
        self._exposures: dict[Limits, Floats] = {}
        self.values = self.analyse(canvas.view)
        self.host = layer_means(np.square(self.values))
        self.response = np.maximum(self.tiling.means(canvas.response), _LEAST_RESPONSE)

    def analyse(self, plane: Image.Image) -> Floats:
        return self.tiling.analyse(self.tiling.pull(Source.of(plane, (0, 0, *plane.size), 1)))

    def exposure(self, limits: Limits) -> Floats:
        if limits not in self._exposures:
            self._exposures[limits] = limits.exposure(self._canvas.detail, self.tiling)
        return self._exposures[limits]

    @cached_property
    def own_noise(self) -> Floats:
        """For each layer: from clipping, another ground under transparency, and a conversion to sRGB."""
        sample, noise = (
            self._canvas.sample,
            np.zeros_like(self.host) + CLIPPING_NOISE * (1 - self.response[:, None]),
        )
        if has_alpha(sample):
            alpha = self._canvas.cover.getchannel("A").resize(sample.size, Image.Resampling.LANCZOS)
            noise += layer_means(np.square(self.analyse(alpha)))
        if self._canvas.in_srgb:
            before, after = self.analyse(luma(sample)), self.analyse(self._canvas.in_srgb)
            # The receiver follows a change of gain, and a good part of the rest.
            gain = layer_means(before * after) / (layer_means(np.square(before)) + 1e-3)
            noise += layer_means(np.square(after - gain[:, LAYER] * before)) / 2
        return noise
