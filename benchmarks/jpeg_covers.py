"""Varied clean JPEGs from a few photos: many scales, edits, qualities and encoders."""

import io
import string
import tempfile
from pathlib import Path

import jpeglib  # for its MozJPEG; underpaint itself does not need it
import numpy as np
from jpeg_tools import as_jpeg
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, JpegPresets

from underpaint.pictures import as_seen, read_picture

RESAMPLERS = [Image.Resampling[name] for name in ("LANCZOS", "LANCZOS", "BICUBIC", "BILINEAR", "NEAREST")]


def pick(options, rng):
    return options[rng.integers(len(options))]


def log_uniform(low, high, rng):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def any_size(rng):
    side = log_uniform(*pick([(128, 400), (400, 700), (400, 700), (400, 700), (600, 1200)], rng), rng)
    return round(side * rng.uniform(1, 1.4)), round(side)


def part_of(photo, size, rng):
    """At its own scale, reduced, or now and then enlarged."""
    widest = min(photo.width / size[0], photo.height / size[1])
    scale = min(widest, pick([1, 1, rng.uniform(0.4, 1), *[log_uniform(1, max(widest, 1), rng)] * 6], rng))
    width, height = int(size[0] * scale), int(size[1] * scale)
    left, top = rng.integers(photo.width - width + 1), rng.integers(photo.height - height + 1)
    return photo.crop((left, top, left + width, top + height)).resize(size, pick(RESAMPLERS, rng))


def mosaic(paths, size, rng):
    """Small photos side by side, reduced so that their own JPEG grid is gone."""
    sheet, side = Image.new("RGB", size), int(rng.integers(150, 236))
    for left in range(0, size[0], side):
        for top in range(0, size[1], side):
            tile = Image.open(pick(paths, rng)).convert("RGB").crop((0, 0, 256, 256))
            sheet.paste(tile.resize((side, side), Image.Resampling.LANCZOS), (left, top))
    return sheet


