"""A JPEG's quantised coefficients, read and written again without recompression.

The libraries that do this work only through files, and have no wheels for ARM or musl.
"""

import struct

import numpy as np
from PIL.ExifTags import Base

from underpaint.pictures import segments
from underpaint.pictures.coefficients.decoding import decode
from underpaint.pictures.coefficients.huffman import AC, Table
from underpaint.pictures.coefficients.structure import (
    HUFFMAN,
    PADDING,
    RESTARTS,
    Scan,
    Structure,
    UnusualJpegError,
)
from underpaint.pictures.decoders import DECODERS
from underpaint.pictures.encoders import jpeg_metadata
from underpaint.pictures.metadata import Metadata, exif_tags, orientation, states_adobe_rgb
from underpaint.pictures.profiles import ADOBE_RGB
from underpaint.support.arrays import Integers

__all__ = ["Coefficients", "UnusualJpegError"]

_ALL_AC_SYMBOLS = 162


class Coefficients:
    """`values` holds the first three components' blocks, one after another."""

    def __init__(self, data: bytes) -> None:
        try:
            self._data, self._file = data, Structure(data)
            colours = self._file.components[:3]
            self.tables: list[Integers] = [self._file.quantisers[each.quantiser] for each in colours]
            self._blocks = np.zeros((self._file.block_count + 1, 64), np.int16)
            for scan in self._file.scans:
                decode(scan, self._blocks)
        except (ValueError, LookupError, ArithmeticError, struct.error) as error:
            raise UnusualJpegError("this JPEG is damaged: its coefficients cannot be read") from error
        self._blocks[PADDING] = 0
        self._shapes = [(*each.blocks.shape, 8, 8) for each in colours]
        self.values: Integers = self._blocks[: sum(each.blocks.size for each in colours)].ravel()

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        """Views of rows x columns x 8 x 8, one for each component."""
        parts = np.split(values, np.cumsum([np.prod(shape) for shape in self._shapes])[:-1])
        return [part.reshape(shape) for part, shape in zip(parts, self._shapes, strict=True)]

    def encode(self, values: Integers, metadata: Metadata | None = None) -> bytes:
        """The file with other values. Its scans, restarts and any general Huffman tables are kept."""
        from underpaint.pictures.coefficients.encoding import Tokens

        rest = self._blocks.ravel()[len(values) :]
        blocks = np.concatenate([values, rest], dtype=np.int16, casting="unsafe").reshape(-1, 64)
        parts = [segments.START, segments.framed(self._for_a_viewer(metadata or Metadata()))]
        keeps_tables = all(map(_has_general_tables, self._file.scans))
        for scan in self._file.scans:
            tokens = Tokens.of(scan, blocks)
            frequencies, header = tokens.frequencies(), scan.segments
            keeps_tables &= all(_codes_all(scan.tables[name], used) for name, used in frequencies.items())
            tables = {
                name: scan.tables[name] if keeps_tables else Table.optimal(used)
                for name, used in frequencies.items()
            }
            parts += [
                segments.framed(header if keeps_tables else _with(tables, header)),
                tokens.to_bytes(tables),
            ]
        return b"".join([*parts, segments.END])

    def _for_a_viewer(self, metadata: Metadata) -> list[segments.Segment]:
        """Colour, orientation and `metadata`. Location, thumbnails and all else are left behind."""
        (header, _), info, exif = (
            segments.parse(self._data),
            DECODERS["JPEG"](self._data).info,
            metadata.exif(),
        )
        tags, profile = exif_tags(info), segments.named(header, segments.ICC, segments.ICC_NAME)
        if (turn := orientation(info, tags)) > 1:
            exif[Base.Orientation] = turn
        if not profile and len(self._file.components) == 3 and states_adobe_rgb(tags):
            profile = segments.of_profile(ADOBE_RGB.profile(grey=False) or b"")
        colour = [each for each in segments.for_decoding(header) if segments.is_metadata(each)]
        return sorted(colour + jpeg_metadata(exif, metadata.xmp()) + profile, key=lambda each: each[0])


def _has_general_tables(scan: Scan) -> bool:
    """Tables that were made for one picture would no longer be the best for it, which would show."""
    return scan.is_sequential and all(
        len(scan.tables[name].symbols) >= _ALL_AC_SYMBOLS for name in scan.ac_tables
    )


def _codes_all(table: Table, frequencies: Integers) -> bool:
    return set(np.flatnonzero(frequencies).tolist()) <= set(table.symbols)


def _with(tables: dict[int, Table], header: list[segments.Segment]) -> list[segments.Segment]:
    """A scan's segments with other Huffman tables, in libjpeg's order."""
    names = sorted(tables, key=lambda name: (name % AC, name))
    own = [(HUFFMAN, bytes([name]) + tables[name].counts + tables[name].symbols) for name in names]
    others = [each for each in header if each[0] != HUFFMAN]
    return sorted(others + own, key=lambda each: {HUFFMAN: 1, RESTARTS: 2, segments.SCAN: 3}.get(each[0], 0))
