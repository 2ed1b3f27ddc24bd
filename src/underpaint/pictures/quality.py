"""Encoder settings that give a picture about its cover's quality and size."""

import zlib
from bisect import bisect
from dataclasses import replace

import numpy as np
from PIL import Image

from underpaint.pictures.encoders import SMALL_PIXELS, Settings, hevc_preset
from underpaint.pictures.metadata import Metadata
from underpaint.pictures.reading import Photo
from underpaint.pictures.writing import FileFormat

_MOST_GROWTH = 1.5
_AIMED_GROWTH = 1.2  # a second compression at the very same quality would double the error
_QUALITIES = {"WEBP": range(5, 96, 3), "AVIF": range(20, 91, 2), "HEIF": range(15, 76, 2)}
_FINER_STEP = 2  # places in those ranges
_LOSSY: dict[str, Settings] = {
    "WEBP": {"lossless": False, "exact": False, "quality": 90, "method": 4},
    "AVIF": {"speed": 8},
}
_TIGHTER: dict[str, tuple[Settings, ...]] = {
    "PNG": ({"compress_type": zlib.Z_FILTERED},),
    "WEBP": ({"quality": 50, "method": 4},),
    "TIFF": ({"compression": "tiff_adobe_deflate"},),
}
_TILE, _TILES_ACROSS = 128, 5
_OPTIMISED_BYTES = 0.5  # in each pixel; Pillow's buffer for an optimised JPEG holds 2


def lossy_form(file_format: FileFormat, **settings: object) -> FileFormat:
    options = file_format.options | _LOSSY.get(file_format.name, {}) | settings
    return replace(file_format, lossless=False, options=options)


def like_cover(file_format: FileFormat, cover: Photo) -> FileFormat:
    """For a cover in this very format."""
    if cover.data:
        file_format = replace(file_format, most_bytes=int(_MOST_GROWTH * len(cover.data)))
    if cover.info.get("tables"):
        return _like_jpeg(file_format, cover)
    if not cover.data:
        return file_format
    if not cover.lossy:
        return replace(file_format, smaller=_TIGHTER.get(file_format.name, ()))
    return _like_in_size(
        lossy_form(file_format, subsampling=subsampling(cover)), cover.image, len(cover.data)
    )


def subsampling(cover: Photo) -> str:
    if cover.info.get("full_chroma"):
        return "4:4:4"
    return "4:2:2" if cover.info.get("wide_chroma") and cover.orientation < 5 else "4:2:0"


def _like_jpeg(file_format: FileFormat, cover: Photo) -> FileFormat:
    """The cover's coefficients are multiples of its own steps, and of their halves, so those lose nothing."""
    tables = np.reshape(cover.info["tables"][:2], (-1, 8, 8)).clip(1, 255)
    tables = (tables.swapaxes(1, 2) if cover.orientation > 4 else tables).reshape(-1, 64)
    options: Settings = {"qtables": tables.tolist(), "subsampling": subsampling(cover)}
    pixels = cover.image.width * cover.image.height
    if cover.data and len(cover.data) < _OPTIMISED_BYTES * pixels <= _OPTIMISED_BYTES * SMALL_PIXELS:
        options |= {"optimize": True, "progressive": bool(cover.info.get("progressive"))}
    better: list[Settings] = []
    while tables[0].max() > 1 and len(better) < 4:
        tables[0] = (tables[0] + 1) // 2
        better.append(
            {"qtables": tables.tolist()} | ({"optimize": False, "progressive": False} if better else {})
        )
    return replace(file_format, options=options, better=tuple(better))


def _like_in_size(file_format: FileFormat, image: Image.Image, size: int) -> FileFormat:
    """These formats do not record a quality, so it is found by encoding a sample of the picture."""
    sample, qualities = _sample(image), _QUALITIES[file_format.name]
    bare = replace(
        file_format, metadata=Metadata(), options=file_format.options | {"preset": hevc_preset(image)}
    )
    overhead = len(bare.encode(sample.resize((16, 16)), quality=qualities[0]))
    share = sample.width * sample.height / (image.width * image.height)
    aim = overhead + share * (_AIMED_GROWTH * size - overhead - len(image.info.get("icc_profile", b"")))
    place = max(bisect(qualities, aim, key=lambda quality: len(bare.encode(sample, quality=quality))) - 1, 0)
    lower = (place - (1 << step) for step in range(4))
    return replace(
        file_format,
        options=file_format.options | {"quality": qualities[place]},
        smaller=tuple({"quality": qualities[each]} for each in lower if each >= 0),
        better=tuple({"quality": each} for each in qualities[place::_FINER_STEP][1:]),
    )


def _sample(image: Image.Image) -> Image.Image:
    """Tiles from all over a large picture, each on the codecs' block grid."""
    if image.width * image.height <= 2 * (_TILE * _TILES_ACROSS) ** 2 or min(image.size) < _TILE:
        sample = image.copy()
    else:
        sample = Image.new(image.mode, (_TILE * _TILES_ACROSS,) * 2)
        for column, row in np.ndindex(_TILES_ACROSS, _TILES_ACROSS):
            # No two tiles share a row or a column of the picture, so a horizon cannot fall between them.
            places = column + (row + 0.5) / _TILES_ACROSS, row + (column + 0.5) / _TILES_ACROSS
            left, top = (
                int((side - _TILE) * place / _TILES_ACROSS) // 16 * 16
                for side, place in zip(image.size, places, strict=True)
            )
            sample.paste(image.crop((left, top, left + _TILE, top + _TILE)), (column * _TILE, row * _TILE))
    sample.info = {}
    return sample
