"""A JPEG file as a frame of blocks and the scans that code them (ITU-T T.81, annexes A and B)."""

import io
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from PIL import Image

from underpaint.errors import BadInputError
from underpaint.pictures import segments
from underpaint.pictures.coefficients.huffman import AC, DC, Table
from underpaint.pictures.segments import Segment
from underpaint.support.arrays import Integers

HUFFMAN, QUANTISERS, RESTARTS = 0xC4, 0xDB, 0xDD
ZIGZAG = np.array(sorted(range(64), key=lambda at: ((line := at // 8 + at % 8), at if line % 2 else -at)))
PADDING = -1  # a block that only fills an MCU beyond the picture's edge

_SEQUENTIAL, _PROGRESSIVE = (0xC0, 0xC1), 0xC2
_MOST_SCANS = 100  # each costs a pass over the picture, however few its bytes; encoders write about ten
_END_OF_SCAN, _RESTART = re.compile(b"\xff[^\0\xd0-\xd7\xff]"), re.compile(b"\xff[\xd0-\xd7]")


class UnusualJpegError(BadInputError):
    """A viewer may show it, yet its coefficients cannot be read, and so none can hold a secret."""


@dataclass(frozen=True)
class Component:
    name: int
    across: int  # blocks in an MCU
    down: int
    quantiser: int
    blocks: Integers  # rows x columns of numbers, which run on through all components


@dataclass(frozen=True)
class Scan:
    segments: list[Segment]  # all since the last scan but metadata, ending with its own header
    intervals: list[bytes]  # between restart markers, without stuffing
    tables: dict[int, Table]
    blocks: Integers  # MCUs x blocks
    components: list[int]  # for each block of an MCU, like the next two
    dc_tables: list[int]
    ac_tables: list[int]
    band: slice  # in zigzag order
    refines: bool
    shift: int
    interval: int  # MCUs

    @property
    def is_sequential(self) -> bool:
        return self.band == slice(0, 64)


class Structure:
    def __init__(self, data: bytes) -> None:
        header, _ = segments.parse(data)
        marker, frame = next((each for each in header if each[0] in (*_SEQUENTIAL, _PROGRESSIVE)), (0, b""))
        if not frame or frame[0] != 8:
            raise UnusualJpegError("this JPEG is arithmetic, lossless or 12-bit; save it as an ordinary one")
        self._data, self._progressive = data, marker == _PROGRESSIVE
        height, width, count = struct.unpack_from(">HHB", frame, 1)
        if count not in (1, 3, 4):
            raise UnusualJpegError("this JPEG has an unusual number of colour components")
        names, factors, numbers = (frame[6 + part : 6 + 3 * count : 3] for part in range(3))
        if max(numbers) > 3:  # a decoder does not notice this if no scan has that component
            raise BadInputError("this JPEG is damaged: it names a quantisation table that it lacks")
        across, down = np.divmod(list(factors), 16)
        self._mcus = -(-height // (8 * int(max(down)))), -(-width // (8 * int(max(across))))
        self.components: list[Component] = []
        self.block_count = 0
        for name, columns, rows, number in zip(names, across.tolist(), down.tolist(), numbers, strict=True):
            shape = -(-height * rows // (8 * int(max(down)))), -(-width * columns // (8 * int(max(across))))
            blocks = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape) + self.block_count
            self.components.append(Component(name, columns, rows, number, blocks))
            self.block_count += blocks.size
        self.quantisers: dict[int, Integers] = {}
        self.scans = list(self._scans())

    def _scans(self) -> Iterator[Scan]:
        tables, interval, at = dict(_standard_tables()), 0, len(segments.START)
        for _ in range(_MOST_SCANS):
            found, place = segments.up_to_scan(self._data, at)
            if place is None:
                return
            start = place + 2 + int.from_bytes(self._data[place + 2 : place + 4])
            header, ending = self._data[place + 4 : start], _END_OF_SCAN.search(self._data, start)
            at = ending.start() if ending else len(self._data)
            for marker, body in found:
                if marker == HUFFMAN:
                    tables.update(Table.all_in(body))
                elif marker == QUANTISERS:
                    self.quantisers = dict(_quantisers(body)) | self.quantisers
                elif marker == RESTARTS:
                    interval = int.from_bytes(body)
            own = [*(each for each in found if not segments.is_metadata(each)), (segments.SCAN, header)]
            parts = [part.replace(b"\xff\0", b"\xff") for part in _RESTART.split(self._data[start:at])]
            yield self._scan(own, parts, dict(tables), interval)
        raise UnusualJpegError(f"this JPEG has {_MOST_SCANS} scans or more; save it as an ordinary one")

    def _scan(self, own: list[Segment], parts: list[bytes], tables: dict[int, Table], interval: int) -> Scan:
        header, left = own[-1][1], dict(enumerate(self.components))
        grids, members = [], []
        for name, choice in zip(header[1:-3:2], header[2:-3:2], strict=True):
            number = min(number for number, each in left.items() if each.name == name)  # names may repeat
            component = left.pop(number)
            grids.append(self._in_mcus(component) if header[0] > 1 else component.blocks.reshape(-1, 1))
            members += [(number, DC + choice // 16, AC + choice % 16)] * grids[-1].shape[1]
        first, last, precision = header[-3:] if self._progressive else (0, 63, 0)
        if self._progressive and not (last == 0 == first or (0 < first <= last < 64 and len(grids) == 1)):
            raise ValueError("no such progression")
        blocks, (components, dc_tables, ac_tables) = np.hstack(grids), map(list, zip(*members, strict=True))
        interval = interval or len(blocks)
        count, band = -(-len(blocks) // interval), slice(first, last + 1)
        if len(parts) < count:
            raise ValueError("restart markers are missing")
        coding = band, precision >= 16, precision % 16, interval
        return Scan(own, parts[:count], tables, blocks, components, dc_tables, ac_tables, *coding)

    def _in_mcus(self, component: Component) -> Integers:
        (rows, columns), down, across = self._mcus, component.down, component.across
        grid = np.full((rows * down, columns * across), PADDING, np.int32)
        grid[: component.blocks.shape[0], : component.blocks.shape[1]] = component.blocks
        return grid.reshape(rows, down, columns, across).swapaxes(1, 2).reshape(rows * columns, -1)


def _quantisers(segment: bytes) -> Iterator[tuple[int, Integers]]:
    while segment:
        width, steps = 2 if segment[0] >= 16 else 1, np.empty(64, np.uint16)
        steps[ZIGZAG] = np.frombuffer(segment, f">u{width}", 64, 1)
        yield segment[0] % 16, steps.reshape(8, 8)
        segment = segment[1 + 64 * width :]


@cache
def _standard_tables() -> dict[int, Table]:
    """A frame of Motion JPEG leaves them out. Pillow writes them by default."""
    stream = io.BytesIO()
    Image.new("RGB", (1, 1)).save(stream, "JPEG")
    found, _ = segments.parse(stream.getvalue())
    return dict(each for marker, body in found if marker == HUFFMAN for each in Table.all_in(body))
