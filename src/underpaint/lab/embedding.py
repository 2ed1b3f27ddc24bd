"""One seeded use of a method or a control, on a secret of the lab's own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underpaint import api
from underpaint.lab.controls import with_random_bits
from underpaint.lab.plan import Subject
from underpaint.payload.keys import Key
from underpaint.payload.seal import nonces_from
from underpaint.payload.secret import Secret
from underpaint.pictures import format_named

_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Embedded:
    data: bytes
    key: Key
    secret: bytes | Image.Image
    byte_count: int  # a secret picture counts as its raw samples


@contextmanager
def alone() -> Iterator[None]:
    """A cluster's worker may have many threads, which share one CPU clock."""
    with _ONE_AT_A_TIME:
        yield


def embed(subject: Subject, cover: Image.Image, picture: Image.Image, rng: np.random.Generator) -> Embedded:
    """Hide random bytes, or `picture` if the method carries one. A generator takes only the cover's size."""
    key, pixels = Key(rng.bytes(32)), cover.width * cover.height
    method, payload = subject.method, subject.payload
    if method is None:
        data = format_named("png").encode(with_random_bits(subject.name, cover, payload, rng))
        return Embedded(data, key, b"", int((payload or len(cover.getbands())) * pixels / 8))
    size = cover.size if method.generates else None
    secret: bytes | Image.Image
    if subject.carries_picture:
        secret, count = picture.resize(cover.size, Image.Resampling.LANCZOS), 3 * pixels
    else:
        if size and payload is None:
            count = api.capacity(method=method, size=size).bytes
        else:
            count = max(round((payload or method.usual_payload) * pixels / 8), 1)
        secret = rng.bytes(count)
    with nonces_from(rng.bytes):
        hidden = api.hide(
            Secret(secret) if isinstance(secret, bytes) else secret,
            None if size else cover,
            passphrase=key,
            method=method,
            size=size,
        )
    return Embedded(hidden.data, key, secret, count)
