"""The header, which is part of the starting noise and can be read without knowing the prior."""

import hmac
import struct
from dataclasses import dataclass

from underpaint.errors import NewerFormatError, NothingFoundError
from underpaint.payload.keys import Key
from underpaint.payload.seal import NONCE_BYTES
from underpaint.pictures import MAX_PIXELS

VERSION = 1
BYTES, COLOUR, GREY = range(3)  # what the secret is
SHIPPED_PRIOR = bytes(2)
_FIELDS = struct.Struct(">B2s2sHHe")
_TAG_BYTES = 4
LENGTH = NONCE_BYTES + _FIELDS.size + _TAG_BYTES


def _tag(key: Key, data: bytes) -> bytes:
    return key.derive("tag", data).material[:_TAG_BYTES]


@dataclass(frozen=True)
class Header:
    nonce: bytes
    kind: int
    weights: bytes
    reference: bytes  # names one photo of a style folder
    size: tuple[int, int]  # a picture's; for bytes, their sealed length and 0
    loudness: float  # the RMS that a picture's numbers had

    def to_bytes(self, key: Key) -> bytes:
        fields = _FIELDS.pack(
            VERSION << 4 | self.kind, self.weights, self.reference, *self.size, self.loudness
        )
        data = self.nonce + key.derive("fields", self.nonce).mask(fields)
        return data + _tag(key, data)

    @classmethod
    def from_bytes(cls, data: bytes, key: Key) -> "Header":
        if not hmac.compare_digest(_tag(key, data[:-_TAG_BYTES]), data[-_TAG_BYTES:]):
            raise NothingFoundError
        nonce = data[:NONCE_BYTES]
        fields = key.derive("fields", nonce).mask(data[NONCE_BYTES:-_TAG_BYTES])
        first, weights, reference, width, height, loudness = _FIELDS.unpack(fields)
        version, kind = divmod(first, 16)
        if version > VERSION:
            raise NewerFormatError
        pixels = width * height if kind != BYTES else 1
        if kind > GREY or not 0 < loudness < float("inf") or not 0 < pixels <= MAX_PIXELS:
            raise NothingFoundError
        return cls(nonce, kind, weights, reference, (width, height), loudness)
