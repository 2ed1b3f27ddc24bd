"""What the linear detectors see of a picture."""

from functools import cache
from itertools import pairwise

import numpy as np
from PIL import Image
from scipy import fft, stats

from underpaint.pictures import colour_samples
from underpaint.support.arrays import Floats, Integers

_LIMIT = 3
_LEVELS = 2 * _LIMIT + 1
_RAREST = 1e-4  # a share below which a cell of a histogram is mostly noise
_BLOCK = 16
_BLOCK_RINGS = (1, 1.9, 2.9, 4.1, 5.5, 7.5, 10, 13, 17, 22)
_WHOLE_RINGS = 24
_BUSYNESS_PARTS = 4
_QUANTILES = (np.arange(12) + 0.5) / 12
NOISE_PROFILE = 2 * len(_QUANTILES) + 5  # numbers for each channel
# Brightness, green against magenta, and red against blue.
_OPPONENTS = np.array([[1, 1, 1], [-1, 2, -1], [1, 0, -1]]) / np.sqrt([[3], [6], [2]])


def _planes(image: Image.Image) -> Integers:
    return np.moveaxis(colour_samples(image.convert("RGB")), 2, 0).astype(np.int16, order="C")


def _cooccurrence(*residuals: Integers) -> Integers:
    """Of three residuals, each cut to seven levels."""
    a, b, c = (residual.clip(-_LIMIT, _LIMIT) + _LIMIT for residual in residuals)
    return np.bincount(((a * _LEVELS + b) * _LEVELS + c).ravel(), minlength=_LEVELS**3).reshape([_LEVELS] * 3)


def _along(planes: Integers, down: int, across: int, length: int) -> list[Integers]:
    """`length` views, each one step further in a direction."""
    planes = planes[..., ::-1] if across < 0 else planes
    across = abs(across)
    rows, columns = planes.shape[-2] - down * (length - 1), planes.shape[-1] - across * (length - 1)
    return [planes[..., i * down : i * down + rows, i * across : i * across + columns] for i in range(length)]


def spam(image: Image.Image) -> Floats:
    """Pevný, Bas and Fridrich, "Steganalysis by Subtractive Pixel Adjacency Matrix", over all colours."""
    planes, halves = _planes(image), []
    for directions in ((0, 1), (1, 0)), ((1, 1), (1, -1)):
        chains = []
        for direction in directions:
            counts = _cooccurrence(*(a - b for a, b in pairwise(_along(planes, *direction, 4))))
            for one_way in counts, np.flip(counts).T:
                chains.append(one_way / np.maximum(one_way.sum(axis=2, keepdims=True), 1))
        halves.append(np.mean(chains, axis=0).ravel())
    return np.concatenate(halves)


def _folded(counts: Integers, *, reversible: bool) -> Floats:
    """Log shares, with the cells merged that a negative or a mirror image would swap."""
    counts, cells = counts + np.flip(counts), np.arange(counts.size).reshape(counts.shape)
    lowest = np.minimum(cells, np.flip(cells))
    if reversible:
        counts, lowest = counts + counts.T, np.minimum(lowest, lowest.T)
    return np.log(counts[cells == lowest] / counts.sum() + _RAREST)


def _curvature(planes: Integers, down: int, across: int) -> Integers:
    before, here, after = _along(planes, down, across, 3)
    return before + after - 2 * here


