"""A secret as the parts of an album, and back.

The secret goes through an all-or-nothing transform and then an erasure code (Resch and Plank's AONT-RS), so
too few parts tell nothing of it, even to someone who has the passphrase.
"""

import hashlib
import itertools
import secrets
import struct
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from underpaint.errors import IncompleteAlbumError, NothingFoundError, UnreadableError
from underpaint.payload import erasure
from underpaint.payload.addresses import Identity
from underpaint.payload.keys import Key
from underpaint.payload.pack import ALBUM_PART, Parcel, unpack
from underpaint.payload.seal import TAG_BYTES, seal, unseal
from underpaint.payload.secret import Secret

_KEY_BYTES, _NAME_BYTES, _CHECK_BYTES = 32, 6, 4
_HEADER = struct.Struct(f">B{_NAME_BYTES}sBBB")
PART_BYTES = _HEADER.size + _CHECK_BYTES  # what each picture spends besides its piece
WHOLE_BYTES = TAG_BYTES + _KEY_BYTES  # and the album, once
_LABEL = b"album"

Reader = Key | Identity


def opened(secret: Secret, reader: Reader) -> Secret:
    """What a method or an album gave, out of its letter if it is for an identity."""
    secret = reader.decrypt(secret.data) if isinstance(reader, Identity) else secret
    if isinstance(secret, Parcel):
        raise UnreadableError("this picture has a secret, but it is damaged")
    return secret


@dataclass(frozen=True)
class Part:
    """What one picture of an album holds."""

    album: bytes
    number: int  # from 0; the spares come last
    needed: int
    spare: int
    piece: bytes = field(repr=False)
    reader: Reader = field(repr=False)  # that found it, or will

    def to_parcel(self) -> Parcel:
        data = _HEADER.pack(ALBUM_PART, self.album, self.number, self.needed, self.spare) + self.piece
        return Parcel(data + _check(data))

    @classmethod
    def from_bytes(cls, data: bytes, reader: Reader) -> "Part | None":
        """The check lets a spare stand in for a part that an outside method gave back damaged."""
        data, check = data[:-_CHECK_BYTES], data[-_CHECK_BYTES:]
        if len(data) < _HEADER.size or data[0] != ALBUM_PART or check != _check(data):
            return None
        _, album, number, needed, spare = _HEADER.unpack_from(data)
        if not needed or not number < needed + spare <= erasure.MOST_PIECES:
            return None
        return cls(album, number, needed, spare, data[_HEADER.size :], reader)


@dataclass(frozen=True)
class Gathered:
    """The parts of one album that have turned up, with any duplicates."""

    parts: tuple[Part, ...]

    @property
    def needed(self) -> int:
        return self.parts[0].needed

    @property
    def missing(self) -> int:
        return max(self.needed - len({part.number for part in self.parts}), 0)

    def open(self) -> Secret:
        if self.missing:
            raise IncompleteAlbumError(self.needed - self.missing, self.needed, self.parts[0].spare)
        whole = b"".join(erasure.restored({part.number: part.piece for part in self.parts}, self.needed))
        sealed, masked = whole[:-_KEY_BYTES], whole[-_KEY_BYTES:].rjust(_KEY_BYTES)
        try:
            packed = unseal(Key(_mask_for(sealed).mask(masked)), sealed, _LABEL)
        except NothingFoundError:
            raise UnreadableError("the pictures of this album do not fit together") from None
        return opened(unpack(packed), self.parts[0].reader)


def sealed_whole(packed: bytes) -> bytes:
    key = Key(secrets.token_bytes(_KEY_BYTES))
    sealed = seal(key, packed, _LABEL)
    return sealed + _mask_for(sealed).mask(key.material)


def cut(whole: bytes, lengths: Sequence[int], spare: int, key: Key) -> list[Part]:
    edges = itertools.pairwise(itertools.accumulate(lengths, initial=0))
    pieces, album = [whole[start:stop] for start, stop in edges], hashlib.sha256(whole).digest()[:_NAME_BYTES]
    return [
        Part(album, number, len(lengths), spare, piece, key)
        for number, piece in enumerate([*pieces, *erasure.spares_for(pieces, spare)])
    ]


def gather(parts: Iterable[Part]) -> list[Gathered]:
    albums: dict[object, list[Part]] = {}
    for part in parts:
        albums.setdefault((part.reader, part.album, part.needed, part.spare), []).append(part)
    return [Gathered(tuple(each)) for each in albums.values()]


def _mask_for(sealed: bytes) -> Key:
    return Key(hashlib.sha256(sealed).digest())


def _check(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECK_BYTES)
