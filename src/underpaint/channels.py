"""What happens to a picture on its way: `resize:0.5+jpeg:80`, or a service's name."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from underpaint.errors import BadInputError
from underpaint.pictures import MAX_PIXELS, FileFormat, flatten, format_named, has_alpha, read_picture, strips
from underpaint.support.arrays import Bytes

Random = np.random.Generator
_MAX_STEPS = 16
_GAUSS_SIGMAS = {3: 0.71, 5: 1.0, 7: 1.37}

SERVICES = {
    "signal": "shrink:1600+jpeg:70",
    "telegram": "shrink:1280+jpeg:87",
    "mastodon": "megapixels:8.3+jpeg:90",
    "whatsapp": "shrink:1280+jpeg:70",
    "instagram": "shrink:1080+jpeg:65",
    "facebook": "shrink:2048+jpeg:71",
}
# Each stands for a whole level of protection, and is a typical case of it.
LEVELS = {
    "edits": "shrink:1080+jpeg:70+rotate:2+crop:0.87+jpeg:80",
    "forwarding": "shrink:1280+jpeg:70+shrink:1080+jpeg:65",
}


def _compress(codec: str, image: Image.Image, quality: float) -> bytes:
    if codec == "jpeg":
        return format_named(codec).encode(flatten(image), quality=int(quality), subsampling="4:2:0")
    return format_named(codec).encode(image, lossless=False, exact=False, quality=quality, method=4)


def _scaled_size(size: tuple[int, int], scale: float) -> tuple[int, int]:
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def _resize(
    image: Image.Image, scale: float, rng: Random, how: Image.Resampling = Image.Resampling.BICUBIC
) -> Image.Image:
    size = _scaled_size(image.size, scale)
    if size[0] * size[1] > MAX_PIXELS:
        raise BadInputError(f"resize:{scale:g} would pass the limit of {MAX_PIXELS // 1_000_000} megapixels")
    return image.resize(size, how)


def _rescale(image: Image.Image, scale: float, rng: Random) -> Image.Image:
    return _resize(image, scale, rng, Image.Resampling.BILINEAR).resize(image.size, Image.Resampling.BILINEAR)


def _on_colours(image: Image.Image, change: Callable[[Bytes], Bytes]) -> Image.Image:
    """Apply `change` to height x width x colour samples, and leave transparency alone."""
    result, colours = image.copy(), 3 if image.mode.startswith("RGB") else 1
    for box in strips(image.size):
        pixels = np.array(image.crop(box))
        samples = np.atleast_3d(pixels)[..., :colours]
        samples[:] = change(samples)
        result.paste(Image.fromarray(pixels), box)
    return result


def _noise(image: Image.Image, sigma: float, rng: Random) -> Image.Image:
    return _on_colours(
        image, lambda x: np.rint(x + sigma * rng.standard_normal(x.shape, np.float32)).clip(0, 255)
    )


def _salt_and_pepper(image: Image.Image, share: float, rng: Random) -> Image.Image:
    def spoil(samples: Bytes) -> Bytes:
        draw = rng.random((*samples.shape[:2], 1), np.float32)
        return np.where(draw < share, (draw < share / 2) * np.uint8(255), samples)

    return _on_colours(image, spoil)


def _blur(image: Image.Image, sigma: float, rng: Random) -> Image.Image:
    # Premultiplied, or the colours under transparent pixels would bleed into view.
    weighted = image.convert(image.mode[:-1] + "a") if has_alpha(image) else image
    return weighted.filter(ImageFilter.GaussianBlur(sigma)).convert(image.mode)


def _gauss(image: Image.Image, size: float, rng: Random) -> Image.Image:
    """The short kernels of Yang et al.'s RIS-MoE."""
    from scipy.ndimage import gaussian_filter

    def blurred(band: Image.Image) -> Image.Image:
        exact = gaussian_filter(
            np.asarray(band), _GAUSS_SIGMAS[int(size)], output=np.float32, radius=int(size) // 2
        )
        return Image.fromarray(np.rint(exact).astype(np.uint8))

    return Image.merge(image.mode, [blurred(band) for band in image.split()])


def _median(image: Image.Image, size: float, rng: Random) -> Image.Image:
    return image.filter(ImageFilter.MedianFilter(int(size)))


def _rotate(image: Image.Image, degrees: float, rng: Random) -> Image.Image:
    return image.rotate(degrees, Image.Resampling.BICUBIC, expand=degrees % 90 == 0)


def _crop(image: Image.Image, share: float, rng: Random) -> Image.Image:
    width, height = _scaled_size(image.size, share)
    left, top = (image.width - width) // 2, (image.height - height) // 2
    return image.crop((left, top, left + width, top + height))


