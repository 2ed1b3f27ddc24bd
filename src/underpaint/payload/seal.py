"""Authenticated encryption with AES-SIV, which stays safe if a short nonce ever repeats."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from secrets import token_bytes

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

from underpaint.errors import NothingFoundError
from underpaint.payload.keys import Key

NONCE_BYTES = 8
TAG_BYTES = 16

_nonce_source: ContextVar[Callable[[int], bytes] | None] = ContextVar("nonce_source", default=None)


def fresh_nonce() -> bytes:
    return (_nonce_source.get() or token_bytes)(NONCE_BYTES)


@contextmanager
def nonces_from(source: Callable[[int], bytes]) -> Iterator[None]:
    """For experiments that must repeat. Other threads keep their real randomness."""
    token = _nonce_source.set(source)
    try:
        yield
    finally:
        _nonce_source.reset(token)


def _cipher(key: Key) -> AESSIV:
    return AESSIV(key.derive("seal").stream(64).tobytes())


def seal(key: Key, plain: bytes, header: bytes) -> bytes:
    """Encrypt `plain`, and bind to it the `header` that travels beside it."""
    return _cipher(key).encrypt(plain, [header])


def unseal(key: Key, sealed: bytes, header: bytes) -> bytes:
    try:
        return _cipher(key).decrypt(sealed, [header])
    except InvalidTag:
        raise NothingFoundError from None
