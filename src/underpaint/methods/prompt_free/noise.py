"""The starting noise: a header and a body, each as Gaussian as the noise of any other picture."""

from collections.abc import Sequence

import numpy as np

from underpaint.methods.prompt_free.header import Header
from underpaint.payload.keys import Key
from underpaint.payload.signs import from_signs, scrambling, to_signs
from underpaint.support.arrays import Floats, Mask

HEADER_VALUES = 1280
_ROUNDS = 3  # after two, a plain secret would still leave neighbours too evenly matched


def _header_places(key: Key, count: int) -> Mask:
    return key.derive("header places").scatter(HEADER_VALUES, count)


def _magnitudes(key: Key, count: int) -> Floats:
    """Fresh for each picture, yet known to a receiver who has the nonce, and so can weigh each sign."""
    return np.abs(key.derive("magnitudes").gaussian(count))


def _header_values(header: Header, key: Key) -> Floats:
    signs = to_signs(header.to_bytes(key), HEADER_VALUES, key.derive("header"))
    return signs * _magnitudes(header.key_for(key, "header"), HEADER_VALUES)


def join(header: Header, body: Floats, key: Key) -> Floats:
    noise = np.empty(HEADER_VALUES + len(body), np.float32)
    places = _header_places(key, len(noise))
    noise[places], noise[~places] = _header_values(header, key), body
    return noise


def read_header(noise: Floats, key: Key) -> Header:
    values = noise[_header_places(key, len(noise))]
    llrs = 1.6 * values / (values.std() + 1e-9)
    return Header.from_bytes(from_signs(llrs, Header.byte_count(), key.derive("header")), key)


def read_body(estimates: Sequence[Floats], header: Header, key: Key) -> tuple[Floats, float]:
    """The body at its own scale, and the variance of its error.

    The header, once known, measures both, and finds the best blend of several estimates of the noise.
    """
    columns = np.stack(estimates, axis=1)
    places, sent = _header_places(key, len(columns)), _header_values(header, key)
    noise = columns @ np.linalg.lstsq(columns[places], sent, rcond=None)[0]
    noise = noise / max(float(noise[places] @ sent / (sent @ sent)), 1e-3)
    return noise[~places], float(np.mean(np.square(noise[places] - sent))) + 1e-6


def from_bytes(sealed: bytes, count: int, key: Key) -> Floats:
    return to_signs(sealed, count, key) * _magnitudes(key, count)


def to_bytes(body: Floats, variance: float, length: int, key: Key) -> bytes:
    return from_signs(2 * body * _magnitudes(key, len(body)) / variance, length, key)


def _round(key: Key, number: int, count: int) -> tuple[np.ndarray, Floats]:
    return scrambling(key.derive("spread", bytes([number])), count)


def _radius(key: Key, count: int) -> float:
    """Gaussian noise has no constant norm, and a detector would notice one."""
    return float(np.sqrt(np.mean(np.square(_magnitudes(key, count)))))


def spread(values: Floats, count: int, key: Key) -> Floats:
    """A keyed rotation of values whose RMS is 1. Fresh noise fills any room that is left."""
    from scipy.fft import dct

    values = np.concatenate([values, key.derive("filling").gaussian(count - len(values))])
    for number in range(_ROUNDS):
        order, flips = _round(key, number, count)
        values = dct(values[order] * flips, norm="ortho")
    return values * _radius(key, count)


def gather(body: Floats, key: Key) -> Floats:
    from scipy.fft import idct

    values = body / _radius(key, len(body))
    for number in reversed(range(_ROUNDS)):
        order, flips = _round(key, number, len(body))
        values[order] = idct(values, norm="ortho") * flips
    return values
