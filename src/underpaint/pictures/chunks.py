"""A PNG file's text, EXIF and colour chunks, which Pillow refuses when they are large or damaged."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_SIGNATURE_BYTES = 8
_TAKEN = (b"tEXt", b"zTXt", b"iTXt", b"eXIf", b"iCCP", b"cICP")
_MOST_INFLATED = 32 << 20  # in one file


def split_metadata(data: bytes) -> tuple[bytes, dict[Any, Any]]:
    """The file without those chunks, and what they say, under the keys of Pillow's `info`."""
    info: dict[Any, Any] = {}
    view, kept, start, allowance = memoryview(data), [], 0, _MOST_INFLATED
    for kind, at, end in _chunks(data):
        if kind in _TAKEN:
            kept.append(view[start:at])
            start = end
            with suppress(ValueError, IndexError, zlib.error):
                key, value, deflated = _content(kind, data[at + 8 : end - 4])
                if deflated:
                    limit, allowance = allowance, 1  # a damaged stream uses up the allowance
                    value = zlib.decompressobj().decompress(value, limit)
                    allowance = max(limit - len(value), 1)
                info.setdefault(key, value)
    return b"".join([*kept, view[start:]]) if kept else data, info


def _chunks(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    at = _SIGNATURE_BYTES
    while at + 12 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        if kind == b"IEND":
            return
        yield kind, at, at + 12 + length
        at += 12 + length


def _content(kind: bytes, body: bytes) -> tuple[str, bytes, bool]:
    """A key, its value, and whether that is deflated."""
    if kind in (b"eXIf", b"cICP"):
        return "exif" if kind == b"eXIf" else "cicp", body, False
    keyword, rest = body.split(b"\0", 1)
    if kind == b"iCCP":
        return "icc_profile", rest[1:], True
    key = "text " + keyword.decode("latin-1")  # set apart, so that a text cannot pose as anything else
    if kind == b"iTXt":
        return key, rest[2:].split(b"\0", 2)[2], bool(rest[0])
    return (key, rest[1:], True) if kind == b"zTXt" else (key, rest, False)
