"""From a path, a file's bytes, a Pillow image or an array to an upright 8-bit picture."""

import io
import os
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from underpaint.errors import BadInputError
from underpaint.pictures.colour import to_eight_bits
from underpaint.support.files import PathLike, read_file

PictureSource = PathLike | bytes | Image.Image | NDArray[Any]

MAX_PIXELS = 200_000_000
MAX_FILE_BYTES = 1 << 30
# A fixed list keeps Pillow's rarely used parsers, and Ghostscript, away from strangers' files.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "HEIF")

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True)
class Photo:
    """A decoded picture, and the file it came from if there was one."""

    image: Image.Image
    data: bytes | None = field(default=None, repr=False)
    animated: bool = False
    is_jpeg: bool = False


def read_picture(source: PictureSource) -> Image.Image:
    return read_photo(source).image


def read_photo(source: PictureSource) -> Photo:
    if isinstance(source, str | os.PathLike):
        return _decode(read_file(source, MAX_FILE_BYTES), str(source))
    if isinstance(source, bytes | np.ndarray | Image.Image):
        return _decode(source, "the picture")
    raise BadInputError(
        f"a picture is a path, bytes, a Pillow image or an array, not {type(source).__name__}"
    )


def _decode(source: bytes | Image.Image | NDArray[Any], label: str) -> Photo:
    too_large = f"{label} is over the limit of {MAX_PIXELS // 1_000_000} megapixels"
    try:
        with warnings.catch_warnings(action="ignore"):  # damaged metadata, which is dropped anyway
            image = _open(source)
            if image.width * image.height > MAX_PIXELS:
                raise BadInputError(too_large)
            if not image.width * image.height:
                raise BadInputError(f"{label} has no pixels")
            # A phone's JPEG counts its gain map or preview as a second frame.
            animated = image.format != "MPO" and getattr(image, "is_animated", False)
            is_jpeg = image.format in ("JPEG", "MPO")
            if image is source:
                image = ImageOps.exif_transpose(image)
            else:
                ImageOps.exif_transpose(image, in_place=True)
            # A bare image, since a file's object would hand its tags on to the encoder.
            image = to_eight_bits(image._new(image.im))
    except Image.DecompressionBombError as error:
        raise BadInputError(too_large) from error
    except UnidentifiedImageError as error:
        raise BadInputError(
            f"{label} is not a readable JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF picture"
        ) from error
    except (BadInputError, MemoryError):
        raise
    except Exception as error:  # the decoders share no base class for a damaged file
        raise BadInputError(f"{label} is truncated or damaged: {error}") from error
    return Photo(image, source if isinstance(source, bytes) else None, animated, is_jpeg)


def _open(source: bytes | Image.Image | NDArray[Any]) -> Image.Image:
    if isinstance(source, bytes):
        return Image.open(io.BytesIO(source), formats=_FORMATS)
    return source if isinstance(source, Image.Image) else _from_array(source)


def _from_array(array: NDArray[Any]) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not (array.ndim == 2 or (array.ndim == 3 and 2 <= array.shape[2] <= 4)) or not array.size:
        raise BadInputError(f"a picture array is height x width x 1 to 4 channels, not {array.shape}")
    if array.dtype == np.uint16:
        array = (array / np.float32(257)).round()
    elif array.dtype.kind in "fb" and array.min() >= 0 and array.max() <= 1:
        array = (array * np.float32(255)).round()
    elif array.dtype != np.uint8:
        raise BadInputError("a picture array is uint8, uint16, or floats from 0 to 1")
    return Image.fromarray(array.astype(np.uint8, copy=False))
