"""What travels beside every secret: a fresh nonce, a version and a few fields, none of them in the clear.

A carrier subclasses one of the envelopes here and declares its fields with `bits`.
"""

import hmac
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

from underpaint.errors import NewerFormatError, NothingFoundError
from underpaint.payload.keys import Key
from underpaint.payload.seal import NONCE_BYTES, TAG_BYTES, fresh_nonce, seal, unseal

_HALF_FLOAT = struct.Struct(">e")


def bits(*widths: int) -> Any:
    """A header field: an int, a bool, bytes, a 16-bit float, or with several widths a tuple of ints."""
    return field(metadata={"widths": widths})


def _to_numbers(value: Any, width: int) -> tuple[int, ...]:
    if isinstance(value, float):
        value = _HALF_FLOAT.pack(value)
    if isinstance(value, bytes):
        return (int.from_bytes(value.ljust(width // 8, b"\0")),)
    return value if isinstance(value, tuple) else (value,)


def _from_numbers(kind: Any, numbers: tuple[int, ...], width: int) -> Any:
    if kind in (bytes, float):
        data = numbers[0].to_bytes(width // 8)
        return data if kind is bytes else _HALF_FLOAT.unpack(data)[0]
    return kind(numbers[0]) if len(numbers) == 1 else numbers


@dataclass(frozen=True)
class Envelope:
    """The nonce, then the masked fields. Only the body's seal proves them."""

    VERSION: ClassVar[int] = 1
    VERSION_BITS: ClassVar[int] = 8
    PROOF_BYTES: ClassVar[int] = 0

    nonce: bytes = field(default_factory=fresh_nonce, kw_only=True)

    @classmethod
    def byte_count(cls) -> int:
        width = cls.VERSION_BITS + sum(sum(widths) for _, _, widths in cls._layout())
        return NONCE_BYTES + width // 8 + cls.PROOF_BYTES

    def key_for(self, key: Key, label: str, context: bytes = b"") -> Key:
        """A key of this picture alone, so that nothing drawn from it repeats in another."""
        return key.derive(label, self.nonce + context)

    def seal(self, key: Key, packed: bytes) -> bytes:
        return seal(self._sealing_key(key), packed, self.to_bytes(key))

    def unseal(self, key: Key, sealed: bytes) -> bytes:
        return unseal(self._sealing_key(key), sealed, self.to_bytes(key))

    def believable(self, room: int) -> bool:
        """False for fields that no sender writes into that much room, and a wrong key nearly always gives."""
        return True

    def to_bytes(self, key: Key) -> bytes:
        number, total = self.VERSION, self.VERSION_BITS
        for name, _, widths in self._layout():
            for value, width in zip(_to_numbers(getattr(self, name), widths[0]), widths, strict=True):
                number, total = number << width | int(value), total + width
        return self._wrap(key, number.to_bytes(total // 8))

    @classmethod
    def from_bytes(cls, data: bytes, key: Key, room: int = 0) -> Self:
        nonce, plain = cls._unwrap(key, data)
        digits, values = iter(f"{int.from_bytes(plain):0{8 * len(plain)}b}"), {}

        def take(width: int) -> int:
            return int("".join(next(digits, "0") for _ in range(width)), 2)

        version = take(cls.VERSION_BITS)
        for name, kind, widths in cls._layout():
            values[name] = _from_numbers(kind, tuple(map(take, widths)), widths[0])
        found = cls(nonce=nonce, **values)
        believable = len(data) == cls.byte_count() and found.believable(room)
        # Under a wrong key an unproven version is any number, so the other fields have to vouch for it.
        if version > cls.VERSION and (believable or cls._is_proven()):
            raise NewerFormatError
        if version != cls.VERSION or not believable:
            raise NothingFoundError
        return found

    @classmethod
    def _layout(cls) -> Iterator[tuple[str, Any, tuple[int, ...]]]:
        return ((each.name, each.type, each.metadata["widths"]) for each in fields(cls) if each.metadata)

    @classmethod
    def _is_proven(cls) -> bool:
        return cls.PROOF_BYTES > 0

    def _sealing_key(self, key: Key) -> Key:
        return key

    def _wrap(self, key: Key, plain: bytes) -> bytes:
        return self.nonce + self.key_for(key, "fields").mask(plain)

    @classmethod
    def _unwrap(cls, key: Key, data: bytes) -> tuple[bytes, bytes]:
        nonce = data[:NONCE_BYTES]
        return nonce, key.derive("fields", nonce).mask(data[NONCE_BYTES:])


class TaggedEnvelope(Envelope):
    """With a short tag, for a header that has to be trusted before its body is read."""

    PROOF_BYTES = 4

    def _sealing_key(self, key: Key) -> Key:
        return self.key_for(key, "body")

    def _wrap(self, key: Key, plain: bytes) -> bytes:
        data = super()._wrap(key, plain)
        return data + self.tag(key, data)

    @classmethod
    def _unwrap(cls, key: Key, data: bytes) -> tuple[bytes, bytes]:
        data, tag = data[: -cls.PROOF_BYTES], data[-cls.PROOF_BYTES :]
        if not hmac.compare_digest(cls.tag(key, data), tag):
            raise NothingFoundError
        return super()._unwrap(key, data)

    @classmethod
    def tag(cls, key: Key, data: bytes) -> bytes:
        return key.derive("tag", data).material[: cls.PROOF_BYTES]


class SealedEnvelope(Envelope):
    """Encrypted, for a header whose body has no seal."""

    PROOF_BYTES = TAG_BYTES

    def _wrap(self, key: Key, plain: bytes) -> bytes:
        return self.nonce + seal(key, plain, self.nonce)

    @classmethod
    def _unwrap(cls, key: Key, data: bytes) -> tuple[bytes, bytes]:
        return data[:NONCE_BYTES], unseal(key, data[NONCE_BYTES:], data[:NONCE_BYTES])


class InnerEnvelope(Envelope):
    """Plain, for a header that travels as another envelope's sealed body."""

    @classmethod
    def _is_proven(cls) -> bool:
        return True

    def _sealing_key(self, key: Key) -> Key:
        return self.key_for(key, "body")

    def _wrap(self, key: Key, plain: bytes) -> bytes:
        return plain[:1] + self.nonce + plain[1:]

    @classmethod
    def _unwrap(cls, key: Key, data: bytes) -> tuple[bytes, bytes]:
        return data[1 : 1 + NONCE_BYTES], data[:1] + data[1 + NONCE_BYTES :]
