"""The format: which coefficients carry which bits. See docs/format.md."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from underpaint.carriers.spectral.spectrum import Shape
from underpaint.errors import NothingFoundError
from underpaint.payload.envelope import Envelope, bits
from underpaint.payload.keys import Key
from underpaint.payload.ldpc import Code
from underpaint.payload.seal import TAG_BYTES
from underpaint.support.arrays import Bits, Floats, Integers, to_bits

HEADER_RADII = (128, 72, 40, 24)
PILOTS = 64
HEADER_CARRIERS = 400
HEADER_STEP_RATIO = 1.1  # a short code needs more margin than the body's
RATE_TWENTIETHS = (9, 10, 11, 12, 13, 14, 15, 16)
MAX_BAND_SIDE = 2047
MAX_BAND_AREA = 1 << 20

_INNER_SHARE = 12  # the lowest twelfth of a band would show as blotches


@dataclass(frozen=True)
class Carriers:
    rows: Integers
    columns: Integers
    dither: Floats  # in steps

    def __len__(self) -> int:
        return len(self.rows)

    def phases(self, coded: Bits) -> Floats:
        """Where in its step each carrier has to lie."""
        return self.dither + coded / 2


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
    return Code(8 * Header.byte_count(), HEADER_CARRIERS - PILOTS)


def sealed_bits(length: int) -> int:
    return 8 * (length + TAG_BYTES)


def carrier_count(length: int, rate: int) -> int:
    return -(-sealed_bits(length) * 20 // RATE_TWENTIETHS[rate])


@dataclass(frozen=True)
class Header(Envelope):
    VERSION_BITS = 4

    rate: int = bits(3)  # an index into RATE_TWENTIETHS
    length: int = bits(19)  # of the packed secret
    band: Shape = bits(11, 11)

    def believable(self, room: int) -> bool:
        return 0 < self.band[0] * self.band[1] <= MAX_BAND_AREA

    def coded(self, key: Key) -> Bits:
        """The pilots, which are zeros, and then the header's code word."""
        return np.pad(header_code().encode(to_bits(self.to_bytes(key))), (PILOTS, 0))

    def body_code(self) -> Code:
        return Code(sealed_bits(self.length), carrier_count(self.length, self.rate))

    def body_carriers(self, key: Key, taken: Carriers) -> Carriers:
        allowed = band_mask(self.band)
        inside = (taken.rows < self.band[0]) & (taken.columns < self.band[1])
        allowed[taken.rows[inside], taken.columns[inside]] = False
        return _pick(self.key_for(key, "body"), allowed, carrier_count(self.length, self.rate))
