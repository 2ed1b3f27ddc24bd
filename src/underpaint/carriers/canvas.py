"""A cover as a place to paint: where a change hides, how visible one is, and how to apply it."""

from functools import cached_property

import numpy as np
from PIL import Image, ImageChops

from underpaint.pictures import has_alpha, luma, strips, to_srgb, with_colours
from underpaint.support.arrays import Floats

LUMA_WEIGHTS = np.array([0.299, 0.587, 0.114], np.float32)
VIEW_SIDE = 1080
_LEAST_VIEW_SIDE = 320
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


def view_scale(size: tuple[int, int]) -> float:
    return min(VIEW_SIDE / max(size), 1)


def to_view(image: Image.Image) -> Image.Image:
    """The picture at about the size at which a screen shows it."""
    scale = view_scale(image.size)
    width, height = (max(round(side * scale), min(side, _LEAST_VIEW_SIDE)) for side in image.size)
    return image.resize((width, height), Image.Resampling.LANCZOS)


def _neighbourhood(plane: Floats, combine: np.ufunc) -> Floats:
    padded = np.pad(plane, 1, mode="edge")
    rows = combine(combine(padded[:-2], padded[1:-1]), padded[2:])
    return combine(combine(rows[:, :-2], rows[:, 1:-1]), rows[:, 2:])


def _smooth(plane: Floats, times: int = 1) -> Floats:
    for _ in range(times):
        plane = _neighbourhood(plane, np.add) / 9
    return plane


def detail_of(view: Floats) -> Floats:
    """The variance of fine texture. A lone edge is none: it hides nothing, on it or beside it."""
    padded = np.pad(view, 1, mode="edge")
    down, across = (padded[2:, 1:-1] - padded[:-2, 1:-1]) / 2, (padded[1:-1, 2:] - padded[1:-1, :-2]) / 2
    yy, xx, xy = (_smooth(a * b) for a, b in ((down, down), (across, across), (down, across)))
    along_edges = ((yy + xx) / 2 - np.sqrt(np.square(yy - xx) / 4 + np.square(xy))).clip(0)
    energy = np.minimum(_smooth(np.square(view - _smooth(view, 3))), _EDGE_ALLOWANCE * along_edges)
    return _smooth(_neighbourhood(energy, np.minimum))


def tolerance(
    detail: Floats, flat: float = _FLAT_TOLERANCE, masking: float = 1.8, grain: float = 1e-6
) -> Floats:
    """The RMS change that goes unnoticed, where `flat` does in an even area.

    Texture fainter than `grain` counts for less: a sensor's noise hides no coarse pattern.
    """
    return np.minimum(flat + masking * detail / (np.sqrt(detail) + grain), _MAX_TOLERANCE)


def _resized(
    plane: Floats, size: tuple[int, int], how: Image.Resampling = Image.Resampling.BILINEAR
) -> Floats:
    return np.asarray(Image.fromarray(plane.astype(np.float32, copy=False)).resize(size, how))


class Canvas:
    """Its planes have the size of `view`."""

    def __init__(self, cover: Image.Image) -> None:
        self.cover, self.grey = _whiten_unseen(cover), luma(cover)
        self.view = to_view(self.grey)
        self.sample = cover.resize(self.view.size, Image.Resampling.NEAREST)
        self.detail = detail_of(np.asarray(self.view, np.float32))
        samples = np.atleast_3d(np.asarray(self.sample))
        self._colours = samples[..., :3] if cover.mode.startswith("RGB") else samples[..., [0, 0, 0]]
        self._opacity = samples[..., -1] / np.float32(255) if has_alpha(cover) else None

    def _headroom(self, levels: int) -> Floats:
        return np.minimum(np.minimum(self._colours, 255 - self._colours), levels) @ LUMA_WEIGHTS / levels

    @cached_property
    def freedom(self) -> Floats:
        headroom = np.maximum(_smooth(self._headroom(_HEADROOM)), 0.2)
        freedom = headroom / np.square(1 + _MASKING / (self.detail + _LEAST_DETAIL))
        return freedom if self._opacity is None else freedom * np.maximum(self._opacity**2, 1e-3)

    @cached_property
    def response(self) -> Floats:
        """The share of a faint change that gets through black, white and transparency."""
        response = 0.45 + 0.55 * self._headroom(2)
        return response if self._opacity is None else response * np.minimum(self._opacity / _LEAST_OPACITY, 1)

    @cached_property
    def in_srgb(self) -> Image.Image | None:
        """The brightness of `sample` once an app has applied its colour profile, if that changes it."""
        if "icc_profile" not in self.sample.info:
            return None
        converted = luma(to_srgb(self.sample))
        return converted if any(ImageChops.difference(converted, luma(self.sample)).histogram()[2:]) else None

    def clipped(self, change: Floats) -> Floats:
        """What would be left of a change to the view, once each colour is held between black and white."""
        down = self._colours.astype(np.float32).transpose(2, 0, 1)
        return np.tensordot(LUMA_WEIGHTS, np.minimum(np.maximum(change, -down), 255 - down), 1)

    def freedom_on(self, grid: tuple[int, int]) -> Floats:
        """From 0 to 1: the inverse of what a change costs at each place."""
        return _resized(self.freedom, grid)

    def damage(self, change: Floats) -> float:
        """In dB above the limit of what passes for the same picture, overall or in its worst patches."""
        energy = np.square(change)
        exposure = _resized(energy, self.view.size, Image.Resampling.BOX) / np.square(tolerance(self.detail))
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
