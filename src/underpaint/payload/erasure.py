"""A Reed-Solomon erasure code over GF(256), for pieces of unequal length.

It is the systematic Cauchy form (Blömer et al., 1995), so any `count` of the pieces give all the others. A
short piece counts as if it ended in a one and then zeros, which no picture has to carry.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

import numpy as np

MOST_PIECES = 255
SPARE_EXCESS = 1  # bytes by which a spare is longer than the longest piece
_END = b"\1"
_POLYNOMIAL = 0x11D


def spares_for(pieces: Sequence[bytes], count: int) -> list[bytes]:
    ended = [piece + _END for piece in pieces]
    numbers = range(len(pieces), len(pieces) + count)
    return [_sum((_weight(spare, own), piece) for own, piece in enumerate(ended)) for spare in numbers]


def restored(found: Mapping[int, bytes], count: int) -> list[bytes]:
    """The first `count` pieces, from at least as many of any number."""
    known = {number: found[number] + _END for number in range(count) if number in found}
    lost = [number for number in range(count) if number not in found]
    # Each spare gives an equation: the weights of the lost pieces, then their weighted sum.
    rows = [
        bytes(_weight(spare, own) for own in lost)
        + _sum([(1, found[spare]), *((_weight(spare, own), piece) for own, piece in known.items())])
        for spare in sorted(found.keys() - known.keys())[: len(lost)]
    ]
    for column in range(len(lost)):  # no pivot is zero, since every minor of a Cauchy matrix is regular
        pivot = _sum([(_inverse(rows[column][column]), rows[column])])
        rows = [_sum([(1, row), (row[column], pivot)]) for row in rows]
        rows[column] = pivot
    known |= {number: row[len(lost) :].rstrip(b"\0") for number, row in zip(lost, rows, strict=True)}
    return [known[number][: -len(_END)] for number in range(count)]


def _sum(terms: Iterable[tuple[int, bytes]]) -> bytes:
    terms = list(terms)
    total = np.zeros(max(len(data) for _, data in terms), np.uint8)
    for factor, data in terms:
        total[: len(data)] ^= np.frombuffer(data.translate(_multiples(factor)), np.uint8)
    return total.tobytes()


def _weight(spare: int, piece: int) -> int:
    return _inverse(spare ^ piece)


def _inverse(value: int) -> int:
    return _multiples(value).index(1)


@cache
def _multiples(factor: int) -> bytes:
    products = [0]
    for _ in range(8):
        products += [product ^ factor for product in products]
        factor = factor << 1 ^ _POLYNOMIAL * (factor >> 7)
    return bytes(products)
