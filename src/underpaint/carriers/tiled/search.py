"""Finding the beacon at any scale, angle, shift or mirror.

The power spectrum gives scale and angle in one log-polar correlation. The phases then give the shift, and
prove the match: chance does not line up hundreds of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underpaint.carriers.tiled import beacon, geometry, mdct
from underpaint.carriers.tiled.geometry import Box
from underpaint.carriers.tiled.layout import SHEET, Sheet
from underpaint.support.arrays import Floats

_ANGLES = 900  # in half a turn
_LOG_STEP = np.pi / _ANGLES
_RADII, _LOG_LENGTH = 960, 1280
_HIGHEST = 0.49  # cycles a pixel
_SCALES = (0.36, 3.6)  # the plane's pixels in one of the sheet's
_PADDING = 1.7
_LOUDEST_BIN = 7  # times the mean; a louder one is the picture's own
_CANDIDATES = 4
_PROOF = 7.0  # standard deviations; chance passes 6.5 in one search in a thousand
_BLOCK = 16
_NEWTON_STEPS = 3


@dataclass(frozen=True)
class Sighting:
    pose: Floats
    box: Box  # the part of the picture that can hold the photo
    clarity: float  # of the first stage, in standard deviations; about 5 is the least that is found


def find(grey: Image.Image, sheet: Sheet, longest_side: int) -> Sighting | None:
    shrink = min(longest_side / max(grey.size), 1)
    size = max(round(grey.width * shrink), 1), max(round(grey.height * shrink), 1)
    if min(size) < 4 * _BLOCK:
        return None
    plane = beacon.whitened(np.asarray(grey.convert("F").resize(size, Image.Resampling.LANCZOS)))
    for clarity, linear in _scales_and_angles(plane, sheet):
        pose = _shifted(plane, sheet, linear)
        if pose is not None:
            pose, centre = _refined(plane, sheet, pose)
            reach = 0.45 * SHEET * geometry.scale_at(pose, centre)
            low, high = (np.clip(centre + side * reach, 0, size) * grey.size / size for side in (-1, 1))
            box = low[0], low[1], min(high[0], grey.width), min(high[1], grey.height)
            return Sighting(geometry.resizing(size, grey.size) @ pose, box, clarity)
    return None


def _quick_length(least: float) -> int:
    return min(n for odd in (1, 3, 5, 9, 15, 27, 45) for k in range(4, 14) if (n := odd << k) >= least)


def _log_polar_excess(plane: Floats) -> Floats:
    """By how much each frequency is louder than those around it."""
    height, width = (_quick_length(_PADDING * side) for side in plane.shape)
    power = np.square(np.abs(np.fft.rfft2(plane, (height, width))))
    radius = (_HIGHEST * np.exp(_LOG_STEP * np.arange(1 - _RADII, 1))).astype(np.float32)[:, None]
    angle = (np.arange(_ANGLES, dtype=np.float32) - _ANGLES // 2) * np.float32(np.pi / _ANGLES)
    rows = np.rint(radius * (height * np.sin(angle))).astype(np.int32)
    columns = np.rint(radius * (width * np.cos(angle))).astype(np.int32)
    polar = power.take(rows * np.int32(power.shape[1]) + columns, mode="wrap")
    coarse = mdct.neighbours_mean(np.asarray(Image.fromarray(polar).reduce((20, 24))))
    around = np.asarray(Image.fromarray(coarse).resize(polar.shape[::-1], Image.Resampling.BILINEAR))
    excess = np.minimum(polar / (around + np.float32(1e-9 + 0.02 * coarse.mean())), _LOUDEST_BIN)
    excess -= excess.mean(axis=1, keepdims=True)
    return excess - excess.mean(axis=0)


def _scales_and_angles(plane: Floats, sheet: Sheet) -> Iterator[tuple[float, Floats]]:
    shape = _LOG_LENGTH, _ANGLES
    rows = np.rint(np.log(np.hypot(*sheet.tones.T) / SHEET / _HIGHEST) / _LOG_STEP).astype(int) + _RADII - 1
    columns = np.rint(np.arctan2(*sheet.tones.T[::-1]) / _LOG_STEP).astype(int)
    excess = np.fft.rfft2(_log_polar_excess(plane), shape)
    shifts = np.arange(*(round(-np.log(scale) / _LOG_STEP) for scale in _SCALES[::-1]))
    scores = np.empty((2, len(shifts), _ANGLES), np.float32)
    for score, mirror in zip(scores, (1, -1), strict=True):
        template = np.zeros(shape, np.float32)
        template[rows, (mirror * columns + _ANGLES // 2) % _ANGLES] = 1
        score[:] = np.fft.irfft(np.fft.ifft(excess * np.fft.rfft2(template).conj(), axis=0)[shifts], _ANGLES)
    spread = mdct.neighbours_mean(scores.std(axis=(0, 2))[:, None])
    scores /= np.maximum(spread, 0.5 * spread.mean()) + 1e-9
    for _ in range(_CANDIDATES):
        mirrored, row, column = np.unravel_index(scores.argmax(), scores.shape)
        linear = geometry.turned(column * _LOG_STEP, np.exp(-shifts[row] * _LOG_STEP))
        yield float(scores[mirrored, row, column]), linear @ geometry.scaled(1, 1 - 2 * int(mirrored))
        scores[mirrored, max(row - 2, 0) : row + 3, np.arange(column - 2, column + 3) % _ANGLES] = 0


def _shifted(plane: Floats, sheet: Sheet, linear: Floats) -> Floats | None:
    """The whole pose, if the phases agree on one. The power spectrum cannot tell half a turn."""
    frequencies = sheet.tones / SHEET @ np.linalg.inv(linear[:2, :2])
    down, across = beacon.waves(frequencies, plane.shape)
    found = ((down.real @ plane - 1j * (down.imag @ plane)) * across.conj()).sum(axis=1)
    found[np.abs(frequencies).max(axis=1) > _HIGHEST] = 0
    side, best, pose = 2 * SHEET // 3, _PROOF, None
    for sign, values in ((1, found), (-1, found.conj())):
        products = values * sheet.phases.conj()
        spectrum = np.zeros((side, sheet.tones[:, 0].max() + 1), np.complex64)
        spectrum[sheet.tones[:, 1], sheet.tones[:, 0]] = products
        match = np.fft.irfft(np.fft.ifft(spectrum, axis=0), side)
        row, column = np.unravel_index(match.argmax(), match.shape)
        shifts = (np.array([column, row]) + np.mgrid[-4:5, -4:5].reshape(2, -1).T / 6) * SHEET / side
        scores = (np.exp(2j * np.pi * shifts @ sheet.tones.T / SHEET) @ products).real
        score = scores.max() / (np.linalg.norm(products) / np.sqrt(2) + 1e-9)
        if score > best:
            best = score
            pose = linear @ geometry.scaled(sign, sign) @ geometry.moved(*shifts[scores.argmax()])
    return pose


def _block_sums(plane: Floats) -> Floats:
    return np.asarray(Image.fromarray(plane).reduce(_BLOCK))


def _refined(plane: Floats, sheet: Sheet, pose: Floats) -> tuple[Floats, Floats]:
    """Newton's steps over the blocks that hold the beacon, and the centre of those."""
    for _ in range(_NEWTON_STEPS):
        frequencies = 2 * np.pi * sheet.tones / SHEET @ np.linalg.inv(pose[:2, :2])
        weights = np.hypot(*frequencies.T) < 2 * np.pi * _HIGHEST
        patterns = beacon.patterns(sheet, pose, plane.shape, weights, *(-1j * frequencies.T * weights))
        match, *pulls = (_block_sums(plane * pattern) for pattern in patterns)
        support = match
        for _ in range(12):
            support = mdct.neighbours_mean(support)
        trust = np.clip(2 * support / np.quantile(support, 0.9), 0, 1).ravel() ** 2
        points = (np.indices(match.shape)[::-1].reshape(2, -1).T + 0.5) * _BLOCK
        centre, unit = np.average(points, axis=0, weights=trust**2 + 1e-9), max(plane.shape)
        motions = geometry.motions((points - centre) / unit)[..., :6]
        curvature = frequencies[weights].T @ frequencies[weights] / weights.sum()
        stiffness = trust * support.clip(0).ravel()
        hessian = np.einsum("b,bip,ij,bjq->pq", stiffness, motions, curvature, motions, optimize=True)
        gradient = np.einsum("b,ib,bip->p", trust, np.reshape(pulls, (2, -1)), motions)
        step = np.linalg.lstsq(hessian, gradient)[0].clip(-4, 4)
        pose = geometry.small_homography(np.append(step, (0, 0)), centre, unit) @ pose
        if np.abs(step).max() < 0.15:
            break
    return pose, centre
