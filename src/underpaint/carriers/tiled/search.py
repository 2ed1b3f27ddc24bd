"""Finding the beacon at any scale, angle, shift or mirror.

The power spectrum gives scale and angle in one log-polar correlation. The phases then give the shift, and
prove the match: chance does not line up hundreds of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underpaint.carriers.tiled import beacon, geometry, local_spectrum, mdct
from underpaint.carriers.tiled.geometry import Box
from underpaint.carriers.tiled.layout import SHEET, Sheet
from underpaint.carriers.tiled.tracking import tracked
from underpaint.channels.resizing import scaled_size, to_side
from underpaint.support.arrays import Complexes, Floats, Integers

_LEAST_SIDE = 64
_ANGLES = 900  # in half a turn
_LOG_STEP = np.pi / _ANGLES
_RADII, _LOG_LENGTH = 960, 1280
_HIGHEST = 0.49  # cycles a pixel
_SCALES = (0.36, 3.6)  # the plane's pixels in one of the sheet's
_PADDING = 2
_LOUDEST_BIN = 7  # times the mean; a louder one is the picture's own
_LOW_TONES = 300  # in a smooth area, JPEG leaves no others
_CANDIDATES = 7
_NUDGES = np.exp(_LOG_STEP * 0.4 * np.add.outer(np.arange(-2, 3), 1j * np.arange(-2, 3))).ravel()
_PROOF = 7.2  # standard deviations; chance passes it in about one search in a hundred thousand


@dataclass(frozen=True)
class Sighting:
    pose: Floats
    box: Box  # the part of the picture that can hold the photo
    clarity: float  # of the power spectrum's match, in standard deviations; about 5 is the least found


def find(grey: Image.Image, sheet: Sheet, longest_side: int) -> Sighting | None:
    size = scaled_size(grey.size, to_side(grey.size, longest_side))
    if min(size) < _LEAST_SIDE:
        return None
    plane = beacon.whitened(np.asarray(grey.convert("F").resize(size, Image.Resampling.LANCZOS)))
    spectrum, tones = _Spectrum(plane), (sheet.tones @ (1, 1j) / SHEET).astype(np.complex64)
    polar = _log_polar_transform(spectrum)
    proposals = [each for some in (tones, tones[:_LOW_TONES]) for each in _proposals(polar, some)]
    for clarity, mirror, rough in sorted(proposals, key=lambda each: -each[0])[:_CANDIDATES]:
        factor = _nudged(spectrum, _mirrored(tones, mirror), rough)
        linear = geometry.turned(float(np.angle(factor)), 1 / abs(factor)) @ geometry.scaled(1, mirror)
        pose = _shifted(spectrum.values(factor * _mirrored(tones, mirror)), sheet, linear)
        if pose is not None:
            pose, centre = tracked(plane, sheet, pose)
            reach = 0.45 * SHEET * geometry.scale_at(pose, centre)
            low, high = (np.clip((centre + side * reach) / size, 0, 1) * grey.size for side in (-1, 1))
            return Sighting(geometry.resizing(size, grey.size) @ pose, (*low, *high), clarity)
    return None


class _Spectrum:
    """A frequency is a complex number: the cycles a pixel across, and down."""

    def __init__(self, plane: Floats) -> None:
        self._shape = plane.shape
        self._grid = height, width = [local_spectrum.quick_length(_PADDING * side) for side in plane.shape]
        self._values = np.fft.rfft2(plane, (height, width))
        power = local_spectrum.over_local_mean(np.square(np.abs(self._values)))
        self._excess = np.minimum(power, _LOUDEST_BIN) - 1

    def _nearest(self, frequencies: Complexes) -> tuple[Integers, Integers]:
        rows, columns = frequencies.imag * self._grid[0], frequencies.real * self._grid[1]
        return np.rint(rows).astype(np.int32), np.rint(columns).astype(np.int32)

    def excess(self, frequencies: Complexes) -> Floats:
        """By how much the power is above that around it."""
        rows, columns = self._nearest(frequencies * np.copysign(1, frequencies.real))
        return self._excess.take(rows * np.int32(self._excess.shape[1]) + columns, mode="wrap")

    def values(self, frequencies: Complexes) -> Complexes:
        """Each is the nearest bin's, with the phase that the exact frequency has at the plane's centre."""
        (height, width), flipped = self._shape, frequencies.real < 0
        frequencies = np.where(flipped, -frequencies, frequencies) * (np.abs(frequencies) < _HIGHEST)
        rows, columns = self._nearest(frequencies)
        turns = rows * (height - 1) / self._grid[0] + columns * (width - 1) / self._grid[1]
        turns -= frequencies.imag * height + frequencies.real * width
        values = self._values[rows, columns] * np.exp(1j * np.pi * turns) * (frequencies != 0)
        return np.where(flipped, values.conj(), values)


def _mirrored(tones: Complexes, mirror: int) -> Complexes:
    return tones if mirror == 1 else tones.conj()


def _log_polar_transform(spectrum: _Spectrum) -> Complexes:
    """The FFT of the excess power over the logarithm of the frequency, where scale and angle are shifts."""
    radii = _HIGHEST * np.exp(_LOG_STEP * np.arange(1 - _RADII, 1))
    directions = np.exp(1j * _LOG_STEP * (np.arange(_ANGLES) - _ANGLES // 2))
    polar = spectrum.excess(np.outer(radii.astype(np.float32), directions.astype(np.complex64)))
    polar -= polar.mean(axis=1, keepdims=True)
    return np.fft.rfft2(polar - polar.mean(axis=0), (_LOG_LENGTH, _ANGLES))


def _proposals(polar: Complexes, tones: Complexes) -> Iterator[tuple[float, int, complex]]:
    """A score, a mirror's sign and a factor on every frequency, likeliest first, from a coarse grid."""
    template, places = np.zeros((_LOG_LENGTH, _ANGLES), np.float32), np.log(tones / _HIGHEST) / _LOG_STEP
    rows, columns = np.rint([places.real + _RADII - 1, places.imag + _ANGLES // 2]).astype(int)
    template[rows, columns % _ANGLES] = 1
    matched = np.fft.rfft2(template)
    shifts = np.arange(*(round(-np.log(scale) / _LOG_STEP) for scale in _SCALES[::-1]))
    filters = matched.conj(), np.roll(matched[::-1], 1, axis=0)  # the second is the mirrored template's
    scores = np.array([np.fft.irfft(np.fft.ifft(polar * each, axis=0)[shifts], _ANGLES) for each in filters])
    spread = mdct.neighbours_mean(scores.std(axis=(0, 2))[:, None])
    scores /= np.maximum(spread, 0.5 * spread.mean()) + 1e-9
    for _ in range(_CANDIDATES):
        mirrored, row, column = np.unravel_index(scores.argmax(), scores.shape)
        factor = np.exp(_LOG_STEP * (shifts[row] + 1j * column))
        yield float(scores[mirrored, row, column]), 1 - 2 * int(mirrored), complex(factor)
        scores[mirrored, max(row - 2, 0) : row + 3, np.arange(column - 2, column + 3) % _ANGLES] = 0


def _nudged(spectrum: _Spectrum, tones: Complexes, rough: complex) -> complex:
    factors = rough * _NUDGES
    return complex(factors[spectrum.excess(np.outer(factors, tones)).sum(axis=1).argmax()])


def _shifted(found: Complexes, sheet: Sheet, linear: Floats) -> Floats | None:
    """The whole pose, if the tones' phases agree on one. The power spectrum cannot tell half a turn."""
    side, best, pose = SHEET // 2, _PROOF, None
    # Each tone counts alike, so that a few loud ones of the picture's own prove nothing.
    found = found / (np.abs(found) + np.median(np.abs(found)) + 1e-9)
    for sign, values in ((1, found), (-1, found.conj())):
        products = values * sheet.phases.conj()
        match = beacon.on_sheet(sheet, products, side)
        row, column = np.unravel_index(match.argmax(), match.shape)
        shifts = (np.array([column, row]) + np.mgrid[-2:3, -2:3].reshape(2, -1).T / 4) * SHEET / side
        scores = (np.exp(2j * np.pi * shifts @ sheet.tones.T / SHEET) @ products).real
        score = scores.max() / (np.linalg.norm(products) / np.sqrt(2) + 1e-9)
        if score > best:
            best = score
            pose = linear @ geometry.scaled(sign, sign) @ geometry.moved(*shifts[scores.argmax()])
    return pose
