"""Compression, noise, blur and changes of colour."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from underpaint.pictures import (
    as_seen,
    flatten,
    format_named,
    has_alpha,
    luma,
    read_picture,
    strips,
    to_srgb,
    with_colours,
)
from underpaint.support.arrays import Bytes

Random = np.random.Generator
_GAUSS_SIGMAS = {3: 0.71, 5: 1.0, 7: 1.37}
_LEAST_QUALITY = 30


def compress(codec: str, image: Image.Image, quality: float) -> bytes:
    if codec == "jpeg":
        return format_named(codec).encode(flatten(image), quality=int(quality), subsampling="4:2:0")
    return format_named(codec).encode(image, lossless=False, exact=False, quality=quality, method=4)


def jpeg_within(image: Image.Image, kilobytes: float, rng: Random) -> Image.Image:
    for quality in range(90, _LEAST_QUALITY - 1, -10):
        if len(data := compress("jpeg", image, quality)) <= 1000 * kilobytes:
            break
    return read_picture(data)


def _on_colours(image: Image.Image, change: Callable[[Bytes], Bytes]) -> Image.Image:
    """Apply `change` to height x width x colour samples, and leave transparency alone."""
    result, colours = image.copy(), 3 if image.mode.startswith("RGB") else 1
    for box in strips(image.size):
        pixels = np.array(image.crop(box))
        samples = np.atleast_3d(pixels)[..., :colours]
        samples[:] = change(samples)
        result.paste(Image.fromarray(pixels), box)
    return result


def noise(image: Image.Image, sigma: float, rng: Random) -> Image.Image:
    return _on_colours(
        image, lambda x: np.rint(x + sigma * rng.standard_normal(x.shape, np.float32)).clip(0, 255)
    )


def salt_and_pepper(image: Image.Image, share: float, rng: Random) -> Image.Image:
    def spoil(samples: Bytes) -> Bytes:
        draw = rng.random((*samples.shape[:2], 1), np.float32)
        return np.where(draw < share, (draw < share / 2) * np.uint8(255), samples)

    return _on_colours(image, spoil)


def blur(image: Image.Image, sigma: float, rng: Random) -> Image.Image:
    # Premultiplied, or the colours under transparent pixels would bleed into view.
    weighted = image.convert(image.mode[:-1] + "a") if has_alpha(image) else image
    return weighted.filter(ImageFilter.GaussianBlur(sigma)).convert(image.mode)


def gauss(image: Image.Image, size: float, rng: Random) -> Image.Image:
    """The short kernels of Yang et al.'s RIS-MoE."""
    from scipy.ndimage import gaussian_filter

    def blurred(band: Image.Image) -> Image.Image:
        exact = gaussian_filter(
            np.asarray(band), _GAUSS_SIGMAS[int(size)], output=np.float32, radius=int(size) // 2
        )
        return Image.fromarray(np.rint(exact).astype(np.uint8))

    return Image.merge(image.mode, [blurred(band) for band in image.split()])


def median(image: Image.Image, size: float, rng: Random) -> Image.Image:
    return image.filter(ImageFilter.MedianFilter(int(size)))


def gamma(image: Image.Image, value: float, rng: Random) -> Image.Image:
    """Above 1 brightens, as in ImageMagick."""
    curve = np.rint(255 * np.linspace(0, 1, 256) ** (1 / value)).astype(np.uint8)
    return _on_colours(image, curve.__getitem__)


def hue(image: Image.Image, degrees: float, rng: Random) -> Image.Image:
    if not image.mode.startswith("RGB"):
        return image
    hues, *others = image.convert("RGB").convert("HSV").split()
    turned = hues.point([round(level + degrees * 255 / 360) % 255 for level in range(256)])
    return with_colours(image, Image.merge("HSV", [turned, *others]).convert("RGB"))


def sepia(image: Image.Image, value: float, rng: Random) -> Image.Image:
    return ImageOps.colorize(luma(image), (24, 12, 0), (255, 250, 228), (168, 128, 78))


def colours(image: Image.Image, count: float, rng: Random) -> Image.Image:
    opaque = as_seen(image)
    return opaque.quantize(palette=opaque.quantize(int(count))).convert("RGB")


def srgb(image: Image.Image, value: float, rng: Random) -> Image.Image:
    return to_srgb(image) if "icc_profile" in image.info else image


def on_grey(image: Image.Image, level: float, rng: Random) -> Image.Image:
    if not has_alpha(image):
        return image
    ground = Image.new("L", image.size, int(level)).convert(image.mode[:-1])
    ground.paste(image, mask=image)
    ground.info = dict(image.info)
    return ground
