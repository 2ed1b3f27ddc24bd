"""What cameras and phones put after a JPEG's end: gain maps, previews, motion videos and records."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underpaint.errors import BadInputError
from underpaint.lab.inspection.layouts import Layout
from underpaint.lab.inspection.signatures import Carved
from underpaint.pictures import read_picture
from underpaint.pictures.quiet import no_warnings

_MAKE, _MP_ENTRIES = 271, 0xB002
_MOTION = re.compile(rb"MicroVideo|MotionPhoto")
_GAIN_MAP = re.compile(rb"hdrgm|HDRGainMap|hdrgainmap|urn:iso:std:iso:ts:21496")
_DIRECTORY = re.compile(rb"""Item:Mime(?:=["']|>)image/""")
_LIKENESS = 0.9


@dataclass(frozen=True)
class Declared:
    """What a JPEG's metadata says about where it came from, and about what follows it."""

    by_camera: bool
    motion: bool
    listed: frozenset[int]  # the offsets of the pictures in its multi-picture index
    in_directory: int  # how many more pictures Google's XMP directory names

    @classmethod
    def by(cls, layout: Layout) -> "Declared":
        by_camera, listed, xmp = False, set[int](), b""
        for part in layout.parts:
            with no_warnings(), suppress(Exception):  # Pillow has no one error for damaged tags
                if part.body.startswith(b"Exif\0"):
                    by_camera |= _MAKE in _tags(part.body)
                elif part.body.startswith(b"MPF\0"):
                    order = "<" if part.body[4:6] == b"II" else ">"
                    entries = struct.iter_unpack(order + "3I2H", _tags(part.body[4:])[_MP_ENTRIES])
                    listed |= {part.offset + 4 + offset for _, _, offset, _, _ in entries if offset}
                elif part.body.startswith(b"http://ns.adobe.com/") and len(xmp) < 1 << 20:
                    xmp += part.body
        return cls(by_camera, bool(_MOTION.search(xmp)), frozenset(listed), len(_DIRECTORY.findall(xmp)) - 1)

    def purpose(self, file: Carved, offset: int, number: int, image: Image.Image | None) -> str | None:
        """Of the file that comes as `number`, from 0, after the end. None if a camera would not add it."""
        if file.content.suffix == "mp4":
            return "the video of a motion photo" if self.motion else None
        if file.content.suffix not in ("jpg", "png"):
            return None
        # An editor that rewrites the metadata leaves the index stale, so its length counts as well.
        if offset in self.listed or number < max(len(self.listed), self.in_directory):
            is_gain_map = _GAIN_MAP.search(file.content.data, 0, 1 << 16)
            return "a gain map for HDR screens" if is_gain_map else "a preview, depth map or second view"
        return "a preview" if self.by_camera and image and _shows(file.content.data, image) else None


def _tags(data: bytes) -> Image.Exif:
    tags = Image.Exif()
    tags.load(data)
    return tags


def _shows(data: bytes, image: Image.Image) -> bool:
    """Whether a file is the same scene as the picture, however it is turned."""
    try:
        one, other = (np.asarray(each.resize((16, 16)).convert("L")) for each in (read_picture(data), image))
    except BadInputError:
        return False
    with np.errstate(invalid="ignore"):
        return any(np.corrcoef(np.rot90(one, n).ravel(), other.ravel())[0, 1] > _LIKENESS for n in range(4))


def samsung_records(data: bytes, start: int) -> Iterator[tuple[int, int]]:
    """The ranges that the directory at the end of a Samsung phone's file lists, and the directory's own."""
    end = data.rfind(b"SEFT", start) + 4
    directory = end - 8 - int.from_bytes(data[end - 8 : end - 4], "little")
    if start <= directory < end - 20 and data[directory : directory + 4] == b"SEFH":
        table = io.BytesIO(data[directory + 12 : end - 8])
        yield directory, end
        while len(entry := table.read(12)) == 12:
            _, back, length = struct.unpack("<3I", entry)
            if start <= directory - back <= directory - length:
                yield directory - back, directory - back + length
