"""Picture files in and out. Everything above sees upright 8-bit L, LA, RGB or RGBA images."""

from underpaint.pictures.colour import (
    as_seen,
    colour_samples,
    digest,
    flatten,
    has_alpha,
    luma,
    to_rgb,
    to_srgb,
    with_colours,
    with_samples,
    without_inferred_profile,
)
from underpaint.pictures.folders import JPEG_SUFFIXES, PICTURE_SUFFIXES, pictures_in
from underpaint.pictures.output import COPYRIGHT, dropped, output_for, suffix_for
from underpaint.pictures.reading import (
    MAX_FILE_BYTES,
    MAX_PIXELS,
    Photo,
    PictureSource,
    read_photo,
    read_picture,
)
from underpaint.pictures.strips import strips
from underpaint.pictures.writing import (
    FORMATS,
    LOSSLESS_FORMATS,
    FileFormat,
    format_for,
    format_named,
    format_of,
)

__all__ = [
    "COPYRIGHT",
    "FORMATS",
    "JPEG_SUFFIXES",
    "LOSSLESS_FORMATS",
    "MAX_FILE_BYTES",
    "MAX_PIXELS",
    "PICTURE_SUFFIXES",
    "FileFormat",
    "Photo",
    "PictureSource",
    "as_seen",
    "colour_samples",
    "digest",
    "dropped",
    "flatten",
    "format_for",
    "format_named",
    "format_of",
    "has_alpha",
    "luma",
    "output_for",
    "pictures_in",
    "read_photo",
    "read_picture",
    "strips",
    "suffix_for",
    "to_rgb",
    "to_srgb",
    "with_colours",
    "with_samples",
    "without_inferred_profile",
]
