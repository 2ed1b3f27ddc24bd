"""A secret as the bytes that get sealed: flags, then its name and data, compressed if that is shorter."""

import zlib
from collections.abc import Iterator

import brotli

from underpaint.errors import BadInputError, NewerFormatError
from underpaint.payload.secret import MAX_NAME_BYTES, MAX_SECRET_BYTES, Secret

FLAG_BYTES = 1
_DEFLATED, _TEXT, _NAMED, _BROTLI = 1, 2, 4, 8
ALBUM_PART, ADDRESSED = 0x40, 0x80  # what a parcel has in place of the flags
_RAW_DEFLATE = -15
_LONGEST_BODY = MAX_SECRET_BYTES + 1 + MAX_NAME_BYTES


class Parcel(Secret):
    """Bytes that a layer above the methods has packed already. A method carries them as they are."""

    def __post_init__(self) -> None:
        """The size limit is that of the secret inside."""


def name_cost(name: str | None) -> int:
    return 0 if name is None else 1 + len(name.encode())


def pack(secret: Secret) -> bytes:
    if isinstance(secret, Parcel):
        return secret.data
    flags, body = _TEXT * secret.is_text, secret.data
    if secret.name is not None:
        name = secret.name.encode()
        flags, body = flags | _NAMED, bytes([len(name)]) + name + body
    coding, body = min(_codings(body), key=lambda each: len(each[1]))
    return bytes([flags | coding]) + body


def unpack(packed: bytes) -> Secret:
    try:
        flags, body, name = packed[0], packed[FLAG_BYTES:], None
        if flags == ALBUM_PART or flags & ADDRESSED:
            return Parcel(packed)
        if flags & ~(_DEFLATED | _TEXT | _NAMED | _BROTLI):
            raise NewerFormatError
        if flags & _DEFLATED and flags & _BROTLI:
            raise ValueError("it is compressed twice")
        if flags & (_DEFLATED | _BROTLI):
            body = _inflate(body, flags)
        if flags & _NAMED:
            name, body = body[1 : 1 + body[0]].decode(), body[1 + body[0] :]
    except (IndexError, ValueError, zlib.error, brotli.error) as error:
        raise BadInputError(f"the hidden payload is malformed: {error}") from error
    return Secret(body, name, bool(flags & _TEXT))


def _codings(body: bytes) -> Iterator[tuple[int, bytes]]:
    # The best levels are slow on a large secret, where its last percent matters least.
    large = len(body) >= 1 << 20
    yield 0, body
    yield _DEFLATED, zlib.compress(body, 4 if large else 9, _RAW_DEFLATE)
    quality = 3 if large else 11 if len(body) < 1 << 17 else 8
    # A window of 2^16 bytes takes one bit to state, and the others four or more.
    yield _BROTLI, brotli.compress(body, quality=quality, lgwin=16 if len(body) < 1 << 16 else 22)


def _inflate(compressed: bytes, flags: int) -> bytes:
    if flags & _BROTLI:
        decoder = brotli.Decompressor()
        body = decoder.process(compressed, output_buffer_limit=_LONGEST_BODY + 1)
        finished = decoder.is_finished()
    else:
        inflater = zlib.decompressobj(_RAW_DEFLATE)
        body, finished = inflater.decompress(compressed, _LONGEST_BODY + 1), inflater.eof
    if len(body) > _LONGEST_BODY:
        raise BadInputError(
            f"the hidden payload would inflate past the limit of {MAX_SECRET_BYTES >> 20} MiB"
        )
    if not finished:
        raise ValueError("the compressed data ends early")
    return body
