"""Finding a text or a file in a stream of bytes that is otherwise noise."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from underpaint.lab.inspection import signatures, texts
from underpaint.lab.inspection.findings import Content
from underpaint.lab.inspection.texts import BitOrder, Source
from underpaint.support.arrays import Bytes

HEAD_BYTES = 352  # enough to reach a tar's signature behind a short header
_HEADER_BYTES = 48  # what a tool may put before its message
# In bits. The more places a text is looked for in, and the shorter it may be, the more it takes.
_EVIDENCE_IF_LONG, _EVIDENCE_AT_START, _EVIDENCE_IN_HEAD, _EVIDENCE_ANYWHERE = 12, 29, 38, 50
LONGEST_LENGTH = 4  # bytes, of a length before a message
_LONG = 56  # bytes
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
        # A length may end in a printable byte, and so be taken for the text's first.
        places = [(4, at) for at in range(max(start, 4), start + 5)] + [(start, start)] * (0 < start < 3)
        lengths = [
            (at, int.from_bytes(stream[at - n : at], way)) for n, at in places for way in texts.BIT_ORDERS
        ]
        stated = lengths + [(at, bits // 8) for at, bits in lengths if at >= 4 and bits % 8 == 0]
    slack = (end - start) // 8 + 4
    return next(((at, at + n) for at, n in stated if 0 <= end - at - n <= slack), (start, end))


def _text_at(stream: bytes, found: re.Match[bytes], source: Source) -> Message:
    if found.re is texts.UTF16_RUN:
        text = found[0].decode("utf-16-le")
        evidence = texts.evidence_of_text(text.encode()[: texts.JUDGED], source)
        return Message(*found.span(), texts.text_content(found[0], text), evidence)
    start, end = _trimmed(stream, *found.span())
    content = texts.text_content(stream[start:end], stream[start:end].decode(errors="replace"))
    return Message(start, end, content, texts.evidence_of_text(found[0][: texts.JUDGED], source))


def _text_in_head(stream: bytes, source: Source) -> Message | None:
    for pattern in texts.UTF8_RUN, texts.UTF16_RUN:
        for found in pattern.finditer(stream, 0, _HEADER_BYTES + 64):
            if len(found[0]) >= texts.SHORTEST and len(set(found[0])) >= texts.LEAST_VARIETY:
                message = _text_at(stream, pattern.match(stream, found.start()) or found, source)
                at_start = _EVIDENCE_IF_LONG if len(found[0]) >= _LONG else _EVIDENCE_AT_START
                if message.evidence > (at_start if found.start() <= LONGEST_LENGTH else _EVIDENCE_IN_HEAD):
                    return message
    return None


def is_promising(head: bytes, source: Source) -> bool:
    """Whether the rest of a stream is worth reading, from its first `HEAD_BYTES`."""
    return bool(
        signatures.ANY_SIGNATURE.search(head)
        or signatures.may_start_zlib(head, 8)
        or _text_in_head(head, source)
    )


def _file(carved: signatures.Carved) -> Message:
    return Message(carved.start, carved.end, carved.content)


def message_at_start(stream: bytes, source: Source) -> Message | None:
    carved = next(signatures.files_in(stream), None)
    if carved := carved if carved and carved.start < HEAD_BYTES else signatures.zlib_stream_in(stream, 8):
        return _file(carved)
    return _text_in_head(stream, source)


def _cells_like_ascii(data: Bytes) -> Iterator[tuple[int, int, BitOrder]]:
    """Each such cell, with its shift and bit order. In ASCII every eighth bit is 0, however it is cut."""
    words = data[: len(data) // _CELL * _CELL].view(np.uint64).reshape(-1, _CELL // 8)
    seen = words[:, 0] | words[:, 1] | words[:, 2] | words[:, 3]
    for fold in 32, 16, 8:
        seen |= seen >> np.uint64(fold)
    zeros = ~seen.astype(np.uint8)
    # More than three such bits, or a second one half a byte away, is a flat area or a constant channel.
    cells = np.flatnonzero((zeros > 0) & (np.bitwise_count(zeros) <= 3) & (zeros & zeros >> 4 == 0))
    variety = np.count_nonzero(np.diff(np.sort(words[cells].view(np.uint8), kind="stable")), axis=1)
    cells = cells[variety > texts.LEAST_VARIETY]
    for bit in range(8):
        if not len(having := cells[zeros[cells] >> 7 - bit & 1 == 1]):
            continue
        for shift, order in zip((bit, (bit + 1) % 8), texts.BIT_ORDERS, strict=True):
            bits = np.unpackbits(words[having].view(np.uint8), axis=1)[:, shift : shift - 8]
            letters = np.packbits(bits, axis=1, bitorder=order)
            printable = ((letters >= 32) & (letters < 127) | np.isin(letters, (9, 10, 13))).all(axis=1)
            yield from ((_CELL * cell, shift, order) for cell in having[printable][:_MOST_CELLS].tolist())


def _shifted(stream: Bytes, shift: int, source: Source) -> bytes:
    return np.packbits(np.unpackbits(stream)[shift:], bitorder=source.bit_order).tobytes()


def texts_anywhere(stream: bytes, source: Source) -> Iterator[tuple[Message, Source]]:
    """From a stream of one bit a sample, high bit first. A text may start at any bit, and in either order."""
    data, done = np.frombuffer(stream, np.uint8), 0
    for at, shift, bit_order in sorted(_cells_like_ascii(data)):
        start, way = max(at - 4 * _CELL, 0), replace(source, bit_order=bit_order)
        if at < done:
            continue
        runs = texts.UTF8_RUN.finditer(_shifted(data[start : at + 4 * _CELL], shift, way))
        run = next(each[0] for each in runs if each.end() > at - start + _CELL // 2)
        if texts.evidence_of_text(run, way) > _EVIDENCE_ANYWHERE:
            whole = _shifted(data, shift, way)
            runs = texts.UTF8_RUN.finditer(whole, max(at - _MOST_CELLS * _CELL, 0))
            message = _text_at(whole, next(each for each in runs if each.end() > at + _CELL // 2), way)
            done = message.end
            yield message, way


def files_anywhere(stream: bytes) -> Iterator[Message]:
    return map(_file, signatures.files_in(stream))
