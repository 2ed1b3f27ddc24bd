"""Every step that a channel can have, with what a sender needs to know to plan for it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from PIL import Image, ImageEnhance

from underpaint.channels import damage, framing, resizing
from underpaint.channels.damage import Random, compress
from underpaint.channels.framing import Shares
from underpaint.channels.resizing import Size, to_side
from underpaint.pictures import read_picture

_Limits = tuple[float, float]
_SIDES = (16, 65500)


@dataclass(frozen=True)
class Operation:
    apply: Callable[[Image.Image, float, Random], Image.Image]
    limits: _Limits | None = None  # None for a step with no value
    spacing: int | None = None  # set where only every whole or every odd number will do
    scale: Callable[[Size, float], float] | None = None  # set for a step that resizes
    keeps: Callable[[Size, float], Shares] | None = None  # set for a step that moves or cuts the frame
    surrounds: bool = False  # it adds to the frame or covers a part, whatever it keeps
    aliases: bool = False  # it resizes without a filter
    recolours: bool = False
    converts: bool = False  # it acts on a colour profile or on transparency

    def reframes(self, size: Size, value: float) -> bool:
        return self.surrounds or (self.keeps is not None and self.keeps(size, value) != (1, 1))


def _codec(name: str) -> Operation:
    return Operation(lambda image, quality, rng: read_picture(compress(name, image, quality)), (1, 100), 1)


def _resizer(
    how: Callable[[Image.Image, float], Image.Image],
    scale: Callable[[Size, float], float] = to_side,
    limits: _Limits = _SIDES,
) -> Operation:
    spacing = 1 if limits is _SIDES else None
    return Operation(
        lambda image, value, rng: how(image, scale(image.size, value)),
        limits,
        spacing,
        scale,
        aliases=how is not resizing.resize,
    )


def _cropper(keeps: Callable[[Size, float], Shares], limits: _Limits | None, place: float = 0.5) -> Operation:
    return Operation(
        lambda image, value, rng: framing.cut(image, keeps(image.size, value), place), limits, keeps=keeps
    )


def _enhancer(kind: Callable[[Image.Image], ImageEnhance._Enhance]) -> Operation:
    return Operation(lambda image, gain, rng: kind(image).enhance(gain), (0, 4), recolours=True)


def _whole(size: Size, value: float) -> Shares:
    return 1, 1


def _turned(size: Size, degrees: float) -> Shares:
    return framing.inside_turned(size, degrees) if degrees % 90 else (1, 1)


OPERATIONS = {
    "none": Operation(lambda image, value, rng: image),
    "jpeg": _codec("jpeg"),
    "webp": _codec("webp"),
    "kilobytes": Operation(damage.jpeg_within, (1, 100_000)),
    "resize": _resizer(resizing.resize, lambda size, scale: scale, (0.01, 4)),
    "rescale": Operation(resizing.rescale, (0.01, 4)),
    "shrink": _resizer(resizing.resize),
    "width": _resizer(resizing.resize, lambda size, width: min(width / size[0], 1)),
    "megapixels": _resizer(
        resizing.resize, lambda size, most: min(math.sqrt(most * 1e6 / math.prod(size)), 1), (0.01, 200)
    ),
    "unfiltered": _resizer(resizing.unfiltered),
    "halving": _resizer(resizing.halving),
    "fallback": _resizer(resizing.jpeg_fallback),
    "png-fallback": _resizer(resizing.png_fallback),
    "noise": Operation(damage.noise, (0, 128)),
    "saltpepper": Operation(damage.salt_and_pepper, (0, 1)),
    "blur": Operation(damage.blur, (0, 50)),
    "gauss": Operation(damage.gauss, (3, 7), 2),
    "median": Operation(damage.median, (3, 15), 2),
    "rotate": Operation(framing.rotate, (-360, 360), keeps=_turned),
    "straighten": Operation(framing.straighten, (-45, 45), keeps=framing.inside_turned),
    "mirror": Operation(
        lambda image, value, rng: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT), keeps=_whole
    ),
    "crop": _cropper(lambda size, share: (share, share), (0.01, 1)),
    "corner": _cropper(lambda size, share: (share, share), (0.01, 1), place=0),
    "trim": _cropper(framing.trimmed, (0, 10_000)),
    "aspect": _cropper(framing.to_aspect, (0.1, 10)),
    "feed": _cropper(framing.to_feed, None),
    "border": Operation(framing.border, (1, 1000), 1, surrounds=True),
    "caption": Operation(framing.caption, keeps=lambda size, value: (0.88, 0.88), surrounds=True),
    "screenshot": Operation(framing.screenshot, scale=framing.on_screen, surrounds=True),
    "photograph": Operation(framing.photograph, (0, 0.1), surrounds=True, recolours=True),
    "brightness": _enhancer(ImageEnhance.Brightness),
    "contrast": _enhancer(ImageEnhance.Contrast),
    "saturation": _enhancer(ImageEnhance.Color),
    "gamma": Operation(damage.gamma, (0.2, 5), recolours=True),
    "hue": Operation(damage.hue, (-360, 360), recolours=True),
    "sepia": Operation(damage.sepia, recolours=True),
    "colours": Operation(damage.colours, (2, 256), 1, recolours=True),
    "srgb": Operation(damage.srgb, converts=True),
    "flatten": Operation(damage.on_grey, (0, 255), 1, converts=True),
}
