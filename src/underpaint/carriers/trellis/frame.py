"""A sealed payload in an array of integer samples: a short header in some, the body in all."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from underpaint.carriers.trellis.choices import Choices, share_out
from underpaint.carriers.trellis.code import MAX_HEIGHT, MIN_HEIGHT, TrellisCode
from underpaint.carriers.trellis.polar import PolarCode, shape_of
from underpaint.errors import NewerFormatError, NothingFoundError
from underpaint.payload.envelope import Envelope, bits
from underpaint.payload.keys import Key
from underpaint.payload.seal import TAG_BYTES
from underpaint.payload.secret import MAX_SECRET_BYTES
from underpaint.support.arrays import Bits, Bytes, Floats, Integers, to_bits

SAMPLES_PER_BIT = 24  # more choice than this gains next to nothing
_HEADER_HEIGHT = 8


def body_bits(length: int) -> int:
    return 8 * (length + TAG_BYTES)


@dataclass(frozen=True)
class Header(Envelope):
    tuning: int = bits(8)  # the trellis's height
    plane_bits: tuple[int, ...] = bits(32, 32, 32)

    def believable(self, room: int) -> bool:
        total = sum(self.plane_bits)
        whole = total % 8 == 0 and body_bits(0) < total <= body_bits(MAX_SECRET_BYTES + 1024)
        return whole and MIN_HEIGHT <= self.tuning <= MAX_HEIGHT and max(self.plane_bits) <= room

    def codes(self, key: Key, length: int) -> dict[int, TrellisCode | PolarCode]:
        return {
            plane: self._code(self.key_for(key, "plane", bytes([plane])), length, count)
            for plane, count in enumerate(self.plane_bits)
            if count
        }

    def _code(self, key: Key, length: int, count: int) -> TrellisCode | PolarCode:
        return TrellisCode(key, length, count, self.tuning)


class PolarHeader(Header):
    """Its `tuning` is the polar code's shape, which has the same range."""

    VERSION = 2

    def _code(self, key: Key, length: int, count: int) -> TrellisCode | PolarCode:
        return PolarCode(key, length, count, self.tuning)


HEADER_BITS = 8 * Header.byte_count()


def _header_code(key: Key, length: int) -> TrellisCode:
    return TrellisCode(key.derive("header"), length, HEADER_BITS, _HEADER_HEIGHT)


def height_for(length: int, *, states: int, least: int) -> int:
    """The tallest trellis that has about `states` in all; a billion take about a second."""
    short = length.bit_length() - 6  # a short trellis has few segments, and its time goes on overhead
    return max(min((states // length).bit_length() - 1, short, MAX_HEIGHT), least)


def plan_body(choices: Choices, message_bits: int, height: int, nonce: bytes) -> tuple[Header, float]:
    price, plane_bits = share_out(choices, message_bits)
    return Header(height, (*plane_bits, 0)[:3], nonce=nonce), price


def plan_polar_body(choices: Choices, message_bits: int, nonce: bytes) -> tuple[Header, float]:
    price, plane_bits = share_out(choices, message_bits)
    costs, counts = choices.costs_by_remainder()
    least_change = np.partition(costs, 1, axis=0)[1]
    return PolarHeader(shape_of(price * least_change, counts), (*plane_bits, 0)[:3], nonce=nonce), price


def header_flips(parities: Bits, costs: Floats, header: Header, key: Key) -> Bits:
    """Which of these parities have to change."""
    signed = (costs + np.float32(1e-6)) * (1 - 2 * parities.view(np.int8))
    return _header_code(key, len(parities)).embed(signed, to_bits(header.to_bytes(key))) ^ parities


def read_header(parities: Bits, key: Key, sample_count: int) -> Header:
    data = np.packbits(_header_code(key, len(parities)).extract(parities)).tobytes()
    with suppress(NewerFormatError):
        return Header.from_bytes(data, key, sample_count)
    return PolarHeader.from_bytes(data, key, sample_count)


def body_changes(
    choices: Choices, length: int, price: float, header: Header, packed: bytes, key: Key
) -> Integers:
    message = to_bits(header.seal(key, packed))
    parts, codes = np.split(message, np.cumsum(header.plane_bits)), header.codes(key, length)
    chosen = np.zeros(length, np.uint8)
    for plane in reversed(range(choices.planes)):
        costs = choices.cost_of_one(price, plane, chosen)
        chosen <<= 1
        chosen |= codes[plane].embed(costs, parts[plane]) if plane in codes else costs < 0
        del costs  # four bytes for each sample, before the next plane's are made
    return choices.changes(chosen)


def read_body(gather: Callable[[int], Bytes], header: Header, key: Key) -> bytes:
    """`gather` gives the remainders that carry a message of that many bits."""
    remainders = gather(sum(header.plane_bits))
    try:
        codes = header.codes(key, len(remainders))
    except ValueError:
        raise NothingFoundError from None
    sealed = np.concatenate([code.extract(remainders >> plane & 1) for plane, code in codes.items()])
    return header.unseal(key, np.packbits(sealed).tobytes())