@dataclass(frozen=True)
class _Operation:
    apply: Callable[[Image.Image, float, Random], Image.Image]
    limits: tuple[float, float] | None = None  # None for a step with no value
    spacing: int | None = None  # set where only every whole or every odd number will do


_OPERATIONS = {
    "none": _Operation(lambda image, value, rng: image),
    "jpeg": _Operation(
        lambda image, quality, rng: read_picture(_compress("jpeg", image, quality)), (1, 100), 1
    ),
    "webp": _Operation(
        lambda image, quality, rng: read_picture(_compress("webp", image, quality)), (1, 100), 1
    ),
    "resize": _Operation(_resize, (0.01, 4)),
    "rescale": _Operation(_rescale, (0.01, 4)),
    "shrink": _Operation(_resize, (16, 65500), 1),
    "megapixels": _Operation(_resize, (0.01, 200)),
    "noise": _Operation(_noise, (0, 128)),
    "saltpepper": _Operation(_salt_and_pepper, (0, 1)),
    "blur": _Operation(_blur, (0, 50)),
    "gauss": _Operation(_gauss, (3, 7), 2),
    "median": _Operation(_median, (3, 15), 2),
    "rotate": _Operation(_rotate, (-360, 360)),
    "mirror": _Operation(lambda image, value, rng: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)),
    "crop": _Operation(_crop, (0.01, 1)),
    "brightness": _Operation(lambda image, gain, rng: ImageEnhance.Brightness(image).enhance(gain), (0, 4)),
    "contrast": _Operation(lambda image, gain, rng: ImageEnhance.Contrast(image).enhance(gain), (0, 4)),
}


@dataclass(frozen=True)
class Step:
    name: str
    value: float = 0

    @classmethod
    def parse(cls, text: str) -> "Step":
        name, colon, written = text.partition(":")
        if name not in _OPERATIONS:
            raise BadInputError(
                f"unknown channel {name!r}; choose from {', '.join([*_OPERATIONS, *SERVICES])}"
            )
        operation = _OPERATIONS[name]
        if operation.limits is None:
            if colon:
                raise BadInputError(f"the channel {name} takes no value")
            return cls(name)
        low, high = operation.limits
        try:
            value = float(written)
        except ValueError:
            value = math.nan
        if not low <= value <= high or (operation.spacing and (value - low) % operation.spacing):
            kind = {None: "a number", 1: "a whole number", 2: "an odd number"}[operation.spacing]
            raise BadInputError(
                f"{name} takes {kind} from {low:g} to {high:g}, as in {name}:{high:g}, not {text!r}"
            )
        return cls(name, value)

    def scale(self, size: tuple[int, int]) -> float | None:
        """The factor by which this step resizes a picture of `size`, if it is that kind of step."""
        if self.name == "shrink":
            return min(self.value / max(size), 1)
        if self.name == "megapixels":
            return min(math.sqrt(self.value * 1e6 / (size[0] * size[1])), 1)
        return self.value if self.name == "resize" else None


@dataclass(frozen=True)
class Channel:
    name: str
    steps: tuple[Step, ...]

    @classmethod
    def parse(cls, text: str) -> "Channel":
        parts = [part.strip() for part in text.lower().split("+")]
        if len(parts) > _MAX_STEPS:
            raise BadInputError(f"a channel has at most {_MAX_STEPS} steps")
        steps = (
            Step.parse(step) for part in parts for step in (SERVICES | LEVELS).get(part, part).split("+")
        )
        return cls("+".join(parts), tuple(steps))

    def apply(self, image: Image.Image, rng: Random) -> Image.Image:
        for step in self.steps:
            image = _OPERATIONS[step.name].apply(image, step.scale(image.size) or step.value, rng)
        return image

    def to_file(self, image: Image.Image, file_format: FileFormat, rng: Random) -> bytes:
        """A channel that ends in the file's own codec gives that very file, not a second compression."""
        *earlier, last = self.steps
        if last.name in file_format.suffixes:
            return _compress(last.name, Channel(self.name, tuple(earlier)).apply(image, rng), last.value)
        return file_format.encode(self.apply(image, rng))

    def relative_to(self, size: tuple[int, int]) -> tuple["Channel", float]:
        """A channel that treats any part of a picture of `size` as this one would, and its least scale."""
        steps, scale, least = [], 1.0, 1.0
        for step in self.steps:
            factor = step.scale(_scaled_size(size, scale))
            steps.append(Step("resize", factor) if factor else step)
            scale *= factor or 1
            least = min(least, scale)
        return Channel(self.name, tuple(steps)), least
