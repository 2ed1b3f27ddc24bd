"""From a picture to soft bits, and from those to the packed secret."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from underpaint.carriers.spectral import gain
from underpaint.carriers.spectral.layout import (
    HEADER_RADII,
    HEADER_STEP_RATIO,
    PILOTS,
    Carriers,
    Header,
    header_carriers,
    header_code,
)
from underpaint.carriers.spectral.spectrum import Shape, Spectrum
from underpaint.errors import NewerFormatError, NothingFoundError
from underpaint.payload.keys import Key
from underpaint.pictures import luma
from underpaint.support.arrays import Floats

_WORTH_DECODING = 5.1  # chance reaches about 4.5 on the scan's grid, and a readable header 6
_FRAMES = [frame for eighths in range(-4, 5) if eighths for frame in ((eighths / 8, 0.0), (0.0, eighths / 8))]
_NUDGES = (0, 1 / 16, -1 / 16, 1 / 8, -1 / 8)  # pixels; the body is more exacting than the pilots
_SURE_AGREEMENT = 0.92
_CARRIERS_FOR_GAIN = 5000
_CARRIERS_IN_RING = 1500
_SUREST = 5  # the noise has heavier tails than a Gaussian, and one sure mistake can stop the decoder


@dataclass(frozen=True)
class _Orientation:
    """A mirror changes the sign of every odd frequency, and a quarter turn also swaps the axes."""

    swapped: bool
    row_sign: int
    column_sign: int

    def samples(self, source: Spectrum, shape: Shape, carriers: Carriers, radius: int) -> gain.Samples:
        corner = source.corner(shape[::-1]).T if self.swapped else source.corner(shape)
        width, height = source.size[::-1] if self.swapped else source.size
        rows, columns, unit = carriers.rows, carriers.columns, min(width, height) / radius
        values = corner[rows, columns] * self.row_sign**rows * self.column_sign**columns
        features = gain.features_of(rows * unit / height, columns * unit / width)
        return gain.Samples(values, features, carriers.dither, np.zeros(len(carriers), bool))


_ORIENTATIONS = [
    _Orientation(swap, row, column) for swap in (False, True) for row in (1, -1) for column in (1, -1)
]


@dataclass(frozen=True)
class Reading:
    header: Header
    llrs: Floats  # log(P(0) / P(1)) for each coded bit of the body

    def open(self, key: Key) -> bytes:
        bits = self.header.body_code().decode(self.llrs)
        if bits is None:
            raise NothingFoundError
        return self.header.unseal(key, np.packbits(bits).tobytes())


def receive(picture: Image.Image, key: Key) -> bytes:
    source = Spectrum(luma(picture))
    with suppress(NothingFoundError):
        return read_spectrum(source, key).open(key)
    for frame in _likely_frames(source, key):
        source.reframe(*frame)
        with suppress(NothingFoundError):
            return read_spectrum(source, key).open(key)
    raise NothingFoundError


def has_header(picture: Image.Image, key: Key) -> bool:
    """In a picture that is framed exactly as it was made."""
    with suppress(NothingFoundError):
        return bool(read_spectrum(Spectrum(luma(picture)), key))
    return False


def _likely_frames(source: Spectrum, key: Key) -> list[tuple[float, float]]:
    """A resizer with one scale for both sides rounds away part of a pixel, which is enough to matter."""
    radius, scores = HEADER_RADII[0], {}
    carriers = header_carriers(key, radius)
    for frame in _FRAMES:
        source.reframe(*frame)
        pilots = _ORIENTATIONS[0].samples(source, (radius, radius), carriers, radius)[:PILOTS]
        scores[frame] = gain.scan(pilots, np.ones(PILOTS))[0]
    down, across = best = max(scores, key=scores.__getitem__)
    nudges = _NUDGES if scores[best] >= _WORTH_DECODING else ()
    return [(down and down + nudge, across and across + nudge) for nudge in nudges]


def read_spectrum(source: Spectrum, key: Key) -> Reading:
    for orientation, radius, carriers, samples in _header_guesses(source, key):
        score, curve = gain.scan(samples[:PILOTS], np.ones(PILOTS))
        if score < _WORTH_DECODING:
            continue
        header = _decode_header(_llrs(samples, *gain.refine(samples, curve))[PILOTS:], key)
        if header is None:
            continue
        known = replace(
            samples, phases=carriers.phases(header.coded(key)), known=np.ones(len(carriers), bool)
        )
        body = orientation.samples(source, header.band, header.body_carriers(key, carriers), radius)
        body = replace(body, values=body.values * HEADER_STEP_RATIO)
        return Reading(header, _llrs(body, *gain.extend(known, body[:_CARRIERS_FOR_GAIN], curve)))
    raise NothingFoundError


def _decode_header(llrs: Floats, key: Key) -> Header | None:
    bits = header_code().decode(llrs)
    if bits is None:
        return None
    try:
        return Header.from_bytes(np.packbits(bits).tobytes(), key)
    except NothingFoundError:
        return None
    except NewerFormatError:
        # In heavy noise so short a code sometimes settles on a wrong word, whose version is anything.
        if np.mean((llrs < 0) == header_code().encode(bits)) < _SURE_AGREEMENT:
            return None
        raise


def _header_guesses(source: Spectrum, key: Key) -> Iterator[tuple[_Orientation, int, Carriers, gain.Samples]]:
    candidates = {radius: header_carriers(key, radius) for radius in HEADER_RADII}
    for orientation in _ORIENTATIONS:
        for radius, carriers in candidates.items():
            samples = orientation.samples(source, (HEADER_RADII[0],) * 2, carriers, radius)
            yield orientation, radius, carriers, replace(samples, known=np.arange(len(carriers)) < PILOTS)


def _llrs(samples: gain.Samples, curve: Floats, doubt: Floats) -> Floats:
    """Wrapped Gaussian noise, measured in rings of frequency by how sharp the half-step grid is."""
    position, variance = gain.place(samples, curve, doubt)
    offset = np.abs((position - samples.phases + 0.5) % 1 - 0.5)
    for ring in np.array_split(np.argsort(samples.features[:, 1]), max(len(offset) // _CARRIERS_IN_RING, 1)):
        sharpness = np.clip(gain.sharpness(offset[ring]), 0.03, 0.7)
        variance[ring] -= np.log(sharpness) / (8 * np.pi**2)

    def log_density(distance: Floats) -> Floats:
        return np.logaddexp(-(distance**2) / (2 * variance), -((1 - distance) ** 2) / (2 * variance))

    return (log_density(offset) - log_density(0.5 - offset)).clip(-_SUREST, _SUREST)
