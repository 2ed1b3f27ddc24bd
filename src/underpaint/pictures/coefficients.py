"""A JPEG's quantised coefficients, read and written again without recompression."""

import importlib.util
import io
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL.ExifTags import Base

from underpaint.errors import BadInputError
from underpaint.pictures import conduits, segments
from underpaint.pictures.decoders import DECODERS
from underpaint.pictures.encoders import jpeg_metadata
from underpaint.pictures.metadata import Metadata, exif_tags, orientation, states_adobe_rgb
from underpaint.pictures.profiles import ADOBE_RGB
from underpaint.support.arrays import Integers

_FRAMES = {0xC0: False, 0xC1: False, 0xC2: True, 0xC9: False, 0xCA: True}  # whether each is progressive
_COLOUR_SPACES = {1: 1, 3: 3, 4: 4}  # libjpeg's, by components; they only choose the order of scans
_USUAL_HUFFMAN_TABLE = bytes.fromhex("100002010303020403050504040000017d")  # luma AC, from the standard
_JPEGLIB = threading.Lock()  # its choice of library is global


def available() -> bool:
    """jpeglib has no wheels for some machines, so it is not installed there."""
    return importlib.util.find_spec("jpeglib") is not None


class Coefficients:
    """`values` holds the first three components' blocks, one after another."""

    def __init__(self, data: bytes) -> None:
        self._data, (self._segments, scans) = data, segments.parse(data)
        self._bare = segments.assemble(segments.for_decoding(self._segments), scans)
        self._read_frame()
        self.values: Integers = np.zeros(sum(np.prod(shape) for shape in self._shapes), np.int16)
        quantisers, numbers = np.zeros((4, 8, 8), np.uint16), np.zeros(4, np.int16)
        with _library("turbo210") as library, conduits.path_from(self._bare) as source:
            read = library.read_jpeg_dct(
                source.encode(), *self._planes(self.values), quantisers.ctypes, numbers.ctypes
            )
        if not read:
            raise BadInputError("this JPEG is damaged: its coefficients cannot be read")
        # A decoder does not notice this if no scan has that component.
        if max(numbers) >= len(quantisers):
            raise BadInputError("this JPEG is damaged: it names a quantisation table that it lacks")
        self.tables: list[Integers] = [quantisers[number] for number in numbers[: len(self._shapes)]]

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Views of rows x columns x 8 x 8, one for each component."""
        parts = np.split(values, np.cumsum([np.prod(shape) for shape in self._shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def encode(self, values: Integers, metadata: Metadata | None = None) -> bytes:
        usual = any(_USUAL_HUFFMAN_TABLE in body for _, body in segments.for_decoding(self._segments))
        size, written = np.array(self._size, np.intc), io.BytesIO()
        # Only the MozJPEG build writes coefficients progressively.
        with (
            _library("mozjpeg403" if self._progressive else "turbo210") as library,
            conduits.path_from(self._bare) as source,
            conduits.path_into(written) as target,
        ):
            from jpeglib._bind import CJpegLib

            done = library.write_jpeg_dct(
                *(source.encode(), target.encode(), *self._planes(np.ascontiguousarray(values, np.int16))),
                *(size.ctypes, None, None, _COLOUR_SPACES[self._components], self._components),
                *(None, -1, None),  # the source's quantisation tables
                *(0, None, None, None),  # no markers
                *CJpegLib.flags_to_mask([] if usual else ["+OPTIMIZE_CODING"]),
            )
        if not done:
            raise BadInputError("this JPEG is damaged: its coefficients cannot be written again")
        found, scans = segments.parse(written.getvalue())
        tables = [segment for segment in found if not segments.is_metadata(segment)]
        return segments.assemble(self._for_a_viewer(metadata or Metadata()) + tables, scans)

    def _read_frame(self) -> None:
        """The library fills buffers of these sizes unchecked. It reads this frame and refuses a second."""
        marker, frame = next((each for each in self._segments if each[0] in _FRAMES), (0, b""))
        if len(frame) < 6 or frame[5] not in _COLOUR_SPACES or len(frame) != 6 + 3 * frame[5]:
            raise BadInputError("this JPEG has an unusual coding or number of colour components")
        height, width, self._components = struct.unpack_from(">HHB", frame, 1)
        self._size, self._progressive = (height, width), _FRAMES[marker]
        across, down = zip(*(divmod(factors, 16) for factors in frame[7::3]), strict=True)
        if not min(height, width, *across, *down):
            raise BadInputError("this JPEG is damaged: a colour component has no size")
        self._shapes = [
            (-(-height * rows // (8 * max(down))), -(-width * columns // (8 * max(across))), 8, 8)
            for columns, rows in zip(across[:3], down[:3], strict=True)
        ]

    def _planes(self, values: Integers) -> list[Any]:
        return [*(plane.ctypes for plane in self.split(values)), None, None, None][:4]

    def _for_a_viewer(self, metadata: Metadata) -> list[segments.Segment]:
        """Colour, orientation and `metadata`. Location, thumbnails and all else are left behind."""
        info, exif = DECODERS["JPEG"](self._data).info, metadata.exif()
        tags, profile = exif_tags(info), segments.named(self._segments, segments.ICC, segments.ICC_NAME)
        if (turn := orientation(info, tags)) > 1:
            exif[Base.Orientation] = turn
        if not profile and self._components == 3 and states_adobe_rgb(tags):
            profile = segments.of_profile(ADOBE_RGB.profile(grey=False) or b"")
        colour = [each for each in segments.for_decoding(self._segments) if segments.is_metadata(each)]
        return sorted(colour + jpeg_metadata(exif, metadata.xmp()) + profile, key=lambda each: each[0])


@contextmanager
def _library(build: str) -> Iterator[Any]:
    """jpeglib's C functions. Its Python layer decodes a file twice, and copies it to the temporary folder."""
    if not available():
        raise BadInputError(
            "a JPEG's coefficients need jpeglib, which has no wheel for this machine;"
            " with a C++ compiler at hand, run: pip install jpeglib"
        )
    import jpeglib
    from jpeglib._bind import CJpegLib

    try:
        with _JPEGLIB, jpeglib.version(build):
            yield CJpegLib.get()
    except OSError as error:
        raise BadInputError(f"cannot work on this JPEG's coefficients: {error.strerror or error}") from error
