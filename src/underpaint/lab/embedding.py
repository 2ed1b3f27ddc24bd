"""One seeded use of a method or a control, on a secret of the lab's own."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underpaint import api
from underpaint.lab.controls import PIXEL_CONTROLS, with_random_bits
from underpaint.methods import method_named
from underpaint.methods.analog import AnalogMethod
from underpaint.payload.keys import Key
from underpaint.payload.seal import nonces_from
from underpaint.payload.secret import Secret
from underpaint.pictures import format_named

USUAL_PAYLOADS = {"robust": 1 / 128, "dense": 3.0}  # bits a pixel
_OTHER_PAYLOAD = 0.1
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Embedded:
    data: bytes
    key: Key
    secret: bytes | Image.Image
    byte_count: int  # a secret picture counts as its raw samples


def is_generated(name: str) -> bool:
    return name not in PIXEL_CONTROLS and method_named(name).generates


def carries_picture(name: str, payload: float | None) -> bool:
    if name in PIXEL_CONTROLS:
        return False
    return isinstance(method_named(name), AnalogMethod) or (name == "prompt-free" and payload is None)


@contextmanager
def alone() -> Iterator[None]:
    """A cluster's worker may have many threads, which share one CPU clock."""
    with _ONE_AT_A_TIME:
        yield


def embed(
    name: str, payload: float | None, cover: Image.Image, picture: Image.Image, rng: np.random.Generator
) -> Embedded:
    """Hide random bytes, or `picture` if the method carries one. A generator takes only the cover's size."""
    key, pixels = Key(rng.bytes(32)), cover.width * cover.height
    if name in PIXEL_CONTROLS:
        data = format_named("png").encode(with_random_bits(name, cover, payload, rng))
        return Embedded(data, key, b"", int((payload or len(cover.getbands())) * pixels / 8))
    size = cover.size if is_generated(name) else None
    secret: bytes | Image.Image
    if carries_picture(name, payload):
        secret, count = picture.resize(cover.size, Image.Resampling.LANCZOS), 3 * pixels
    else:
        if size and payload is None:
            count = api.capacity(method=name, size=size).bytes
        else:
            count = max(round((payload or USUAL_PAYLOADS.get(name, _OTHER_PAYLOAD)) * pixels / 8), 1)
        secret = rng.bytes(count)
    with nonces_from(rng.bytes):
        hidden = api.hide(
            Secret(secret) if isinstance(secret, bytes) else secret,
            None if size else cover,
            passphrase=key,
            method=name,
            size=size,
        )
    return Embedded(hidden.data, key, secret, count)
