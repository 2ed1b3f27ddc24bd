"""Telling text from noise that happens to be printable."""

import math
import re
import string
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from underpaint.lab.inspection.findings import Content
from underpaint.support.arrays import Bits
from underpaint.support.text import is_control

BitOrder = Literal["big", "little"]
BIT_ORDERS: tuple[BitOrder, ...] = ("big", "little")
SHORTEST, JUDGED = 12, 256  # bytes
LEAST_VARIETY = 6  # different characters
_LOG_FACTORIALS = np.r_[0, np.log2(np.arange(1, 8 * JUDGED + 1)).cumsum()]
_LOG_HALVES = np.r_[0, np.log2(np.arange(8 * JUDGED) + 0.5).cumsum()]
_UTF8 = (
    rb"[\t\n\r -~]|[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|[\xe1-\xec\xef][\x80-\xbf]|\xed[\x80-\x9f])"
    rb"[\x80-\xbf]|\xf0[\x90-\xbf][\x80-\xbf]{2}"
)
UTF8_RUN = re.compile(rb"(?:%b){6,}+" % _UTF8)
UTF16_RUN = re.compile(rb"(?:[\t\n\r -~]\0){%d,}+" % SHORTEST)

_RULES = re.compile(rb"([-=*#_ .])\1{3,}")  # in tables and under headings

_BY_FREQUENCY = "etaoinsrhldcumfpgwybvkxjqz"
_LETTERS = {letter: 0.88**rank + 0.02 for rank, letter in enumerate(_BY_FREQUENCY)}
_PRINTABLE = string.printable[:-2]


@dataclass(frozen=True)
class Source:
    """How a stream was read from a picture."""

    depth: int = 1  # bits from each sample
    channels: int = 1
    bit_order: BitOrder = "big"


def _code_lengths(*groups: tuple[float, dict[str, float] | str]) -> dict[str, float]:
    """From the share of each group of characters. What is left over is for other scripts."""
    shares = Counter[str]()
    for share, members in (*groups, (0.01, _PRINTABLE)):
        weights = dict.fromkeys(members, 1.0) if isinstance(members, str) else members
        shares.update({letter: share * weight / sum(weights.values()) for letter, weight in weights.items()})
    return {letter: -math.log2(share) for letter, share in shares.items()}


_CAPITALS = {letter.upper(): weight for letter, weight in _LETTERS.items()}
_FILLERS = (0.15, " "), (0.04, ".,\n!?'-_:{}"), (0.04, string.digits)
_MARKS = "\"'()[]{}<>=*|/\\_-+.,:;#"
_PROSE = (
    _code_lengths((0.69, _LETTERS), (0.05, _CAPITALS), *_FILLERS),
    _code_lengths((0.04, _LETTERS), (0.70, _CAPITALS), *_FILLERS),
    _code_lengths((0.42, _LETTERS), (0.05, _CAPITALS), (0.08, string.digits), (0.17, " "), (0.25, _MARKS)),
    _code_lengths(
        (0.25, _LETTERS), (0.08, _CAPITALS), (0.2, " "), (0.22, "\"',"), (0.22, _MARKS + string.digits)
    ),
    _code_lengths((0.35, _LETTERS), (0.1, _CAPITALS), (0.3, string.digits), (0.22, "_{} -.:/")),
)
_CODES = (
    _code_lengths((0.97, string.ascii_letters + string.digits + "+/=")),
    _code_lengths((0.97, string.digits + "abcdef")),
    _code_lengths((0.97, string.digits + "ABCDEF")),
    _code_lengths((0.85, string.digits), (0.12, " .,-")),
    _code_lengths((0.97, _PRINTABLE)),
)
# The commonest pairs in English. They also tell a text from the same letters read in a wrong order.
_PAIRS = re.compile(
    r"(?=[edstnyfr,.] | [taoiwsbcmf]|th|h[eai]|[aeiou]n|[aeo]r|[aeis]t|n[dgt]|[eia]s|t[eio]|[rmvldsc]e|o[ufm]"
    r"|ed|al|co|ll|ch|wh|ly)",
    re.IGNORECASE,
)
_PAIR_SAVING, _PAIR_PRICE = 1.8, 0.6  # bits for each such pair, and for each letter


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
    prose, code = (
        min(sum(style[letter] * count for letter, count in counts.items()) for style in styles)
        for styles in (_PROSE, _CODES)
    )
    plain = min(code, prose, prose + _PAIR_PRICE * len(text) - _PAIR_SAVING * len(_PAIRS.findall(text)))
    return plain + _foreign_cost([ord(letter) for letter in text if not letter.isascii()])


def _cost_as_bits(bits: Bits, stride: int) -> float:
    """If each bit follows from its place in the pixel, the bit before, and the last pixel's."""
    now = np.arange(stride, len(bits))
    contexts = (now % stride * 2 + bits[now - stride]) * 2 + bits[now - 1]
    counts = np.bincount(contexts * 2 + bits[now], minlength=8 * stride).reshape(-1, 2)
    # Krichevsky and Trofimov's code length, which includes the cost of learning the odds.
    return stride + float((_LOG_FACTORIALS[counts.sum(axis=1)] - _LOG_HALVES[counts].sum(axis=1)).sum())


def _cost_as_steps(bits: Bits, depth: int, stride: int) -> float:
    """If each sample is a small step from the last pixel's."""
    symbols = bits[: len(bits) // depth * depth].reshape(-1, depth).astype(int)
    costs = []
    for weights in 1 << np.arange(depth), 1 << np.arange(depth)[::-1]:
        levels, lag = symbols @ weights, stride // depth
        counts = np.bincount((levels[lag:] - levels[:-lag]) % (1 << depth))
        counts = counts[counts > 0]
        costs.append(stride + 3 * len(counts) - float(counts @ np.log2(counts / counts.sum())))
    return min(costs)


def _cost_as_repeats(data: bytes) -> float:
    """If it is a few arbitrary bytes, used again and again."""
    counts = np.array(list(Counter(data).values()))
    repeats = (
        _LOG_FACTORIALS[counts - 1].sum() + (len(counts) - 1) * 2
    )  # four to one for a new byte, at first
    return float(8 * len(counts) + _LOG_FACTORIALS[len(data) + 3] - _LOG_FACTORIALS[4] - repeats)


@lru_cache(maxsize=256)
def evidence_of_text(run: bytes, source: Source) -> float:
    """In bits: how much likelier these bytes are as text than as a clean picture's bits.

    Its parts are judged as well as the whole, since a text may run on into a flat area that is printable too.
    """
    best, run = -math.inf, _RULES.sub(rb"\1", run)
    for part in {run[:16], run[:32], run[:64], run[32:64] if run.isascii() else b"", run[:JUDGED]}:
        text = part.decode(errors="ignore")
        data, cost = text.encode(), _cost_as_text(text)
        if len(set(text)) >= LEAST_VARIETY and (clean := _cost_as_repeats(data)) > cost + best:
            bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder=source.bit_order)
            stride = source.depth * source.channels
            clean = min(clean, _cost_as_bits(bits, stride), _cost_as_steps(bits, source.depth, stride))
            best = max(best, min(clean, len(bits)) - cost)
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
