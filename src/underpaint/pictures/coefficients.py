"""A JPEG's quantised coefficients, read and written again without recompression."""

import io
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from underpaint.errors import BadInputError
from underpaint.support.arrays import Integers

_START, _START_OF_SCAN = b"\xff\xd8", 0xDA
_JFIF, _EXIF, _ICC, _ADOBE, _COMMENT = 0xE0, 0xE1, 0xE2, 0xEE, 0xFE
_USUAL_HUFFMAN_TABLE = bytes.fromhex("100002010303020403050504040000017d")  # luma AC, from the standard
_JPEGLIB = threading.Lock()  # its choice of library and its marker buffers are global

Segment = tuple[int, bytes]


class Coefficients:
    """`values` holds the first three components' blocks, one after another."""

    def __init__(self, data: bytes) -> None:
        segments, scans = _parse(data)
        self._kept = _what_a_viewer_needs(segments, data)
        # jpeglib overruns a buffer on a file with many markers, so it sees only those that decoding needs.
        colour = {marker: (marker, body) for marker, body in self._kept if marker in (_JFIF, _ADOBE)}
        tables = [segment for segment in segments if not _is_metadata(segment)]
        with _scratch_file(_assemble([*colour.values(), *tables], scans), "turbo210") as (jpeglib, path):
            self._jpeg = jpeglib.read_dct(path)
            if self._jpeg.num_components not in (1, 3, 4):
                raise BadInputError("this JPEG has an unusual number of colour components")
            luma, chroma, quantisers = self._jpeg.load()
        # A decoder does not notice this if no scan has that component.
        if max(self._jpeg.quant_tbl_no) >= len(quantisers):
            raise BadInputError("this JPEG is damaged: it names a quantisation table that it lacks")
        planes = [plane for plane in (luma, *chroma) if plane is not None]
        self._shapes = [plane.shape for plane in planes]
        self.values: Integers = np.concatenate([plane.reshape(-1) for plane in planes])
        self.tables: list[Integers] = [
            quantisers[number] for number in self._jpeg.quant_tbl_no[: len(planes)]
        ]
        self._usual_huffman = any(_USUAL_HUFFMAN_TABLE in body for _, body in tables)
        self._store(self.values)
        self._jpeg.qt = -1  # copy the tables; given any, jpeglib also renumbers the components

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Views of rows x columns x 8 x 8, one for each component."""
        parts = np.split(values, np.cumsum([np.prod(shape) for shape in self._shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def encode(self, values: Integers) -> bytes:
        self._store(values)
        # Only the MozJPEG build writes coefficients progressively.
        with _scratch_file(b"", "mozjpeg403" if self._jpeg.progressive_mode else "turbo210") as (_, path):
            self._jpeg.write_dct(path, flags=[] if self._usual_huffman else ["+OPTIMIZE_CODING"])
            segments, scans = _parse(path.read_bytes())
        return _assemble(self._kept + [segment for segment in segments if not _is_metadata(segment)], scans)

    def _store(self, values: Integers) -> None:
        for name, plane in zip(("Y", "Cb", "Cr"), self.split(values), strict=False):
            setattr(self._jpeg, name, plane)


@contextmanager
def _scratch_file(data: bytes, library: str) -> Iterator[tuple[Any, Path]]:
    import jpeglib

    try:
        with _JPEGLIB, jpeglib.version(library), tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "picture.jpg")
            path.write_bytes(data)
            yield jpeglib, path
    except OSError as error:
        raise BadInputError(f"cannot work on this JPEG's coefficients: {error}") from error


def _is_metadata(segment: Segment) -> bool:
    return _JFIF <= segment[0] <= 0xEF or segment[0] == _COMMENT


def _parse(data: bytes) -> tuple[list[Segment], bytes]:
    """The segments before the first scan, and all from there on."""
    segments: list[Segment] = []
    at = len(_START)
    while 0 <= (at := data.find(0xFF, at)) < len(data) - 4:
        marker, end = data[at + 1], at + 2 + int.from_bytes(data[at + 2 : at + 4])
        if marker == _START_OF_SCAN:
            return segments, data[at:]
        if marker in (0, 1, 0xFF) or 0xD0 <= marker <= 0xD8:  # padding, and markers with no body
            at += 1
        else:
            segments.append((marker, data[at + 4 : end]))
            at = end
    raise BadInputError("this JPEG has no picture data")


def _assemble(segments: list[Segment], scans: bytes) -> bytes:
    framed = (bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body for marker, body in segments)
    return b"".join([_START, *framed, scans])


def _what_a_viewer_needs(segments: list[Segment], data: bytes) -> list[Segment]:
    """Colour and orientation. Location, thumbnails and all other metadata are left behind."""
    kept = [
        (marker, body[:12] + bytes(2))
        for marker, body in segments
        if marker == _JFIF and body[:5] == b"JFIF\0"
    ][:1]
    orientation = Image.open(io.BytesIO(data), formats=["JPEG"]).getexif().get(ExifTags.Base.Orientation, 1)
    if orientation in range(2, 9):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = int(orientation)
        kept.append((_EXIF, exif.tobytes()))
    wanted = {_ICC: b"ICC_PROFILE\0", _ADOBE: b"Adobe"}
    return kept + [
        (marker, body) for marker, body in segments if marker in wanted and body.startswith(wanted[marker])
    ]
