"""The sealed header beside an analog secret. It proves the key and tells how to read the rest."""

import struct
from dataclasses import dataclass

import numpy as np

from underpaint.analog.config import MAX_CHANNELS
from underpaint.analog.link import MAX_PASSES
from underpaint.arrays import Bytes, Mask
from underpaint.errors import NewerFormatError, NothingFoundError
from underpaint.payload.keys import Key
from underpaint.payload.seal import NONCE_BYTES, TAG_BYTES, seal, unseal
from underpaint.remainders import nearest_with_remainder

VERSION = 1
_FIELDS = struct.Struct(f">B8sII?{MAX_PASSES}s{MAX_CHANNELS}s{MAX_CHANNELS}s")
_SHIFTS = np.array([6, 4, 2, 0], np.uint8)  # two bits in each sample
HEADER_SAMPLES = len(_SHIFTS) * (NONCE_BYTES + TAG_BYTES + _FIELDS.size)


@dataclass(frozen=True)
class Header:
    nonce: bytes
    weights: bytes
    size: tuple[int, int]
    grey: bool
    stage_levels: Bytes
    strength: Bytes
    stake: Bytes


def _header_places(key: Key, total: int) -> Mask:
    return key.derive("header places").scatter(HEADER_SAMPLES, total)


def symbol_places(key: Key, nonce: bytes, count: int, total: int) -> Mask:
    """`count` samples spread over the picture, clear of the header's."""
    return key.derive("symbol places", nonce).scatter_among(count, ~_header_places(key, total))


def write_header(samples: Bytes, header: Header, key: Key) -> None:
    levels = (array.tobytes() for array in (header.stage_levels, header.strength, header.stake))
    fields = _FIELDS.pack(VERSION, header.weights, *header.size, header.grey, *levels)
    sealed = np.frombuffer(header.nonce + seal(key, fields, header.nonce), np.uint8)
    places = _header_places(key, len(samples))
    samples[places] = nearest_with_remainder(samples[places], (sealed[:, None] >> _SHIFTS & 3).ravel(), 4)


def read_header(samples: Bytes, key: Key) -> Header:
    if len(samples) < HEADER_SAMPLES:
        raise NothingFoundError
    pairs = samples[_header_places(key, len(samples))].reshape(-1, len(_SHIFTS)) & 3
    sealed = (pairs << _SHIFTS).sum(axis=1, dtype=np.uint8).tobytes()
    nonce = sealed[:NONCE_BYTES]
    version, weights, width, height, grey, *levels = _FIELDS.unpack(unseal(key, sealed[NONCE_BYTES:], nonce))
    if version != VERSION:
        raise NewerFormatError
    if not 0 < 3 * width * height <= len(samples):
        raise NothingFoundError
    return Header(
        nonce, weights, (width, height), grey, *(np.frombuffer(level, np.uint8) for level in levels)
    )
