"""The starting noise: a salt, a header and a body, each as Gaussian as the noise of any other picture."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from underpaint.errors import NothingFoundError
from underpaint.methods.prompt_free import salt
from underpaint.methods.prompt_free.header import BYTES, Header, UnsaltedHeader
from underpaint.payload.keys import Key
from underpaint.payload.signs import from_signs, scrambling, to_signs
from underpaint.support.arrays import Floats, Mask

_UNSALTED_VALUES = 1280
_FEWEST_HEADER_VALUES = 1024
_HEADER_SHARES = 8, 3  # one value in so many, for an even salt and for an odd one
_ROOMY_RATE = 0.17  # a body below this code rate would outlast a short header, so it gives up room
_ROUNDS = 3  # after two, a plain secret would still leave neighbours too evenly matched
# Measured signal-to-noise ratios, in dB: what a header of 2048 values needs, and the body's gap to Shannon.
_HEADER_NEEDS, _CODING_GAP = -2.3, 3.4


def _magnitudes(key: Key, count: int) -> Floats:
    """Fresh for each picture, yet known to a receiver who has the nonce, and so can weigh each sign."""
    return np.abs(key.derive("magnitudes").gaussian(count))


@dataclass(frozen=True)
class Layout:
    """Where a picture's header lies among `count` values, and how it is scrambled."""

    key: Key
    count: int
    salt: int | None  # version 1 had none

    @classmethod
    def fresh(cls, key: Key, count: int, nonce: bytes, sealed_length: int | None) -> "Layout":
        even = int.from_bytes(key.derive("salt", nonce).material[:2]) & ~1
        roomy = cls(key, count, even + 1)
        fits = sealed_length is not None and 8 * sealed_length <= _ROOMY_RATE * roomy.body_count
        return roomy if fits else cls(key, count, even)

    @property
    def header_count(self) -> int:
        if self.salt is None:
            return _UNSALTED_VALUES
        return max(self.count // _HEADER_SHARES[self.salt % 2], _FEWEST_HEADER_VALUES)

    @property
    def body_count(self) -> int:
        return self.count - self.header_count - (0 if self.salt is None else salt.length(self.count))

    def _derived(self, label: str) -> Key:
        return self.key.derive(label, b"" if self.salt is None else self.salt.to_bytes(2))

    @cached_property
    def _salt_places(self) -> Mask:
        return np.zeros(self.count, bool) if self.salt is None else salt.places(self.key, self.count)

    @cached_property
    def _header_places(self) -> Mask:
        return self._derived("header places").scatter_among(self.header_count, ~self._salt_places)

    @property
    def body_places(self) -> Mask:
        return ~(self._salt_places | self._header_places)

    def join(self, header: Header, body: Floats) -> Floats:
        noise = np.empty(self.count, np.float32)
        signs = to_signs(header.to_bytes(self.key), self.header_count, self._derived("header"))
        noise[self._header_places] = signs * _magnitudes(header.key_for(self.key, "header"), len(signs))
        if self.salt is not None:
            signs = salt.signs(self.salt, self.key, self.count)
            noise[self._salt_places] = signs * _magnitudes(header.key_for(self.key, "salted"), len(signs))
        noise[self.body_places] = body
        return noise

    def read_header(self, noise: Floats) -> Header:
        values = noise[self._header_places]
        llrs = (1.6 if self.salt is None else 1.1) * values / (values.std() + 1e-9)
        data = from_signs(llrs, Header.byte_count(), self._derived("header"))
        return (UnsaltedHeader if self.salt is None else Header).from_bytes(data, self.key)

    def read_body(self, estimates: Sequence[Floats], header: Header) -> tuple[Floats, float]:
        """The body at its own scale, and the variance of its error.

        The header, once known, measures both, and finds the best blend of several estimates of the noise.
        """
        known = ~self.body_places
        noise, variance = blend(estimates, self.join(header, np.zeros(self.body_count))[known], known)
        return noise[~known], variance

    def needed_snr(self, header: Header) -> float:
        """In dB, for all that has to come back exactly."""
        for_header = _HEADER_NEEDS - 12 * np.log10(self.header_count / 2048)
        if header.kind != BYTES:
            return float(for_header)
        shannon = 10 * np.log10(4 ** (8 * header.size[0] / self.body_count) - 1)
        return float(max(for_header, shannon + _CODING_GAP))

    def sealed_bytes_at(self, snr: float) -> int:
        if snr < _HEADER_NEEDS - 12 * np.log10(self.header_count / 2048):
            return 0
        return int(self.body_count * np.log2(1 + 10 ** ((snr - _CODING_GAP) / 10)) / 16)


def find_header(noise: Floats, key: Key) -> tuple[Header, Layout]:
    for layout in Layout(key, len(noise), salt.find(noise, key)[0]), Layout(key, len(noise), None):
        with suppress(NothingFoundError):
            return layout.read_header(noise), layout
    raise NothingFoundError


def blend(estimates: Sequence[Floats], sent: Floats, places: Mask) -> tuple[Floats, float]:
    """The mix of `estimates` that best matches what was `sent` at `places`, and its error's variance."""
    columns = np.stack(estimates, axis=1)
    noise = columns @ np.linalg.lstsq(columns[places], sent, rcond=None)[0]
    noise = noise / max(float(noise[places] @ sent / (sent @ sent)), 1e-3)
    return noise, float(np.mean(np.square(noise[places] - sent))) + 1e-6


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