def drawing(size, rng, ground=None):
    """Text, boxes and lines, as in a screenshot, a chart or a caption."""

    def colour():
        return pick([(0, 0, 0), (255, 255, 255), tuple(rng.integers(256, size=3).tolist())], rng)

    sheet = ground or Image.new("RGB", size, pick(["white", colour()], rng))
    pen = ImageDraw.Draw(sheet)
    for _ in range(rng.integers(3 if ground else 30)):
        box = np.sort(rng.integers(size, size=(2, 2)), axis=0).ravel().tolist()
        pick([pen.rectangle, pen.ellipse, pen.line], rng)(box, fill=colour())
    height, ink = int(rng.integers(9, 40)), colour()
    font, letters = ImageFont.load_default(height), list(string.ascii_lowercase + "ETA10.     ")
    for top in range(0, size[1], height + 4):
        if rng.random() < (0.1 if ground else 0.6):
            pen.text((8, top), "".join(rng.choice(letters, rng.integers(2 * size[0] // height))), ink, font)
    return sheet


def edited(image, rng):
    if rng.random() < 0.5:
        image = image.transpose(Image.Transpose(rng.integers(7)))
    if rng.random() < 0.2:
        image = pick([ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color], rng)(
            image
        ).enhance(rng.uniform(0.4, 1.5))
    if rng.random() < 0.25:
        shape = image.height, image.width, pick([1, 3], rng)
        noisy = np.asarray(image) + rng.standard_normal(shape, np.float32) * log_uniform(0.7, 8, rng)
        image = Image.fromarray(noisy.round().clip(0, 255).astype(np.uint8))
    if rng.random() < 0.25:
        sharpen = ImageFilter.UnsharpMask(rng.uniform(0.5, 2), int(rng.integers(40, 150)), pick([0, 3], rng))
        image = image.filter(pick([sharpen, sharpen, ImageFilter.GaussianBlur(rng.uniform(0.4, 1))], rng))
    if rng.random() < 0.06:
        image = drawing(image.size, rng, image)
    return image.convert(pick(["L", "L", "RGB"], rng)) if rng.random() < 0.1 else image


def _written(write, library="turbo210"):
    with tempfile.TemporaryDirectory() as scratch, jpeglib.version(library):
        write(path := str(Path(scratch, "picture.jpg")))
        return Path(path).read_bytes()


def _quality(rng):
    return int(pick([rng.integers(30, 101), rng.integers(70, 99), pick([75, 80, 85, 90, 92, 95], rng)], rng))


def libjpeg(image, rng):
    return as_jpeg(image, quality=_quality(rng), subsampling=pick([0, 1, 2, 2, 2], rng))


def photoshop(image, rng):
    return as_jpeg(image, quality=pick(sorted(JpegPresets.presets), rng))


def mozjpeg(image, rng):
    """Its trellis lowers magnitudes, much as F5 does."""
    file, quality = jpeglib.from_spatial(np.array(image.convert("RGB"))), _quality(rng)
    if rng.random() < 0.15:  # with libjpeg's tables in place of its own
        tables = Image.open(io.BytesIO(as_jpeg(Image.new("RGB", (8, 8)), quality=quality))).quantization
        quality = np.array([tables[0], tables[1]], np.uint16).reshape(2, 8, 8)
    return _written(lambda path: file.write_spatial(path, qt=quality), "mozjpeg403")


def camera(image, rng):
    """Tables of its own, and sometimes the rounding towards zero that video encoders use."""
    ramp = np.add.outer(np.arange(8), np.arange(8)) / 14
    base, slope, power = log_uniform(1, 8, rng), log_uniform(1, 9, rng), rng.uniform(0.7, 2)
    tables = [(base * (1 + slope * steep * ramp**power)).round().clip(1, 255) for steep in (1, 2)]
    options = {"subsampling": pick([1, 1, 2], rng)}
    if rng.random() < 0.65:
        return as_jpeg(image, qtables=[table.astype(int).ravel().tolist() for table in tables], **options)
    fine, offset = as_jpeg(image.convert("RGB"), quality=100, **options), rng.uniform(0.33, 0.5)

    def write(path):
        Path(path).write_bytes(fine)
        file = jpeglib.read_dct(path)
        for name, table in zip(("Y", "Cb", "Cr"), (*tables, tables[1]), strict=True):
            values = getattr(file, name)
            values = values + rng.random(values.shape, np.float32) - 0.5
            setattr(file, name, np.trunc(values / table + offset * np.sign(values)).astype(np.int16))
        file.qt = np.array(tables, np.uint16)
        file.write_dct(path)

    return _written(write)


ENCODERS = [*[libjpeg] * 10, photoshop, *[mozjpeg] * 2, *[camera] * 3]


def saved(image, rng):
    """A quarter were JPEGs before, mostly on the same grid."""
    if rng.random() < 0.25:
        image = Image.open(io.BytesIO(pick(ENCODERS, rng)(image, rng)))
        image = image.crop((*rng.integers(8, size=2), *image.size)) if rng.random() < 0.25 else image.copy()
    return pick(ENCODERS, rng)(image, rng)


def own_blocks(path, sizes, rng):
    """Parts of a JPEG as its own encoder left them."""
    with jpeglib.version("turbo210"):
        file = jpeglib.read_dct(str(path))
        planes = [plane for plane in (file.Y, file.Cb, file.Cr) if plane is not None]
    steps = [file.samp_factor[number] * 2 // file.samp_factor[0] for number in range(len(planes))]
    whole = np.array(planes[0].shape[:2]) // 2
    for width, height in sizes:
        units = np.minimum([height // 16, width // 16], whole)
        corner = rng.integers(whole - units + 1)
        parts = [
            plane[tuple(map(slice, corner * step, (corner + units) * step))].copy()
            for plane, step in zip(planes, steps, strict=True)
        ]
        part = jpeglib.from_dct(*parts, qt=file.qt[file.quant_tbl_no], quant_tbl_no=np.arange(len(parts)))
        yield _written(part.write_dct)


def covers_of(path, count, rng):
    photo = as_seen(read_picture(path))
    own = count // 6 if path.suffix == ".jpg" else 0
    if own:
        yield from own_blocks(path, [any_size(rng) for _ in range(own)], rng)
    for _ in range(count - own):
        yield saved(edited(part_of(photo, any_size(rng), rng), rng), rng)
