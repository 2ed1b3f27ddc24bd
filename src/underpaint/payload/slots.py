"""A sealed secret in a row of one-bit slots, for a method that only has to say what a slot is."""

from dataclasses import dataclass

import numpy as np

from underpaint.errors import NothingFoundError
from underpaint.payload.envelope import TaggedEnvelope, bits
from underpaint.payload.keys import Key
from underpaint.payload.seal import TAG_BYTES
from underpaint.support.arrays import Bits, Mask, to_bits


@dataclass(frozen=True)
class _Header(TaggedEnvelope):
    length: int = bits(32)

    def believable(self, room: int) -> bool:
        return self.length <= room

    def body_slots(self, key: Key, taken: Mask) -> Mask:
        return self.key_for(key, "body places").scatter_among(8 * (self.length + TAG_BYTES), ~taken)


def _header_slots(key: Key, count: int) -> Mask:
    return key.derive("header places").scatter(8 * _Header.byte_count(), count)


def room_in(count: int) -> int:
    """The longest packed secret that `count` slots hold."""
    return max(count // 8 - _Header.byte_count() - TAG_BYTES, 0)


def write_slots(slots: Bits, packed: bytes, key: Key) -> Bits:
    """A copy of `slots` that holds the secret, in other places and under another mask each time."""
    header, taken, written = _Header(len(packed)), _header_slots(key, len(slots)), slots.copy()
    written[taken] = to_bits(header.to_bytes(key))
    written[header.body_slots(key, taken)] = to_bits(header.seal(key, packed))
    return written


def read_slots(slots: Bits, key: Key) -> bytes:
    if not room_in(len(slots)):
        raise NothingFoundError
    taken = _header_slots(key, len(slots))
    header = _Header.from_bytes(np.packbits(slots[taken]).tobytes(), key, room_in(len(slots)))
    return header.unseal(key, np.packbits(slots[header.body_slots(key, taken)]).tobytes())
