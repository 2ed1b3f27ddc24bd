"""Known kinds of file among other bytes, and where each ends.

Every signature is 48 bits or longer, or must also unpack, since a picture's noise is millions of bytes long.
"""

import bz2
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from underpaint.lab.inspection.findings import Content
from underpaint.lab.inspection.layouts import layout_of
from underpaint.lab.inspection.texts import as_text

MOST_UNPACKED = 1 << 24  # bytes
_MOST_TRIES = 32
_ZLIB = re.compile(rb"\x78[\x01\x5e\x9c\xda]")

Ending = Callable[[bytes, int], int | None]  # from the start: the end, or None if this is no such file


def _to_the_last_byte(data: bytes, start: int) -> int:
    return len(data)


def _by_layout(data: bytes, start: int) -> int | None:
    layout = layout_of(data, start)
    return layout.end if layout else None


def _through(closing: bytes) -> Ending:
    """To the last match, since an archive may hold another, and a PDF may have been revised."""
    return lambda data, start: max(
        (found.end() for found in re.compile(closing, re.DOTALL).finditer(data, start)), default=len(data)
    )


def _zip(data: bytes, start: int) -> int:
    record = data.rfind(b"PK\x05\x06", start)
    return (
        len(data) if record < 0 else record + 22 + int.from_bytes(data[record + 20 : record + 22], "little")
    )


def _seven_zip(data: bytes, start: int) -> int:
    return start + 32 + sum(int.from_bytes(data[start + at : start + at + 8], "little") for at in (12, 20))


