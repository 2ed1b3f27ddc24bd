"""Telling text from noise that happens to be printable."""

import math
import re
import string
from collections import Counter
from functools import lru_cache

import numpy as np

from underpaint.lab.inspection.findings import Content
from underpaint.support.text import is_control

SHORTEST = 12  # bytes
_UTF8 = (
    rb"[\t\n\r -~]|[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xef][\x80-\xbf]|\xed[\x80-\x9f])"
    rb"[\x80-\xbf]|\xf0[\x90-\xbf][\x80-\xbf]{2}"
)
UTF8_RUN = re.compile(rb"(?:%b){6,}+" % _UTF8)
UTF16_RUN = re.compile(rb"(?:[\t\n\r -~]\0){%d,}+" % SHORTEST)

_BY_FREQUENCY = "etaoinsrhldcumfpgwybvkxjqz"
_LETTERS = {letter: 0.88**rank + 0.02 for rank, letter in enumerate(_BY_FREQUENCY)}
_PRINTABLE = string.printable[:-2]


def _code_lengths(*groups: tuple[float, dict[str, float] | str]) -> dict[str, float]:
    """From the share of each group of characters. What is left over is for other scripts."""
    shares = Counter[str]()
    for share, members in (*groups, (0.01, _PRINTABLE)):
        weights = dict.fromkeys(members, 1.0) if isinstance(members, str) else members
        shares.update({letter: share * weight / sum(weights.values()) for letter, weight in weights.items()})
    return {letter: -math.log2(share) for letter, share in shares.items()}


_CAPITALS = {letter.upper(): weight for letter, weight in _LETTERS.items()}
_FILLERS = (0.15, " "), (0.04, ".,\n!?'-_:{}"), (0.04, string.digits)
_STYLES = (
    _code_lengths((0.69, _LETTERS), (0.05, _CAPITALS), *_FILLERS),
    _code_lengths((0.04, _LETTERS), (0.70, _CAPITALS), *_FILLERS),
    _code_lengths((0.35, _LETTERS), (0.1, _CAPITALS), (0.3, string.digits), (0.22, "_{} -.:/")),
    _code_lengths((0.97, string.ascii_letters + string.digits + "+/=")),
    _code_lengths((0.97, string.digits + "abcdef")),
    _code_lengths((0.97, _PRINTABLE)),
)


def _foreign_cost(letters: list[int]) -> float:
    """A letter is cheap when it stays in the script of the one before."""
    cost, last = 0.0, 0
    for letter in letters:
        if 0x3000 <= letter < 0xD7A4:  # Chinese, Japanese and Korean
            cost += 16 if 0x3000 <= last < 0xD7A4 else 21
        else:
            cost += 8 if letter >> 7 == last >> 7 else 17 if letter < 0x800 else 24
        last = letter
    return cost


def _cost_as_text(text: str) -> float:
    counts = Counter(letter for letter in text if letter.isascii())
    plain = min(sum(style[letter] * count for letter, count in counts.items()) for style in _STYLES)
    return plain + _foreign_cost([ord(letter) for letter in text if not letter.isascii()])


def _cost_as_picture(data: bytes, depth: int) -> float:
    """The bits that it takes as samples which follow their neighbours, as a smooth picture's do."""
    bits = np.unpackbits(np.frombuffer(data, np.uint8))
    width, least = 4 if depth == 4 else 2 if depth == 2 else 1, float(len(bits))
    symbols = bits.reshape(-1, width) @ (1 << np.arange(width))[::-1]
    for lag in {1, 2, 3, 4} if width > 1 else {1, 2, 3, 4, 6, 9, 12}:
        counts = np.bincount((symbols[lag:] - symbols[:-lag]) % (1 << width))
        counts = counts[counts > 0]
        learning = 2 * (len(counts) - 1) + lag * width
        least = min(least, learning - float(counts @ np.log2(counts / counts.sum())))
    return least


@lru_cache(maxsize=256)
def evidence_of_text(run: bytes, depth: int) -> float:
    """In bits: how much likelier these bytes are as text than as the lowest `depth` bits of a picture.

    Its start is judged as well as the whole, since a text may run on into a flat area that is printable too.
    """
    best = 0.0
    for length in {min(len(run), limit) for limit in (16, 32, 64, 256)}:
        text = run[:length].decode(errors="ignore")
        if len(set(text)) >= 8:
            best = max(best, _cost_as_picture(text.encode(), depth) - _cost_as_text(text))
    return best


def text_content(data: bytes, text: str) -> Content:
    return Content(data, "text", "txt", text)


def as_text(data: bytes) -> Content | None:
    """If all of it is text, but for zeros at its end."""
    wide = data[:2] in (b"\xff\xfe", b"\xfe\xff") or UTF16_RUN.match(data)
    try:
        text = data.decode("utf-16" if wide else "utf-8").rstrip("\0")
    except UnicodeDecodeError:
        # Windows' own encoding, in which most of any European text is still ASCII.
        text = data.decode("cp1252", errors="replace").rstrip("\0")
        if len(text.encode("ascii", "ignore")) < 0.8 * len(text) or len(text) < SHORTEST:
            return None
    sample = text[:4096]
    odd = sum(is_control(letter) and letter not in "\t\n\r\x1b" for letter in sample)
    return text_content(data, text) if text.strip() and odd <= len(sample) // 50 else None
