"""Keeping the beacon from showing as peaks in a spectrum.

In a photo, the power of the whitened spectrum's bins is exponentially distributed, and some are always loud.
So the loudest bins are brought down until the distribution is the usual one again. The beacon's tones stay
among the loudest, which only the key can tell from chance.
"""

import numpy as np

from underpaint.carriers.tiled import local_spectrum
from underpaint.support.arrays import Complexes, Floats

_ROUNDS = 3
_MOST_TRIMMED = 0.22  # of the beacon's amplitude
_PADDING = 1.3
_BAND = (0.04, 0.24)


def excess_removed(plane: Floats, weights: Floats, shape: Floats) -> Floats:
    """A change to `plane`. `weights` whiten its local spectrum, and `shape` says where a change may go."""
    grid = tuple(local_spectrum.quick_length(_PADDING * side) for side in plane.shape)
    radius = np.hypot(np.fft.fftfreq(grid[0])[:, None], np.fft.rfftfreq(grid[1]))
    band = (radius > _BAND[0]) & (radius < _BAND[1])
    usual = -np.log1p(-(np.arange(band.sum()) + 0.5) / band.sum())

    def spectrum_of(values: Floats) -> Complexes:
        return np.fft.rfft2(local_spectrum.join(local_spectrum.split(values) * weights, plane.shape), grid)

    spectrum, change = spectrum_of(plane), np.zeros_like(plane)
    for _ in range(_ROUNDS):
        power = np.square(np.abs(spectrum))
        ratio = local_spectrum.over_local_mean(power)[band]
        wanted = np.empty_like(ratio)
        wanted[ratio.argsort()] = usual
        # Quiet bins are left alone, so the usual distribution is scaled to meet them.
        wanted *= np.median(ratio) / np.log(2)
        moves = np.zeros_like(spectrum)
        moves[band] = spectrum[band] * (np.sqrt(np.minimum(wanted / (ratio + 1e-12), 1)) - 1)
        wish = np.fft.irfft2(moves, grid)[: plane.shape[0], : plane.shape[1]]
        stroke = local_spectrum.join(local_spectrum.split(wish) * shape, plane.shape)
        response = spectrum_of(stroke)
        length = np.vdot(moves[band], moves[band]).real / (np.vdot(moves[band], response[band]).real + 1e-12)
        change += np.float32(length) * stroke
        spectrum += np.float32(length) * response
    return change


def affordable_share(trimming: Floats, beacon: Floats, weights: Floats) -> float:
    """Where a bare sky needs loud low tones, being found matters more than being unseen."""
    taken, given = (local_spectrum.split(each)[..., :2, :2] for each in (trimming, beacon))
    heard = given * weights[..., :2, :2]
    share = -np.vdot(taken, heard) / (np.vdot(given, heard) + 1e-9)
    return _MOST_TRIMMED / max(float(share), _MOST_TRIMMED)
