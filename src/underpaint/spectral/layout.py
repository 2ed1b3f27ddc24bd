"""The format: which coefficients carry which bits. See docs/format.md."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from underpaint.arrays import Bits, Floats, Integers
from underpaint.errors import NewerFormatError, NothingFoundError
from underpaint.payload.keys import Key
from underpaint.payload.ldpc import Code
from underpaint.payload.seal import NONCE_BYTES, TAG_BYTES
from underpaint.spectral.spectrum import Shape

VERSION = 1
HEADER_RADII = (128, 72, 40, 24)
PILOTS = 64
HEADER_CARRIERS = 400
HEADER_STEP_RATIO = 1.1  # a short code needs more margin than the body's
RATE_TWENTIETHS = (9, 10, 11, 12, 13, 14, 15, 16)
MAX_BAND_SIDE = 2047
MAX_BAND_AREA = 1 << 20

_FIELD_BITS = (4, 3, 19, 11, 11)  # version, rate, length, rows, columns
_FIELD_BYTES = sum(_FIELD_BITS) // 8
_HEADER_BITS = 8 * (NONCE_BYTES + _FIELD_BYTES)
_INNER_SHARE = 12  # the lowest twelfth of a band would show as blotches


@dataclass(frozen=True)
class Carriers:
    rows: Integers
    columns: Integers
    dither: Floats  # in steps

    def __len__(self) -> int:
        return len(self.rows)

    def phases(self, bits: Bits) -> Floats:
        """Where in its step each carrier has to lie."""
        return self.dither + bits / 2


def band_mask(shape: Shape) -> np.ndarray:
    """A quarter ellipse without its centre and the axes, where photos are far stronger than any step."""
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    reach, edge = (rows * shape[1]) ** 2 + (columns * shape[0]) ** 2, (shape[0] * shape[1]) ** 2
    return (reach < edge) & (_INNER_SHARE**2 * reach >= edge) & (rows > 0) & (columns > 0)


def _pick(key: Key, allowed: np.ndarray, count: int) -> Carriers:
    rows, columns = np.nonzero(allowed)
    if count > len(rows):
        raise NothingFoundError
    chosen = key.derive("places").permutation(len(rows))[:count]
    return Carriers(rows[chosen], columns[chosen], key.derive("dither").uniform(count))


def header_carriers(key: Key, radius: int) -> Carriers:
    return _pick(key.derive("header", bytes([radius])), band_mask((radius, radius)), HEADER_CARRIERS)


@lru_cache(maxsize=1)
def header_code() -> Code:
    return Code(_HEADER_BITS, HEADER_CARRIERS - PILOTS)


def sealed_bits(length: int) -> int:
    return 8 * (length + TAG_BYTES)


def carrier_count(length: int, rate: int) -> int:
    return -(-sealed_bits(length) * 20 // RATE_TWENTIETHS[rate])


@dataclass(frozen=True)
class Header:
    nonce: bytes
    rate: int  # an index into RATE_TWENTIETHS
    length: int  # of the packed secret
    band: Shape

    def to_bytes(self, key: Key) -> bytes:
        number = 0
        for value, width in zip((VERSION, self.rate, self.length, *self.band), _FIELD_BITS, strict=True):
            number = number << width | value
        return self.nonce + key.derive("fields", self.nonce).mask(number.to_bytes(_FIELD_BYTES))

    @classmethod
    def from_bytes(cls, data: bytes, key: Key) -> "Header":
        nonce = data[:NONCE_BYTES]
        number = int.from_bytes(key.derive("fields", nonce).mask(data[NONCE_BYTES:]))
        values = []
        for width in reversed(_FIELD_BITS):
            number, value = divmod(number, 1 << width)
            values.append(value)
        columns, rows, length, rate, version = values
        if version > VERSION:
            raise NewerFormatError
        if version < VERSION or not 0 < rows * columns <= MAX_BAND_AREA:
            raise NothingFoundError
        return cls(nonce, rate, length, (rows, columns))

    def coded(self, key: Key) -> Bits:
        """The pilots, which are zeros, and then the header's code word."""
        return np.pad(
            header_code().encode(np.unpackbits(np.frombuffer(self.to_bytes(key), np.uint8))), (PILOTS, 0)
        )

    def body_code(self) -> Code:
        return Code(sealed_bits(self.length), carrier_count(self.length, self.rate))

    def body_carriers(self, key: Key, taken: Carriers) -> Carriers:
        allowed = band_mask(self.band)
        inside = (taken.rows < self.band[0]) & (taken.columns < self.band[1])
        allowed[taken.rows[inside], taken.columns[inside]] = False
        return _pick(key.derive("body", self.nonce), allowed, carrier_count(self.length, self.rate))
