"""Finding the beacon at any scale, angle, shift or mirror.

The power spectrum gives scale and angle in one log-polar correlation. The phases then give the shift, and
prove the match: chance does not line up hundreds of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
from PIL import Image

from underpaint.carriers.tiled import beacon, geometry, local_spectrum, mdct
from underpaint.carriers.tiled.geometry import Box
from underpaint.carriers.tiled.layout import SHEET, Sheet
from underpaint.support.arrays import Floats

_ANGLES = 900  # in half a turn
_LOG_STEP = np.pi / _ANGLES
_RADII, _LOG_LENGTH = 960, 1280
_HIGHEST = 0.49  # cycles a pixel
_SCALES = (0.36, 3.6)  # the plane's pixels in one of the sheet's
_PADDING = 2
_LOUDEST_BIN = 7  # times the mean; a louder one is the picture's own
_WORTH_A_LOOK = 3.3  # standard deviations
_PROPOSALS, _CANDIDATES = 48, 4
_NUDGES = np.exp(_LOG_STEP * 0.4 * np.add.outer([0, -1, 1], [0, -1j, 1j])).ravel()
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


class _Power:
    """The plane's power spectrum, over its own local mean."""

    def __init__(self, plane: Floats) -> None:
        self._grid = height, width = [local_spectrum.quick_length(_PADDING * side) for side in plane.shape]
        power = np.square(np.abs(np.fft.rfft2(plane, (height, width))))
        self._ratio = np.minimum(local_spectrum.over_local_mean(power), _LOUDEST_BIN)

    def at(self, across: Floats, down: Floats) -> Floats:
        """At frequencies in cycles a pixel. Those across are not negative."""
        rows, columns = (
            np.rint(each * side).astype(np.int32)
            for each, side in zip((down, across), self._grid, strict=True)
        )
        return self._ratio.take(rows * np.int32(self._ratio.shape[1]) + columns, mode="wrap")


def _scales_and_angles(plane: Floats, sheet: Sheet) -> list[tuple[float, Floats]]:
    """The likeliest. A coarse grid proposes many, and each is then tried with its exact frequencies."""
    power, proposals = _Power(plane), []
    tones = (sheet.tones @ (1, 1j) / SHEET).astype(np.complex64)
    for mirror, factor in islice(_proposals(power, sheet), _PROPOSALS):
        factors = (factor * _NUDGES).astype(np.complex64)
        moved = factors[:, None] * (tones if mirror == 1 else tones.conj())
        moved *= np.copysign(1, moved.real)
        inside = np.abs(moved) < _HIGHEST
        scores = ((power.at(moved.real, moved.imag) - 1) * inside).sum(axis=1) / np.sqrt(inside[0].sum() + 1)
        best = factors[scores.argmax()]
        linear = geometry.turned(float(np.angle(best)), 1 / abs(best)) @ geometry.scaled(1, mirror)
        proposals.append((float(scores.max()), linear))
    return sorted(proposals, key=lambda proposal: -proposal[0])[:_CANDIDATES]


def _proposals(power: _Power, sheet: Sheet) -> Iterator[tuple[int, complex]]:
    """A mirror's sign, and the complex factor on every frequency."""
    radius = (_HIGHEST * np.exp(_LOG_STEP * np.arange(1 - _RADII, 1))).astype(np.float32)[:, None]
    angle = (np.arange(_ANGLES, dtype=np.float32) - _ANGLES // 2) * np.float32(_LOG_STEP)
    polar = power.at(radius * np.cos(angle), radius * np.sin(angle))
    polar -= polar.mean(axis=1, keepdims=True)
    shape = _LOG_LENGTH, _ANGLES
    excess = np.fft.rfft2(polar - polar.mean(axis=0), shape)
    rows = np.rint(np.log(np.hypot(*sheet.tones.T) / SHEET / _HIGHEST) / _LOG_STEP).astype(int) + _RADII - 1
    columns = np.rint(np.arctan2(*sheet.tones.T[::-1]) / _LOG_STEP).astype(int)
    template = np.zeros(shape, np.float32)
    template[rows, (columns + _ANGLES // 2) % _ANGLES] = 1
    matched = np.fft.rfft2(template)
    shifts = np.arange(*(round(-np.log(scale) / _LOG_STEP) for scale in _SCALES[::-1]))
    filters = matched.conj(), np.roll(matched[::-1], 1, axis=0)  # the second is the mirrored template's
    scores = np.array([np.fft.irfft(np.fft.ifft(excess * each, axis=0)[shifts], _ANGLES) for each in filters])
    spread = mdct.neighbours_mean(scores.std(axis=(0, 2))[:, None])
    scores /= np.maximum(spread, 0.5 * spread.mean()) + 1e-9
    high = np.argwhere(scores > _WORTH_A_LOOK)
    for mirrored, row, column in high[np.argsort(-scores[*high.T])]:
        if scores[mirrored, row, column] > 0:
            scores[mirrored, max(row - 1, 0) : row + 2, np.arange(column - 1, column + 2) % _ANGLES] = 0
            yield 1 - 2 * int(mirrored), complex(np.exp(_LOG_STEP * (shifts[row] + 1j * column)))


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
