"""One seeded use of a method or a control, on a secret of the lab's own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underpaint import api
from underpaint.lab.controls import with_random_bits
from underpaint.lab.jpeg_controls import JPEG_CONTROL, jpeg_control
from underpaint.lab.plan import Plan, Subject
from underpaint.payload.keys import Key
from underpaint.payload.seal import nonces_from
from underpaint.payload.secret import Secret
from underpaint.pictures import format_named, read_picture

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


def embed(
    subject: Subject, plan: Plan, cover: bytes, picture: Image.Image, rng: np.random.Generator
) -> Embedded:
    """Hide random bytes, or `picture` if the method carries one. `cover` is a file."""
    key, method, payload = Key(rng.bytes(32)), subject.method, subject.payload
    if subject.one_key:
        key = Key(np.random.default_rng(plan.seed).bytes(32))
    photo = read_picture(cover)
    size = (plan.size, plan.size) if subject.generates else photo.size
    pixels = size[0] * size[1]
    if method is None:
        if subject.name == JPEG_CONTROL:
            return Embedded(jpeg_control(cover, rng), key, b"", 0)
        data = format_named("png").encode(with_random_bits(subject.name, photo, payload, rng))
        return Embedded(data, key, b"", int((payload or len(photo.getbands())) * pixels / 8))
    secret: bytes | Image.Image
    if subject.carries_picture:
        secret, count = picture.resize(size, Image.Resampling.LANCZOS), 3 * pixels
    else:
        if method.generates and payload is None:
            count = api.capacity(method=method, size=size).bytes
        else:
            count = max(round((payload or method.usual_payload) * pixels / 8), 1)
        secret = rng.bytes(count)
    with nonces_from(rng.bytes):
        hidden = api.hide(
            Secret(secret) if isinstance(secret, bytes) else secret,
            cover if subject.repaints or not method.generates else None,
            passphrase=key,
            method=method,
            format="jpg" if plan.jpeg_quality else "png",
            size=size if method.generates else None,
        )
    return Embedded(hidden.data, key, secret, count)
