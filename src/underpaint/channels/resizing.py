"""The ways in which apps make a picture smaller."""

from collections.abc import Callable

from PIL import Image

from underpaint.channels.damage import Random, compress
from underpaint.errors import BadInputError
from underpaint.pictures import MAX_PIXELS, format_named

Size = tuple[int, int]

_SIGNAL_SIDES = (1024, 768, 512)
_SIGNAL_BYTES = 1 << 20


def scaled_size(size: Size, scale: float) -> Size:
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def to_side(size: Size, side: float) -> float:
    return min(side / max(size), 1)


def resize(image: Image.Image, scale: float, how: Image.Resampling = Image.Resampling.BICUBIC) -> Image.Image:
    size = scaled_size(image.size, scale)
    if size[0] * size[1] > MAX_PIXELS:
        raise BadInputError(f"resize:{scale:g} would pass the limit of {MAX_PIXELS // 1_000_000} megapixels")
    return image.resize(size, how)


def rescale(image: Image.Image, scale: float, rng: Random) -> Image.Image:
    return resize(image, scale, Image.Resampling.BILINEAR).resize(image.size, Image.Resampling.BILINEAR)


def unfiltered(image: Image.Image, scale: float) -> Image.Image:
    """One bilinear step that reads four pixels however far it shrinks, so fine texture aliases."""
    size = scaled_size(image.size, scale)
    if size == image.size:
        return image
    return image.transform(size, Image.Transform.EXTENT, (0, 0, *image.size), Image.Resampling.BILINEAR)


def halving(image: Image.Image, scale: float) -> Image.Image:
    """Android's way: decode at a power of two, then one unfiltered step."""
    factor = 1 << max(int(1 / scale).bit_length() - 1, 0)
    return unfiltered(image.reduce(factor), min(scale * factor, 1))


def _falling_back(image: Image.Image, scale: float, encode: Callable[[Image.Image], bytes]) -> Image.Image:
    for each in (scale, *(min(to_side(image.size, side), scale) for side in _SIGNAL_SIDES)):
        smaller = halving(image, each)
        if len(encode(smaller)) <= _SIGNAL_BYTES:
            break
    return smaller


def jpeg_fallback(image: Image.Image, scale: float) -> Image.Image:
    """Signal's way: smaller still, until the file is under a mebibyte."""
    return _falling_back(image, scale, lambda smaller: compress("jpeg", smaller, 70))


def png_fallback(image: Image.Image, scale: float) -> Image.Image:
    return _falling_back(image, scale, format_named("png").encode)
