"""What the boxes of an AVIF or HEIC file say that the decoders do not pass on (ISO/IEC 23008-12)."""

import math
import struct
from collections.abc import Iterator
from fractions import Fraction

Span = tuple[int, int]


class Boxes:
    """The properties of the primary picture."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        start, end = self._find(b"meta", (0, len(data)))
        self._meta = start + 4, end
        holder = self._find(b"iprp", self._meta)
        self._all = list(self._boxes(self._find(b"ipco", holder)))
        start, end = self._find(b"pitm", self._meta)
        numbers = self._associations(self._find(b"ipma", holder)).get(
            int.from_bytes(data[start + 4 : end]), []
        )
        self._primary = [self._all[number - 1] for number in numbers if 0 < number <= len(self._all)]

    def crop(self, size: tuple[int, int]) -> tuple[int, int, int, int] | None:
        """The clean aperture of a picture that was decoded whole, at `size`. It comes before any turn."""
        aperture, extent = self._property(b"clap", self._primary), self._property(b"ispe", self._primary)
        if not aperture or struct.unpack(">4xII", extent) != size:
            return None
        numbers = struct.unpack(">4IiIiI", aperture)
        width, height, across, down = (Fraction(*numbers[at : at + 2]) for at in range(0, 8, 2))
        left = math.floor((size[0] - width) / 2 + across + Fraction(1, 2))
        top = math.floor((size[1] - height) / 2 + down + Fraction(1, 2))
        return max(left, 0), max(top, 0), min(left + round(width), size[0]), min(top + round(height), size[1])

    def cicp(self) -> bytes | None:
        """The colour primaries and the transfer function, as PNG writes them for full-range RGB."""
        nclx = self._property(b"colr", self._primary + self._all, b"nclx")  # a grid may leave it to its tiles
        return bytes([nclx[5], nclx[7], 0, 1]) if nclx else None

    def depth(self) -> int:
        return max(self._property(b"pixi", self._primary + self._all)[5:], default=8)

    def has_full_chroma(self) -> bool:
        configuration = self._property(b"av1C", self._primary + self._all)
        return bool(configuration) and not configuration[2] & 0b1100

    def has_gain_map(self) -> bool:
        kinds = (self._data[start:end] for kind, (start, end) in self._all if kind == b"auxC")
        return b"tmap" in self._item_types().values() or any(b"hdrgainmap" in kind for kind in kinds)

    def without_exif(self) -> bytes:
        patched = bytearray(self._data)
        for at, kind in self._item_types().items():
            if kind == b"Exif":
                patched[at : at + 4] = b"skip"
        return bytes(patched)

    def with_cicp(self, cicp: bytes) -> bytes:
        patched = bytearray(self._data)
        for kind, (start, _) in self._primary:
            if kind == b"colr" and patched[start : start + 4] == b"nclx":
                patched[start + 4 : start + 8] = struct.pack(">HH", *cicp[:2])
        return bytes(patched)

    def _item_types(self) -> dict[int, bytes]:
        """By their place in the file."""
        start, end = self._find(b"iinf", self._meta)
        entries = self._boxes((start + (8 if self._data[start] else 6), end))
        places = (start + (10 if self._data[start] > 2 else 8) for _, (start, _) in entries)
        return {at: self._data[at : at + 4] for at in places}

    def _property(self, wanted: bytes, among: list[tuple[bytes, Span]], prefix: bytes = b"") -> bytes:
        bodies = (self._data[start:end] for kind, (start, end) in among if kind == wanted)
        return next((body for body in bodies if body.startswith(prefix)), b"")

    def _associations(self, span: Span) -> dict[int, list[int]]:
        """Each item's properties, counted from 1."""
        data, (at, end), found = self._data, span, {}
        name_bytes, number_bytes = 4 if data[at] else 2, 1 + (data[at + 3] & 1)
        at += 8
        while at + name_bytes < end:
            item, start = int.from_bytes(data[at : at + name_bytes]), at + name_bytes + 1
            at = start + data[start - 1] * number_bytes
            numbers = (data[place : place + number_bytes] for place in range(start, at, number_bytes))
            found[item] = [int.from_bytes(number) % (1 << 8 * number_bytes - 1) for number in numbers]
        return found

    def _find(self, wanted: bytes, within: Span) -> Span:
        """An empty span if there is none, as in a sequence without a still picture."""
        return next((span for kind, span in self._boxes(within) if kind == wanted), (0, 0))

    def _boxes(self, within: Span) -> Iterator[tuple[bytes, Span]]:
        at, end = within
        while at + 8 <= end:
            (size, kind), start = struct.unpack_from(">I4s", self._data, at), at + 8
            if size == 1:
                size, start = int.from_bytes(self._data[start : start + 8]), start + 8
            at = end if size < 8 else min(at + size, end)
            yield kind, (start, at)
