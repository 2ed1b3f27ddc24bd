"""Finding a text or a file in a stream of bytes that is otherwise noise."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from underpaint.lab.inspection import signatures, texts
from underpaint.lab.inspection.findings import Content

HEAD_BYTES = 352  # enough to reach a tar's signature behind a short header
_HEADER_BYTES = 48  # what a tool may put before its message
# In bits. Each is far above the logarithm of the number of places where a text is looked for.
_EVIDENCE_AT_START, _EVIDENCE_IN_HEAD, _EVIDENCE_ANYWHERE = 30, 40, 70
_CELL = 32  # bytes, so that a text of 64 fills one
_MOST_CELLS = 64
_COUNTED = re.compile(rb"(\d{1,9}):")


@dataclass(frozen=True)
class Message:
    start: int  # in bytes
    end: int
    content: Content
    evidence: float = math.inf  # in bits


def _trimmed(stream: bytes, start: int, end: int) -> tuple[int, int]:
    """Noise after a text may be printable too, so a length before it is believed if it nearly fits."""
    if counted := _COUNTED.match(stream, start):
        stated = [(counted.end(), int(counted[1]))]
    else:
        stated = [
            (at, int.from_bytes(stream[at - width : at], order) // unit)
            for width in (4, 2, 1)
            for at in range(max(start, width), start + width + 1)
            for order in ("big", "little")
            for unit in (1, 8)
            if width == 4 or at == width
        ]
    slack = (end - start) // 8 + 4
    return next(((at, at + n) for at, n in stated if 0 <= end - at - n <= slack), (start, end))


def _text_at(stream: bytes, found: re.Match[bytes], depth: int) -> Message:
    if found.re is texts.UTF16_RUN:
        text = found[0].decode("utf-16-le")
        evidence = texts.evidence_of_text(text[:256].encode(), depth)
        return Message(*found.span(), texts.text_content(found[0], text), evidence)
    start, end = _trimmed(stream, *found.span())
    content = texts.text_content(stream[start:end], stream[start:end].decode(errors="replace"))
    return Message(start, end, content, texts.evidence_of_text(found[0][:256], depth))


def _text_in_head(stream: bytes, depth: int) -> Message | None:
    for pattern in texts.UTF8_RUN, texts.UTF16_RUN:
        for found in pattern.finditer(stream, 0, _HEADER_BYTES + 64):
            if len(found[0]) >= texts.SHORTEST and len(set(found[0])) >= 8:
                message = _text_at(stream, pattern.match(stream, found.start()) or found, depth)
                if message.evidence > (_EVIDENCE_AT_START if found.start() <= 8 else _EVIDENCE_IN_HEAD):
                    return message
    return None


def is_promising(head: bytes, depth: int) -> bool:
    """Whether the rest of a stream is worth reading, from its first `HEAD_BYTES`."""
    return bool(
        signatures.ANY_SIGNATURE.search(head)
        or signatures.may_start_zlib(head, 8)
        or _text_in_head(head, depth)
    )


def _file(carved: signatures.Carved) -> Message:
    return Message(carved.start, carved.end, carved.content)


def message_at_start(stream: bytes, depth: int) -> Message | None:
    """`depth` is the number of bits that each sample gave."""
    carved = next(signatures.files_in(stream), None)
    if carved := carved if carved and carved.start < HEAD_BYTES else signatures.zlib_stream_in(stream, 8):
        return _file(carved)
    return _text_in_head(stream, depth)


def _shifted(stream: np.ndarray, shift: int, reverse: bool) -> bytes:
    bits = np.unpackbits(stream)[shift:]
    return np.packbits(bits, bitorder="little" if reverse else "big").tobytes()


def texts_anywhere(stream: bytes) -> Iterator[tuple[Message, int, bool]]:
    """From a stream of one bit a sample: each text, its shift in bits, and whether its bytes are reversed.

    In ASCII every eighth bit is zero, however the bytes are cut, so few places need a closer look.
    """
    data = np.frombuffer(stream, np.uint8)
    words = data[: len(data) // _CELL * _CELL].view(np.uint64).reshape(-1, _CELL // 8)
    seen = words[:, 0] | words[:, 1] | words[:, 2] | words[:, 3]
    for fold in 32, 16, 8:
        seen |= seen >> np.uint64(fold)
    cells = np.flatnonzero(~np.isin(seen.astype(np.uint8), (0, 255)))
    variety = np.count_nonzero(np.diff(np.sort(words[cells].view(np.uint8), kind="stable")), axis=1)
    done = 0
    for cell in cells[variety >= 9][:_MOST_CELLS].tolist():
        if (at := cell * _CELL) < done:
            continue
        for zero in np.flatnonzero(np.unpackbits(~seen[cell : cell + 1].astype(np.uint8))).tolist():
            for shift, reverse in (zero, False), ((zero + 1) % 8, True):
                near = _shifted(data[max(at - _CELL, 0) : at + 2 * _CELL], shift, reverse)
                run = max(texts.UTF8_RUN.findall(near), key=len, default=b"")
                if len(run) >= _CELL and texts.evidence_of_text(run, 1) > _EVIDENCE_ANYWHERE / 2:
                    whole = _shifted(data, shift, reverse)
                    runs = texts.UTF8_RUN.finditer(whole, max(done, at - 64 * _CELL))
                    found = next((each for each in runs if each.end() > at + _CELL // 2), None)
                    if found and (message := _text_at(whole, found, 1)).evidence > _EVIDENCE_ANYWHERE:
                        done = message.end
                        yield message, shift, reverse


def files_anywhere(stream: bytes) -> Iterator[Message]:
    return map(_file, signatures.files_in(stream))
