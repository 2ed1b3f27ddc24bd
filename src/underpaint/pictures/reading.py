"""From a path, a file's bytes, a Pillow image or an array to an upright 8-bit picture."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from underpaint.errors import BadInputError
from underpaint.pictures.colour import colour_tags, to_eight_bits
from underpaint.pictures.decoders import DECODERS, identify, unread_info
from underpaint.pictures.depth import from_deep_grey
from underpaint.pictures.metadata import Metadata, exif_tags, orientation, states_adobe_rgb
from underpaint.pictures.profiles import ADOBE_RGB, ColourTags
from underpaint.pictures.quiet import no_warnings
from underpaint.support.files import PathLike, read_file

PictureSource = PathLike | bytes | Image.Image | NDArray[Any]

MAX_PIXELS = 200_000_000
_LONGEST_SIDE = 1 << 24  # Pillow cannot hold a much longer row
MAX_FILE_BYTES = 1 << 30
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Photo:
    """A decoded picture, and what is known of the file it came from if there was one."""

    image: Image.Image
    data: bytes | None = field(default=None, repr=False)
    animated: bool = False
    format: str | None = None  # Pillow's name
    palette: bool = False  # the file could hold 256 colours at most
    orientation: int = 1  # EXIF's number for the turn that `image` has had
    info: dict[Any, Any] = field(default_factory=dict, repr=False)  # the decoder's

    @property
    def is_jpeg(self) -> bool:
        return self.format == "JPEG"

    @property
    def lossy(self) -> bool:
        return self.format in ("JPEG", "AVIF", "HEIF") or bool(self.info.get("lossy"))

    @property
    def depth(self) -> int:
        """The bits in each of the file's samples."""
        return int(self.info.get("depth", 8))

    @property
    def has_gain_map(self) -> bool:
        return bool(self.info.get("gain_map"))

    @cached_property
    def metadata(self) -> Metadata:
        return Metadata.of(self.info)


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
    if isinstance(source, bytes) and not identify(source):
        raise BadInputError(
            f"{label} is not a readable JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP or GIF picture"
        )
    too_large = f"{label} is over the limit of {MAX_PIXELS // 1_000_000} megapixels"
    try:
        with no_warnings():  # of damaged metadata, and of sizes that are within our own limit
            opened = _open(source)
            if opened.width * opened.height > MAX_PIXELS:
                raise BadInputError(too_large)
            if max(opened.size) > _LONGEST_SIDE:
                raise BadInputError(f"{label} is over the limit of {_LONGEST_SIDE} pixels a side")
            if not opened.width * opened.height:
                raise BadInputError(f"{label} has no pixels")
            return _photo(opened, source)
    except Image.DecompressionBombError as error:  # Pillow's GIF and WebP decoders insist on its own limit
        limit = min(2 * (Image.MAX_IMAGE_PIXELS or MAX_PIXELS), MAX_PIXELS) / 1e6
        raise BadInputError(f"{label} is over its format's limit of {limit:.3g} megapixels") from error
    except (BadInputError, MemoryError):
        raise
    except Exception as error:  # the decoders share no base class for a damaged file
        raise BadInputError(f"{label} is truncated or damaged: {error}") from error


def _open(source: bytes | Image.Image | NDArray[Any]) -> Image.Image:
    if isinstance(source, bytes):
        return DECODERS[identify(source) or ""](source)
    return source if isinstance(source, Image.Image) else _from_array(source)


def _photo(opened: Image.Image, source: object) -> Photo:
    # A phone's JPEG counts its gain map or preview as a second frame.
    name = "JPEG" if opened.format == "MPO" else opened.format
    animated = name != "JPEG" and getattr(opened, "is_animated", False)
    unread = unread_info(opened) if opened is source else {}
    opened.load()
    info = _implied_info(opened, source) | unread | opened.info
    # A bare image, since a file's object would hand its tags on to the encoder.
    image = opened.copy() if opened is source else opened._new(opened.im)
    image.info = dict(info)
    exif = exif_tags(info)
    if info.get("crop"):
        image = image.crop(info["crop"])
    if turn := _TURNS.get(turned := orientation(info, exif)):
        image = image.transpose(turn)
    if image.mode.startswith(("I", "F")):
        image = from_deep_grey(image, opened)
    tags = colour_tags(image)
    if tags == ColourTags() and states_adobe_rgb(exif) and not info.get("icc_profile"):
        tags = ADOBE_RGB
    palette = name == "GIF" or opened.mode in ("1", "P", "PA") or info.get("depth", 8) < 8
    data = source if isinstance(source, bytes) else None
    return Photo(to_eight_bits(image, tags), data, animated, name, palette, turned, info)


def _implied_info(opened: Image.Image, source: object) -> dict[Any, Any]:
    """What is not in `info` itself: a JPEG's settings, and what a caller's own image or array tells."""
    info: dict[Any, Any] = {}
    if opened.mode.startswith("I;16") or getattr(source, "dtype", None) == np.uint16:
        info["depth"] = 16
    if nclx := None if opened.info.get("icc_profile") else opened.info.get("nclx_profile"):
        info["cicp"] = bytes([nclx["color_primaries"], nclx["transfer_characteristics"], 0, 1])
    if tables := getattr(opened, "quantization", None):
        components = opened.layer  # type: ignore[attr-defined]
        info["tables"] = [tables[number] for *_, number in components if number in tables]
        info["full_chroma"] = opened.mode == "CMYK" or len({each[1:3] for each in components}) == 1
        info["wide_chroma"] = components[0][1:3] == (2, 1)
    return info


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
