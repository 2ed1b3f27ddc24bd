"""A secret as the bytes that get sealed: flags, then its name and data, deflated if that is shorter."""

import zlib

from underpaint.errors import BadInputError
from underpaint.payload.secret import MAX_NAME_BYTES, MAX_SECRET_BYTES, Secret

FLAG_BYTES = 1
_DEFLATED, _TEXT, _NAMED = 1, 2, 4
_RAW_DEFLATE = -15


def name_cost(name: str | None) -> int:
    return 0 if name is None else 1 + len(name.encode())


def pack(secret: Secret) -> bytes:
    flags, body = _TEXT * secret.is_text, secret.data
    if secret.name is not None:
        name = secret.name.encode()
        flags, body = flags | _NAMED, bytes([len(name)]) + name + body
    # The best level is slow on a large secret, where its last percent matters least.
    deflated = zlib.compress(body, 9 if len(body) < 1 << 20 else 4, _RAW_DEFLATE)
    return bytes([flags | _DEFLATED]) + deflated if len(deflated) < len(body) else bytes([flags]) + body


def unpack(packed: bytes) -> Secret:
    try:
        flags, body, name = packed[0], packed[FLAG_BYTES:], None
        if flags & ~(_DEFLATED | _TEXT | _NAMED):
            raise ValueError("unknown flags")
        if flags & _DEFLATED:
            body = _inflate(body)
        if flags & _NAMED:
            name, body = body[1 : 1 + body[0]].decode(), body[1 + body[0] :]
    except (IndexError, ValueError, zlib.error) as error:
        raise BadInputError(f"the hidden payload is malformed: {error}") from error
    return Secret(body, name, bool(flags & _TEXT))


def _inflate(deflated: bytes) -> bytes:
    limit, inflater = MAX_SECRET_BYTES + 1 + MAX_NAME_BYTES, zlib.decompressobj(_RAW_DEFLATE)
    body = inflater.decompress(deflated, limit + 1)
    if len(body) > limit:
        raise BadInputError(
            f"the hidden payload would inflate past the limit of {MAX_SECRET_BYTES >> 20} MiB"
        )
    if not inflater.eof:
        raise ValueError("the compressed data ends early")
    return body
