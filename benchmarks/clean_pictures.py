"""Clean files as people make them: edited photos and drawings, in every format."""

import io
from functools import partial

import numpy as np
from jpeg_covers import drawing, part_of, pick, saved
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from underpaint.pictures import as_seen, format_named, read_picture


def _cut_out(image, rng):
    mask = Image.radial_gradient("L").resize(image.size).point(lambda level: 600 - 4 * level)
    return Image.merge("RGBA", [*image.split(), mask])


def _enhanced(kind, low, high, image, rng):
    return kind(image).enhance(rng.uniform(low, high))


def _gamma(image, rng):
    power = rng.uniform(0.5, 2)
    return image.point(lambda level: round(255 * (level / 255) ** power))


EDITS = {
    "as it is": lambda image, rng: image,
    "darkened": partial(_enhanced, ImageEnhance.Brightness, 0.4, 0.95),
    "darkened to 0.8": partial(_enhanced, ImageEnhance.Brightness, 0.8, 0.8),
    "brightened": partial(_enhanced, ImageEnhance.Brightness, 1.05, 2),
    "contrast": partial(_enhanced, ImageEnhance.Contrast, 0.5, 1.6),
    "saturation": partial(_enhanced, ImageEnhance.Color, 0.1, 2),
    "gamma": _gamma,
    "auto contrast": lambda image, rng: ImageOps.autocontrast(image, 1),
    "equalised": lambda image, rng: ImageOps.equalize(image),
    "posterised": lambda image, rng: ImageOps.posterize(image, int(rng.integers(2, 8))),
    "sharpened": lambda image, rng: image.filter(ImageFilter.UnsharpMask()),
    "blurred": lambda image, rng: image.filter(ImageFilter.GaussianBlur(rng.uniform(0.5, 8))),
    "grey": lambda image, rng: image.convert("L").convert(pick(["L", "RGB"], rng)),
    "sepia": lambda image, rng: ImageOps.colorize(image.convert("L"), "#210", "#fec"),
    "turned": lambda image, rng: image.rotate(
        rng.uniform(-9, 9), Image.Resampling.BICUBIC, fillcolor="white"
    ),
    "framed": lambda image, rng: ImageOps.expand(image, 20, tuple(rng.integers(256, size=3).tolist())),
    "captioned": lambda image, rng: drawing(image.size, rng, image),
    "once a JPEG": lambda image, rng: read_picture(saved(image, rng)),
    "fewer colours": lambda image, rng: image.quantize(pick([16, 64, 256], rng), pick([0, 2], rng)),
    "dithered": lambda image, rng: image.quantize(palette=image.quantize(pick([32, 256], rng))),
    "cut out": _cut_out,
    "thumbnail": lambda image, rng: ImageOps.contain(image, (int(rng.integers(40, 160)),) * 2),
}


def gradient(size, rng):
    across, down = np.meshgrid(*(np.linspace(0, 1, side) for side in size))
    ramp = pick([across, down, (across + down) / 2, np.hypot(across - 0.5, down - 0.5)], rng)[..., None]
    start, end = pick([rng.integers(256, size=(2, 3)), (np.zeros(3), np.full(3, 255))], rng)
    dither = rng.uniform(0, pick([0, 0, 1], rng), ramp.shape)
    return Image.fromarray(np.uint8(start + (end - start) * ramp + dither))


DRAWN = {
    "drawing": drawing,
    "smooth drawing": lambda size, rng: drawing(size, rng).resize((size[0] * 2 // 3, size[1] * 2 // 3)),
    "gradient": gradient,
    "slide": lambda size, rng: drawing(size, rng, gradient(size, rng)),
}
FORMATS = [*["png"] * 10, *["jpg"] * 9, "bmp", "tiff", "gif", "gif", "webp", "lossy webp", "avif", "heic"]


def _file(image, kind, rng):
    if kind == "jpg":
        return saved(image.convert("RGB"), rng)
    if kind == "heic":
        return format_named(kind).encode(image.convert("RGB").reduce(3))
    options = {"webp": {"lossless": True, "method": 0}, "avif": {"speed": 10}, "png": {"compress_level": 1}}
    image.save(stream := io.BytesIO(), kind.removeprefix("lossy "), **options.get(kind, {}))
    return stream.getvalue()


def clean_files(paths, count, rng, formats=FORMATS):
    """Pairs of a label and a file. A fifth are drawn, and the others are edits of the photos."""
    for path, numbers in zip(paths, np.array_split(range(count), len(paths)), strict=True):
        photo = as_seen(read_picture(path)) if len(numbers) else None
        for _ in numbers:
            size, kind = tuple(rng.integers(300, 800, size=2).tolist()), pick(formats, rng)
            if rng.random() < 0.2:
                image = DRAWN[name := pick(list(DRAWN), rng)](size, rng)
            else:
                part = part_of(photo, tuple(map(min, size, photo.size)), rng)
                image = EDITS[name := pick(list(EDITS), rng)](part, rng)
            yield f"{path.stem}, {name}, {kind}", _file(image, kind, rng)
