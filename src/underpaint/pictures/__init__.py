"""Picture files in and out. Everything above sees upright 8-bit L, LA, RGB or RGBA images."""

from underpaint.pictures.colour import (
    as_seen,
    colour_samples,
    digest,
    flatten,
    has_alpha,
    luma,
    to_srgb,
    with_colours,
    with_samples,
)
from underpaint.pictures.folders import JPEG_SUFFIXES, pictures_in
from underpaint.pictures.reading import (
    MAX_FILE_BYTES,
    MAX_PIXELS,
    Photo,
    PictureSource,
    read_photo,
    read_picture,
)
from underpaint.pictures.strips import strips
from underpaint.pictures.writing import FORMATS, LOSSLESS_FORMATS, FileFormat, format_for, format_named

__all__ = [
    "FORMATS",
    "JPEG_SUFFIXES",
    "LOSSLESS_FORMATS",
    "MAX_FILE_BYTES",
    "MAX_PIXELS",
    "FileFormat",
    "Photo",
    "PictureSource",
    "as_seen",
    "colour_samples",
    "digest",
    "flatten",
    "format_for",
    "format_named",
    "has_alpha",
    "luma",
    "pictures_in",
    "read_photo",
    "read_picture",
    "strips",
    "to_srgb",
    "with_colours",
    "with_samples",
]
