"""A cover as a place to paint: where a change hides, how visible one is, and how to apply it."""

import numpy as np
from PIL import Image, ImageChops

from underpaint.carriers.spectral.spectrum import Spectrum
from underpaint.pictures import has_alpha, luma, strips, with_colours
from underpaint.support.arrays import Floats

_LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114], np.float32)
_FINENESS = 3  # offsets are enlarged as bytes, in thirds of a grey level
_WHOLE_LEVELS = [round(128 + (offset - 128) / _FINENESS) for offset in range(256)]
_HEADROOM = 6  # grey levels; nearer than this to black or white, a change starts to clip
_LEAST_OPACITY = 0.25
# Variances of fine detail. A change costs 52 times as much in an even area as in rich texture.
_MASKING, _LEAST_DETAIL = 5, 0.8
_EDGE_ALLOWANCE = 30  # generous, so that only a clean edge is ruled out
_PATCH = 16  # view pixels over which a change is judged
_MAX_RMS = 3.2  # grey levels of brightness over the whole picture: 38 dB
_FLAT_TOLERANCE = 1.0  # RMS grey levels that an even area takes unnoticed
_MAX_TOLERANCE = 9


def _neighbourhood(plane: Floats, combine: np.ufunc) -> Floats:
    padded = np.pad(plane, 1, mode="edge")
    rows = combine(combine(padded[:-2], padded[1:-1]), padded[2:])
    return combine(combine(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])


def _smooth(plane: Floats, times: int = 1) -> Floats:
    for _ in range(times):
        plane = _neighbourhood(plane, np.add) / 9
    return plane


def _detail(view: Floats) -> Floats:
    """The variance of fine texture. A lone edge is none: it hides nothing, on it or beside it."""
    padded = np.pad(view, 1, mode="edge")
    down, across = (padded[2:, 1:-1] - padded[:-2, 1:-1]) / 2, (padded[1:-1, 2:] - padded[1:-1, :-2]) / 2
    yy, xx, xy = (_smooth(a * b) for a, b in ((down, down), (across, across), (down, across)))
    along_edges = ((yy + xx) / 2 - np.sqrt(np.square(yy - xx) / 4 + np.square(xy))).clip(0)
    energy = np.minimum(_smooth(np.square(view - _smooth(view, 3))), _EDGE_ALLOWANCE * along_edges)
    return _smooth(_neighbourhood(energy, np.minimum))


def _resized(
    plane: Floats, size: tuple[int, int], how: Image.Resampling = Image.Resampling.BILINEAR
) -> Floats:
    return np.asarray(Image.fromarray(plane.astype(np.float32, copy=False)).resize(size, how))


class Canvas:
    def __init__(self, cover: Image.Image) -> None:
        self.cover = _whiten_unseen(cover)
        self.spectrum = Spectrum(luma(cover))
        detail = _detail(np.asarray(self.spectrum.view, np.float32))
        sample = np.atleast_3d(np.asarray(cover.resize(self.spectrum.view.size, Image.Resampling.NEAREST)))
        colours = sample[..., :3] if cover.mode.startswith("RGB") else sample[..., [0, 0, 0]]
        headroom = _smooth(
            np.minimum(np.minimum(colours, 255 - colours), _HEADROOM) @ _LUMA_WEIGHTS / _HEADROOM
        )
        self._opacity = sample[..., -1] / np.float32(255) if has_alpha(cover) else None
        self.freedom = np.maximum(headroom, 0.2) / np.square(1 + _MASKING / (detail + _LEAST_DETAIL))
        if self._opacity is not None:
            self.freedom *= np.maximum(self._opacity**2, 1e-3)
        self._tolerance = np.minimum(_FLAT_TOLERANCE + 1.8 * np.sqrt(detail), _MAX_TOLERANCE)

    def freedom_on(self, grid: tuple[int, int]) -> Floats:
        """From 0 to 1: the inverse of what a change costs at each place."""
        return _resized(self.freedom, grid)

    def damage(self, change: Floats) -> float:
        """In dB above the limit of what passes for the same picture, overall or in its worst patches."""
        energy = np.square(change)
        exposure = _resized(energy, self.spectrum.view.size, Image.Resampling.BOX) / np.square(
            self._tolerance
        )
        patches = np.asarray(Image.fromarray(exposure).reduce(_PATCH))
        return float(10 * np.log10(max(energy.mean() / _MAX_RMS**2, np.quantile(patches, 0.99), 1e-9)))

    def paint(self, change: Floats) -> Image.Image:
        """The cover with `change` added to each colour alike. A detector would see any tint."""
        if self._opacity is not None:
            change = change / _resized(np.maximum(self._opacity, _LEAST_OPACITY), change.shape[::-1])
        offsets = Image.fromarray((change * _FINENESS + 128.5).clip(0, 255).astype(np.uint8))
        offsets = offsets.resize(self.cover.size, Image.Resampling.BICUBIC)
        mode = self.cover.mode.removesuffix("A")
        painted = Image.new(mode, self.cover.size)
        for box in strips(painted.size):
            shifts = offsets.crop(box).point(_WHOLE_LEVELS).convert(mode)
            painted.paste(ImageChops.add(self.cover.crop(box).convert(mode), shifts, offset=-128), box)
        return with_colours(self.cover, painted)


def _whiten_unseen(cover: Image.Image) -> Image.Image:
    """Then a program that drops transparency shows the same picture as one that flattens it."""
    if not has_alpha(cover):
        return cover
    mode = cover.mode.removesuffix("A")
    seen = cover.getchannel("A").point([0] + [255] * 255)
    return with_colours(
        cover, Image.composite(cover.convert(mode), Image.new(mode, cover.size, "white"), seen)
    )
