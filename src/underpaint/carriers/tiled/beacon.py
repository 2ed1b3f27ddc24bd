"""The beacon: keyed sinusoids across the whole picture, far below its own texture."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from underpaint.carriers.tiled import local_spectrum, mdct
from underpaint.carriers.tiled.hazards import Hazard
from underpaint.carriers.tiled.layout import SHEET, TONES, Sheet
from underpaint.carriers.tiled.survey import CLIPPING_NOISE
from underpaint.support.arrays import Complexes, Floats

_BAND_SHARE = 0.128  # of all frequencies
_SATURATION = 45  # variance of the texture above which a louder beacon gains less than it costs
_FREQUENCIES = mdct.frequencies(local_spectrum.HOP, local_spectrum.HOP)
_IN_BAND = _FREQUENCIES < 0.21
_DENSITY = np.minimum(0.13 / _FREQUENCIES[_IN_BAND], 1.6)  # the tones are evenly spaced in radius
_FRAGILE = 1 + 25 * (_FREQUENCIES / 0.15) ** 5
_FAINTEST = np.where(_FREQUENCIES < 0.1, 2.5, 0.1).astype(
    np.float32
)  # so that a bare sky has some beacon too
_NEEDED = 560  # the signal-to-noise ratio, summed over a window, at which the search is sure
_USUAL_RMS = 0.8
_LOUDEST = 1.1  # times the texture
_HIGHEST_GAIN = 5
_RECEIVER_NOISE = 24  # variance below which JPEG has had the last word


def waves(frequencies: Floats, shape: tuple[int, ...]) -> tuple[Complexes, Complexes]:
    """Each sinusoid's complex values down the rows and across the columns."""

    def along(cycles: Floats, count: int) -> Complexes:
        turns = np.outer(cycles, np.arange(count) + 0.5)
        angle = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
        return np.cos(angle) + 1j * np.sin(angle)

    return along(frequencies[:, 1], shape[0]), along(frequencies[:, 0], shape[1])


def on_sheet(sheet: Sheet, weights: Complexes, side: int) -> Floats:
    """The sum of the tones with these complex weights, at `side` x `side` points from the sheet's corner."""
    spectrum = np.zeros((side, sheet.tones[:, 0].max() + 1), np.complex64)
    spectrum[sheet.tones[:, 1], sheet.tones[:, 0]] = weights
    return np.fft.irfft(np.fft.ifft(spectrum, axis=0), side)


def shaped(shape: tuple[int, ...], sheet: Sheet, pose: Floats, amplitudes: Floats) -> Floats:
    """The beacon in a picture, with about these RMS `amplitudes` in its local spectrum."""
    to_sheet, frequencies = np.linalg.inv(pose), sheet.tones / SHEET
    down, across = waves(frequencies @ to_sheet[:2, :2], shape)
    weights = (
        sheet.phases * np.exp(2j * np.pi * frequencies @ to_sheet[:2, 2]) * np.sqrt(2 * _BAND_SHARE / TONES)
    )
    down *= weights.astype(np.complex64)[:, None]
    pattern = np.concatenate([down.real, down.imag]).T @ np.concatenate([across.real, -across.imag])
    return local_spectrum.join(local_spectrum.split(pattern) * amplitudes, shape)


class Loudness:
    """Amplitudes that follow faint texture, and so hide in it."""

    def __init__(self, view: Floats, response: Floats, size: tuple[int, int]) -> None:
        variance = local_spectrum.variance(local_spectrum.split(view))
        self.weights = 1 / (variance + _RECEIVER_NOISE)
        cells, self._size, cover = (variance.shape[1], variance.shape[0]), size, variance + _FAINTEST
        share = np.asarray(Image.fromarray(response).resize(cells, Image.Resampling.BOX))[..., None, None]
        self._most = _LOUDEST * np.sqrt(cover) * share
        # What a JPEG would drop helps nobody but a detector.
        self._shape = share * np.sqrt(cover) / (1 + cover / _SATURATION) ** 0.85 * cover / (cover + _FRAGILE)
        some = np.s_[::2, ::2]
        places = np.indices(variance.shape[:2]).transpose(1, 2, 0)[some][..., ::-1]
        self._points = ((places + 0.5) / cells * size).reshape(-1, 2)
        self._response = share[some].reshape(-1, 1)
        self._texture, self._some_shape, self._some_most = (
            each[some][..., _IN_BAND].reshape(len(self._points), -1)
            for each in (variance, self._shape, self._most)
        )

    def gain(self, hazards: Sequence[Hazard], margin: float = 1) -> tuple[float, float]:
        """The gain that is just enough for the worst window, and the share of enough that it gives."""
        routes = []
        for hazard in hazards:
            noise = hazard.noise_at(_FREQUENCIES[_IN_BAND]) + CLIPPING_NOISE * (1 - self._response)
            # A quantiser drops what is fainter than its own noise.
            kept = (self._texture + 0.5) / (self._texture + 0.5 + noise)
            arrived = kept * (self._texture + noise)
            weights = 1 / (arrived + _RECEIVER_NOISE)
            windows = hazard.windows(self._points, self._size).astype(np.float32)
            routes.append(
                (windows, weights * kept * self._response**2, windows @ (np.square(weights) * arrived) + 1e-9)
            )
        gain, share = 0.5, 1.0
        for _ in range(4):
            gain = min(gain / (share + 1e-9) ** 0.55, _HIGHEST_GAIN)
            amplitudes = np.minimum(gain * self._some_shape, self._some_most)
            ratios = (np.square(windows @ (amplitudes * heard)) / noise for windows, heard, noise in routes)
            share = float(4 * min((each @ _DENSITY).min() for each in ratios) / (margin * _NEEDED))
        return gain, share

    def amplitudes(self, hazards: Sequence[Hazard], margin: float) -> Floats:
        """A beacon that is faint anyway gets more margin, and a costly one less."""
        gain = self.gain(hazards, margin)[0]
        squares = np.square(np.minimum(gain * self._some_shape, self._some_most)) @ _DENSITY
        rms = np.sqrt(squares.mean()) / local_spectrum.HOP + 1e-9
        gain *= np.clip(np.sqrt(_USUAL_RMS / rms), 0.95, 1.1)
        return np.minimum(np.float32(gain) * self._shape, self._most)


def whitened(plane: Floats) -> Floats:
    """The plane with each place, frequency and direction weighted by how clear the beacon is there."""
    coefficients = local_spectrum.split(plane)
    weighted = coefficients / (local_spectrum.variance(coefficients) + _RECEIVER_NOISE)
    return local_spectrum.join(weighted, plane.shape)