def residual_histograms(image: Image.Image) -> Floats:
    """A small colour rich model, after Goljan, Fridrich and Cogranne: residuals across space and colour."""
    planes, parts = _planes(image), []
    for group in planes, planes[[0, 2]] - planes[1]:
        cross = _curvature(_curvature(group, 0, 1), 1, 0)
        for residual in (
            lambda down, across, group=group: np.subtract(*_along(group, down, across, 2)),
            lambda down, across, group=group: _curvature(group, down, across),
            lambda down, across, cross=cross: np.sign(cross) * ((np.abs(cross) + 1) // 2),
            lambda down, across, cross=cross: np.sign(cross) * ((np.abs(cross) + 3) // 6),
        ):
            counts = [_cooccurrence(*_along(residual(*way), *way, 3)) for way in ((0, 1), (1, 0))]
            parts.append(_folded(counts[0] + counts[1], reversible=True))
    for residual_planes in np.diff(planes), _curvature(planes, 1, 0):
        parts.append(_folded(_cooccurrence(*residual_planes), reversible=False))
    return np.concatenate(parts)


@cache
def _block_rings() -> Floats:
    ring = np.digitize(np.hypot(*np.ogrid[:_BLOCK, :_BLOCK]).ravel(), _BLOCK_RINGS)
    members = ring[:, None] == np.arange(1, len(_BLOCK_RINGS))
    return members / members.sum(axis=0)


def band_energies(image: Image.Image) -> Floats:
    """Power by frequency and colour, in calm and in busy blocks and overall. Low-frequency marks move it."""
    planes = np.tensordot(_OPPONENTS, _planes(image), 1).astype(np.float32)
    rows, columns = (side // _BLOCK for side in planes.shape[1:])
    blocks = planes[:, : rows * _BLOCK, : columns * _BLOCK].reshape(3, rows, _BLOCK, columns, _BLOCK)
    spectra = fft.dctn(blocks.swapaxes(2, 3), axes=(3, 4), norm="ortho").reshape(3, -1, _BLOCK**2)
    power = np.square(spectra) @ _block_rings() + 0.01
    coherence = (spectra[0] * spectra[1:]) @ _block_rings() / np.sqrt(power[0] * power[1:])
    measures = np.concatenate([np.log(power), coherence])
    by_busyness = np.array_split(np.argsort(power[0, :, -3:].sum(axis=1), kind="stable"), _BUSYNESS_PARTS)
    local = [measures[:, part].mean(axis=1) for part in by_busyness]
    calmest = np.quantile(measures[:3], [0.02, 0.15], axis=1)

    radius = np.hypot(*(index / index.size for index in np.ogrid[: planes.shape[1], : planes.shape[2]]))
    ring = np.minimum(radius * _WHOLE_RINGS, _WHOLE_RINGS).astype(int).ravel()
    whole = np.square(fft.dctn(planes, axes=(1, 2), norm="ortho")).reshape(3, -1)
    overall = [np.bincount(ring, np.log(plane + 0.01)) / np.bincount(ring) for plane in whole]
    # Slopes, since the levels say far more about the scene than about a mark.
    slopes = [np.diff(levels).ravel() for levels in (local, calmest, overall)]
    return np.concatenate([*slopes, np.array(local)[..., -1].ravel()])


def rich(image: Image.Image) -> Floats:
    return np.concatenate([residual_histograms(image), band_energies(image)])


def noise_statistics(noise: Floats) -> Floats:
    """NS-DSer's ten numbers for one picture's inverted noise, channels first."""
    return np.array(
        [
            measure(values.ravel())
            for values in (noise, fft.dctn(noise, axes=(1, 2), norm="ortho"))
            for measure in (np.mean, np.var, stats.skew, stats.kurtosis, stats.iqr)
        ]
    )


def noise_profile(noise: Floats) -> Floats:
    """For each channel: the spread of its values and of its DCT, and how it moves with its neighbours."""
    spectrum = fft.dctn(noise, axes=(1, 2), norm="ortho")
    spreads = [np.quantile(np.abs(values), _QUANTILES, axis=(1, 2)) for values in (noise, spectrum)]
    shifts = (0, 0, 1), (0, 1, 0), (0, 1, 1), (1, 0, 0)
    products = [(noise * np.roll(noise, shift, (0, 1, 2))).mean((1, 2)) for shift in shifts]
    return np.concatenate([*spreads, products, [noise.mean((1, 2))]]).ravel()