def _tar(data: bytes, start: int) -> int:
    while data[start + 257 : start + 262] == b"ustar" and (
        size := re.match(rb" *[0-7]+", data[start + 124 : start + 136])
    ):
        start += 512 + -(-int(size[0], 8) // 512) * 512
    return start + 1024


def _unpack(unpacker: Any, data: bytes, start: int) -> tuple[bytes, int] | None:
    """The contents as far as the limit, and where the stream ends."""
    try:
        unpacked = unpacker.decompress(memoryview(data)[start:], MOST_UNPACKED)
    except (OSError, EOFError, lzma.LZMAError, zlib.error):
        return None
    if unpacker.eof:
        return unpacked, len(data) - len(unpacker.unused_data)
    return (unpacked, len(data)) if len(unpacked) == MOST_UNPACKED else None


def _by_unpacking(make: Callable[[], Any]) -> Ending:
    return lambda data, start: found[1] if (found := _unpack(make(), data, start)) else None


@dataclass(frozen=True)
class Signature:
    pattern: bytes
    what: str
    suffix: str
    ending: Ending = _to_the_last_byte
    lead: int = 0  # bytes of the file before the pattern
    is_media: bool = False  # a picture or a video, which metadata holds for honest reasons


# A pattern starts with a fixed byte that is neither 0 nor 255, or the search would crawl over flat areas.
_SIGNATURES = (
    Signature(
        rb"PK\x03\x04[\x0a-\x3f][\0\x03]..[\0\x08\x09\x0c\x0e\x5d\x5f\x63]\0", "a ZIP archive", "zip", _zip
    ),
    Signature(rb"7z\xbc\xaf\x27\x1c\0", "a 7z archive", "7z", _seven_zip),
    Signature(
        rb"Rar!\x1a\x07[\0\x01]", "a RAR archive", "rar", _through(rb"\xc4={\0@\x07\0|\x1dwVQ\x03\x05\x04\0")
    ),
    Signature(rb"ustar(?:\x0000|  \0)", "a tar archive", "tar", _tar, lead=257),
    Signature(
        rb"\x1f\x8b\x08[\0-\x1f]....[\0\x02\x04][\0-\x13\xff]",
        "gzip data",
        "gz",
        _by_unpacking(lambda: zlib.decompressobj(31)),
    ),
    Signature(rb"BZh[1-9]1AY&SY", "bzip2 data", "bz2", _by_unpacking(bz2.BZ2Decompressor)),
    Signature(
        rb"\xfd7zXZ\0\0", "xz data", "xz", _by_unpacking(lambda: lzma.LZMADecompressor(memlimit=1 << 27))
    ),
    Signature(rb"%PDF-[12]\.\d", "a PDF document", "pdf", _through(rb"%%EOF\r?\n?")),
    Signature(rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Office document", "bin"),
    Signature(rb"SQLite format 3\0", "an SQLite database", "sqlite"),
    Signature(rb"\x7fELF[\x01\x02][\x01\x02]\x01", "a Linux program", "bin"),
    Signature(rb"MZ(?:\x90\0\x03|P\0\x02|x\0\x01)\0\0\0\x04\0", "a Windows program", "bin"),
    Signature(rb"Salted__", "data encrypted by OpenSSL", "bin"),
    Signature(rb"age-encryption\.org/v1\n", "data encrypted by age", "bin"),
    Signature(rb"OPENSTEGO", "a message from OpenStego", "bin"),
    Signature(rb"ID3[\x02-\x04]\0\0[\0\x01]", "an MP3 sound", "mp3"),
    Signature(rb"OggS\0\x02\0\0", "an Ogg sound", "ogg"),
    Signature(rb"RIFF....WAVE", "a WAV sound", "wav", _by_layout, is_media=True),
    Signature(rb"\x89PNG\r\n\x1a\n", "a PNG picture", "png", _by_layout, is_media=True),
    Signature(rb"GIF8[79]a", "a GIF picture", "gif", _by_layout, is_media=True),
    Signature(rb"RIFF....WEBP", "a WebP picture", "webp", _by_layout, is_media=True),
    Signature(
        rb"\xd8\xff(?:\xe0\0.JF|\xe1..(?:Exif|http)|\xe2..[A-Z]{3}|\xdb\0[\x43\x84]\0|\xee\0\x0eAd|\xc4\x01\xa2\0)",
        "a JPEG picture",
        "jpg",
        _by_layout,
        lead=1,
        is_media=True,
    ),
    Signature(rb"ftyp(?:hei[cx]|mif1|avif)", "a HEIC or AVIF picture", "heif", _by_layout, 4, is_media=True),
    Signature(rb"ftyp(?:iso.|mp4.|qt  |M4. |3gp.)", "a video", "mp4", _by_layout, 4, is_media=True),
)
ANY_SIGNATURE = re.compile(b"|".join(each.pattern for each in _SIGNATURES), re.DOTALL)


@dataclass(frozen=True)
class Carved:
    start: int
    end: int
    content: Content
    is_media: bool = False


def files_in(data: bytes) -> Iterator[Carved]:
    """In order, without those that lie inside another."""
    at = 0
    for _ in range(_MOST_TRIES):
        if not (found := ANY_SIGNATURE.search(data, at)):
            return
        kind = next(each for each in _SIGNATURES if re.match(each.pattern, found[0], re.DOTALL))
        start, at = found.start() - kind.lead, found.end()
        if start >= 0 and (end := kind.ending(data, start)):
            at = max(at, min(end, len(data)))
            yield Carved(start, at, Content(data[start:at], kind.what, kind.suffix), kind.is_media)


def zlib_stream_in(data: bytes, within: int) -> Carved | None:
    """One that starts in the first bytes. Its content is unpacked, since no common program opens it."""
    for found in islice(_ZLIB.finditer(data, 0, within + 2), 4):
        unpacked, end = _unpack(zlib.decompressobj(), data, found.start()) or (b"", 0)
        if len(unpacked) == MOST_UNPACKED:
            return Carved(found.start(), end, Content(data[found.start() :], "zlib data", "zlib"))
        if unpacked:
            inner = identified(unpacked)
            content = Content(unpacked, f"{inner.what}, compressed with zlib", inner.suffix, inner.text)
            return Carved(found.start(), end, content)
    return None


def may_start_zlib(head: bytes, within: int) -> bool:
    """Noise seldom gets far into a stream without breaking a rule."""
    for found in _ZLIB.finditer(head, 0, within + 2):
        with suppress(zlib.error):
            zlib.decompressobj().decompress(head[found.start() :])
            return True
    return False


def identified(data: bytes) -> Content:
    """All of these bytes, named by how they begin."""
    first = next(files_in(data), None)
    if first and first.start == 0:
        return Content(data, first.content.what, first.content.suffix)
    return as_text(data) or Content(data, "data of no known type", "bin")
