"""Where each kind of picture file ends, and the parts of it that hold no pixels."""

import re
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

MOST_PARTS = 1 << 20  # a file of nothing but empty parts must not take minutes
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_BOX_NAME = re.compile(rb"[\w \xa9]{4}")
_BOXES = b"ftyp meta mdat moov moof mfra free skip wide uuid mpvd sefd sidx styp"
_TIFF_SIZES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4), 1))
_TIFF_DIRECTORIES = (330, 34665, 34853, 40965)
_TIFF_RANGES = ((273, 279), (324, 325), (513, 514))  # the tags of offsets, and of their lengths


@dataclass(frozen=True)
class Part:
    name: str  # the format's own: "tEXt", "APP1"
    offset: int
    body: bytes = field(repr=False)


@dataclass
class Layout:
    format: str
    part_word: str  # "chunk", "segment"
    end: int | None = None  # None if the file breaks off, or cannot be followed
    parts: list[Part] = field(default_factory=list)


Walk = Iterator[Part | int]  # each part, and last the end


def _png(data: bytes, at: int) -> Walk:
    at += 8
    while True:
        length, name = struct.unpack_from(">I4s", data, at)
        yield Part(name.decode("latin-1"), at + 8, data[at + 8 : at + 8 + length])
        at += 12 + length
        if name == b"IEND":
            yield at


def _jpeg(data: bytes, at: int) -> Walk:
    at, in_scan = at + 2, False
    while found := _JPEG_MARKER.search(data, at):
        if not in_scan and found.start() > at:
            yield Part("gap", at, data[at : found.start()])
        marker, at = found[0][1], found.end()
        if marker == 0xD9:
            yield at
        end, in_scan = at + max(struct.unpack_from(">H", data, at)[0], 2), marker == 0xDA
        name = "COM" if marker == 0xFE else f"APP{marker - 0xE0}" if marker >= 0xE0 else "coding"
        yield Part(name, at + 2, data[at + 2 : end])
        at = end


def _gif(data: bytes, at: int) -> Walk:
    def palette(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    at += 13 + palette(data[at + 10])
    while data[at] != ord(";"):
        if data[at] == ord("!"):
            name = {0xF9: "timing", 0xFE: "comment", 0xFF: "application"}.get(data[at + 1], "extension")
            at += 2
        else:
            name, at = "frame", at + 11 + palette(data[at + 9])
        start, body = at, bytearray()
        while length := data[at]:
            body += data[at + 1 : at + 1 + length]
            at += 1 + length
        at += 1
        yield Part(name, start, b"" if name == "frame" else bytes(body))
    yield at + 1


def _riff(data: bytes, at: int) -> Walk:
    end = at + 8 + struct.unpack_from("<I", data, at + 4)[0]
    at += 12
    while at + 8 <= end:
        name, length = struct.unpack_from("<4sI", data, at)
        if at + 8 + length > end:
            break
        yield Part(name.decode("latin-1"), at + 8, data[at + 8 : at + 8 + length])
        at += 8 + length + length % 2
    yield min(at, end)


def _bmp(data: bytes, at: int) -> Walk:
    start, header = struct.unpack_from("<II", data, at + 10)
    shape = "<HHHH" if header == 12 else "<iiHHIIiiI"
    width, height, _, depth, packing, length, _, _, colours = (
        *struct.unpack_from(shape, data, at + 18),
        *[0] * 5,
    )[:9]
    if packing in (0, 3, 6):
        length = (abs(width) * depth + 31) // 32 * 4 * abs(height)
    masks = 12 * (header == 40 and packing == 3)
    used = 14 + header + masks + (3 if header == 12 else 4) * (colours or (depth <= 8) << depth)
    profile, profile_length = struct.unpack_from("<II", data, at + 126) if header >= 124 else (0, 0)
    if used < start and not used <= 14 + profile < start:
        yield Part("gap", at + used, data[at + used : at + start])
    yield at + max(start + length, 14 + profile + profile_length)


def _boxes(data: bytes, at: int) -> Walk:
    """HEIC, AVIF and MP4."""
    while at + 8 <= len(data):
        (length, name), header = struct.unpack_from(">I4s", data, at), 8
        if length == 1:
            length, header = int.from_bytes(data[at + 8 : at + 16]), 16
        elif length == 0 and name == b"mdat":
            length = len(data) - at
        if not (header <= length <= len(data) - at and _BOX_NAME.fullmatch(name)):
            if name in _BOXES.split():
                return
            break
        body = b"" if name == b"mdat" else data[at + header : at + length]
        yield Part(name.decode("latin-1"), at + header, body)
        at += length
    yield at


def _tiff(data: bytes, at: int) -> Walk:
    """It has no mark at its end, so that is the last byte which anything points to."""
    order = "<" if data[at] == ord("I") else ">"
    pending, seen, end, unread = list(struct.unpack_from(order + "I", data, at + 4)), {0}, 8, len(data)
    while pending and unread > 0:  # directories that overlap could be read without end
        if (directory := pending.pop()) in seen:
            continue
        seen.add(directory)
        first = directory + 2
        last = first + 12 * struct.unpack_from(order + "H", data, at + directory)[0]
        numbers = {}
        for entry in range(first, last, 12):
            tag, kind, count, offset = struct.unpack_from(order + "HHII", data, at + entry)
            length = _TIFF_SIZES.get(kind, 0) * count
            offset = offset if length > 4 else entry + 8
            end, unread = max(end, offset + length), unread - 12
            if kind in (3, 4, 13) and unread > 0:
                numbers[tag] = struct.unpack_from(f"{order}{count}{'HI'[kind > 3]}", data, at + offset)
                unread -= length // 2
            elif tag in (270, 37510):
                yield Part("comment", at + offset, data[at + offset : at + offset + min(length, 1 << 16)])
        pending += [*struct.unpack_from(order + "I", data, at + last)]
        pending += [offset for tag in _TIFF_DIRECTORIES for offset in numbers.get(tag, ())]
        for offsets, lengths in _TIFF_RANGES:
            end = max([end, *map(sum, zip(numbers.get(offsets, ()), numbers.get(lengths, ()), strict=False))])
        end = max(end, last + 4)
    if not pending:
        yield at + end


_FORMATS: tuple[tuple[bytes, str, str, Callable[[bytes, int], Walk]], ...] = (
    (rb"\x89PNG", "PNG", "chunk", _png),
    (rb"\xff\xd8", "JPEG", "segment", _jpeg),
    (rb"GIF8", "GIF", "block", _gif),
    (rb"RIFF", "WebP", "chunk", _riff),
    (rb"BM", "BMP", "part", _bmp),
    (rb"....ftyp", "HEIF", "box", _boxes),
    (rb"II\*\0|MM\0\*", "TIFF", "tag", _tiff),
)


def layout_of(data: bytes, start: int = 0) -> Layout | None:
    """Of the file that begins at `start`. Offsets count from the beginning of `data`."""
    for magic, name, part_word, walk in _FORMATS:
        if re.match(magic, data[start : start + 8], re.DOTALL):
            layout = Layout(name, part_word)
            with suppress(struct.error, IndexError):
                for _, step in zip(range(MOST_PARTS), walk(data, start), strict=False):
                    if isinstance(step, int):
                        layout.end = step if step <= len(data) else None
                        break
                    layout.parts.append(step)
            return layout
    return None
