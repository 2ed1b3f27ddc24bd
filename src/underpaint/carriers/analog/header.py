"""The sealed header beside an analog secret. It proves the key and tells how to read the rest."""

from dataclasses import dataclass

import numpy as np

from underpaint.carriers.analog.config import MAX_CHANNELS
from underpaint.carriers.analog.link import MAX_PASSES
from underpaint.carriers.remainders import nearest_with_remainder
from underpaint.errors import NothingFoundError
from underpaint.payload.envelope import SealedEnvelope, bits
from underpaint.payload.keys import Key
from underpaint.support.arrays import Bytes, Mask

_SHIFTS = np.array([6, 4, 2, 0], np.uint8)  # two bits in each sample


@dataclass(frozen=True)
class Header(SealedEnvelope):
    weights: bytes = bits(64)
    size: tuple[int, int] = bits(32, 32)
    grey: bool = bits(8)
    stage_levels: bytes = bits(8 * MAX_PASSES)
    strength: bytes = bits(8 * MAX_CHANNELS)
    importance: bytes = bits(8 * MAX_CHANNELS)

    def believable(self, room: int) -> bool:
        return 0 < 3 * self.size[0] * self.size[1] <= room


HEADER_SAMPLES = len(_SHIFTS) * Header.byte_count()


def _header_places(key: Key, total: int) -> Mask:
    return key.derive("header places").scatter(HEADER_SAMPLES, total)


def symbol_places(key: Key, nonce: bytes, count: int, total: int) -> Mask:
    """`count` samples spread over the picture, clear of the header's."""
    return key.derive("symbol places", nonce).scatter_among(count, ~_header_places(key, total))


def write_header(samples: Bytes, header: Header, key: Key) -> None:
    sealed = np.frombuffer(header.to_bytes(key), np.uint8)
    places = _header_places(key, len(samples))
    samples[places] = nearest_with_remainder(samples[places], (sealed[:, None] >> _SHIFTS & 3).ravel(), 4)


def read_header(samples: Bytes, key: Key) -> Header:
    if len(samples) < HEADER_SAMPLES:
        raise NothingFoundError
    pairs = samples[_header_places(key, len(samples))].reshape(-1, len(_SHIFTS)) & 3
    return Header.from_bytes((pairs << _SHIFTS).sum(axis=1, dtype=np.uint8).tobytes(), key, len(samples))
