"""A sealed payload in an array of integer samples: a short header in some, the body in all."""

import struct
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from underpaint.arrays import Bits, Bytes, Floats, Integers
from underpaint.errors import NothingFoundError
from underpaint.payload.keys import Key
from underpaint.payload.seal import NONCE_BYTES, TAG_BYTES, seal, unseal
from underpaint.trellis.choices import Choices, share_out
from underpaint.trellis.code import MAX_HEIGHT, MIN_HEIGHT, TrellisCode

VERSION = 1
SAMPLES_PER_BIT = 24  # more choice than this gains next to nothing
_FIELDS = struct.Struct(">BB3I")  # version, height, and the bits in each plane
HEADER_BITS = 8 * (NONCE_BYTES + _FIELDS.size)
_HEADER_HEIGHT = 8


def body_bits(length: int) -> int:
    return 8 * (length + TAG_BYTES)


@dataclass(frozen=True)
class Header:
    nonce: bytes
    height: int
    plane_bits: tuple[int, ...]

    def to_bytes(self, key: Key) -> bytes:
        fields = _FIELDS.pack(VERSION, self.height, *(*self.plane_bits, 0)[:3])
        return self.nonce + key.derive("fields", self.nonce).mask(fields)

    def codes(self, key: Key, length: int) -> dict[int, TrellisCode]:
        return {
            plane: TrellisCode(key.derive("plane", self.nonce + bytes([plane])), length, bits, self.height)
            for plane, bits in enumerate(self.plane_bits)
            if bits
        }


def _bits(data: bytes) -> Bits:
    return np.unpackbits(np.frombuffer(data, np.uint8))


def _header_code(key: Key, length: int) -> TrellisCode:
    return TrellisCode(key.derive("header"), length, HEADER_BITS, _HEADER_HEIGHT)


def height_for(length: int, *, states: int, least: int) -> int:
    """The tallest trellis that has about `states` in all; a billion take about a second."""
    short = length.bit_length() - 6  # a short trellis has few segments, and its time goes on overhead
    return max(min((states // length).bit_length() - 1, short, MAX_HEIGHT), least)


def plan_body(choices: Choices, message_bits: int, height: int, nonce: bytes) -> tuple[Header, float]:
    price, plane_bits = share_out(choices, message_bits)
    return Header(nonce, height, tuple(plane_bits)), price


def header_flips(parities: Bits, costs: Floats, header: Header, key: Key) -> Bits:
    """Which of these parities have to change."""
    signed = (costs + np.float32(1e-6)) * (1 - 2 * parities.view(np.int8))
    return _header_code(key, len(parities)).embed(signed, _bits(header.to_bytes(key))) ^ parities


def read_header(parities: Bits, key: Key) -> Header:
    data = np.packbits(_header_code(key, len(parities)).extract(parities)).tobytes()
    nonce = data[:NONCE_BYTES]
    version, height, *plane_bits = _FIELDS.unpack(key.derive("fields", nonce).mask(data[NONCE_BYTES:]))
    if version != VERSION or not MIN_HEIGHT <= height <= MAX_HEIGHT or sum(plane_bits) <= body_bits(0):
        raise NothingFoundError
    return Header(nonce, height, tuple(plane_bits))


def body_changes(
    choices: Choices, length: int, price: float, header: Header, packed: bytes, key: Key
) -> Integers:
    message = _bits(seal(key, packed, header.to_bytes(key)))
    parts, codes = np.split(message, np.cumsum(header.plane_bits)), header.codes(key, length)
    chosen = np.zeros(length, np.uint8)
    for plane in reversed(range(choices.planes)):
        costs = choices.cost_of_one(price, plane, chosen)
        chosen <<= 1
        chosen |= codes[plane].embed(costs, parts[plane]) if plane in codes else costs < 0
        del costs  # four bytes for each sample, before the next plane's are made
    return choices.changes(chosen)


def read_body(gather: Callable[[int], Bytes], available: int, header: Header, key: Key) -> bytes:
    """`gather` gives the remainders that carry a message of that many bits."""
    if max(header.plane_bits) > available:
        raise NothingFoundError
    remainders = gather(sum(header.plane_bits))
    try:
        codes = header.codes(key, len(remainders))
    except ValueError:
        raise NothingFoundError from None
    bits = np.concatenate([code.extract(remainders >> plane & 1) for plane, code in codes.items()])
    return unseal(key, np.packbits(bits).tobytes(), header.to_bytes(key))
