"""Undoing what was done to a picture, by making its carriers fit their lattices.

A small change of pose, a blur, uneven light, a tone curve and a mix of colours are each linear in a few
parameters, so one Gauss-Newton step serves them all.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PIL import Image

from underpaint.carriers.canvas import LUMA_WEIGHTS, detail_of
from underpaint.carriers.tiled import geometry
from underpaint.carriers.tiled.demodulator import TURN, Belief, columns_of
from underpaint.carriers.tiled.geometry import Source, Tiling
from underpaint.carriers.tiled.layout import FREQUENCY, LAYER, LAYER_SIZES, layer_means
from underpaint.carriers.tiled.search import Sighting
from underpaint.carriers.tiled.survey import Limits
from underpaint.channels.resizing import scaled_size
from underpaint.support.arrays import Floats

_MASKING_SCALE = 0.55
_USUAL_LIMITS = Limits(flat=0.6, masking=1.6, overall=np.inf)
_FITTED = 12_000  # carriers
_TONE_TERMS, _COLOUR_TERMS = 6, 4
_BEACON_ERROR, _GAIN_ERROR = 0.08, 0.03  # pixels at the centre; a share
_WORTH_WARPING = 0.12  # pixels
# How far each kind of parameter is expected to move in one step.
_POSE_DOUBT = (0.6, 0.6, 0.3, 0.6, 0.6, 0.3, 0.4, 0.4)
_GAIN_DOUBT, _PLANE_DOUBT = 0.05, 0.1
_WITHIN_LAYER = np.square(FREQUENCY / 0.15) - layer_means(np.square(FREQUENCY / 0.15)[None])[0, LAYER]


class Equaliser:
    def __init__(self, grey: Image.Image, sighting: Sighting, tilt: float = 0) -> None:
        """`tilt` is a guess at a tone curve: the logarithm of the gain's change over half the range."""
        self._box = sighting.box
        self._scale = geometry.scale_at(sighting.pose, geometry.corners(self._box).mean(axis=0))
        self._sources = [Source.of(grey, self._box, self._scale)]
        self.tiling = self._warped = Tiling.of(sighting.pose, self._box)
        centres = self.tiling.centres()
        self._centre, self._unit = centres.mean(axis=0), float(np.ptp(centres, axis=0).max()) + 1
        points = (centres - self._centre) / self._unit
        self._motions = geometry.motions(points).astype(np.float32)
        self._pose, self._gains, self._mix = (
            np.zeros(8),
            np.array([0, 0, 0, 0, tilt], np.float32),
            np.zeros(0, np.float32),
        )
        self._tones = False
        self._warp()
        source = self._sources[0]
        plane = source.plane.resize(scaled_size(source.plane.size, _MASKING_SCALE), Image.Resampling.BOX)
        to_plane = geometry.resizing(source.plane.size, plane.size) @ source.from_picture
        tiling = replace(self.tiling, pose=to_plane @ sighting.pose)
        # The sender went by texture, so the same measure hints at which tiles are in use.
        self.tolerance = 1 / _USUAL_LIMITS.exposure(detail_of(np.asarray(plane)), tiling)
        brightness = tiling.means(np.asarray(plane)) / 128
        light = points, np.square(points).sum(axis=1), brightness - np.median(brightness)
        self._light = np.column_stack(light).astype(np.float32)

    def follow_colours(self, picture: Image.Image) -> None:
        """From now on, fit tone curves and a mix of colours too."""
        self._tones = True
        if picture.mode == "RGB":
            self._sources += [Source.of(picture.getchannel(band), self._box, self._scale) for band in "RB"]
        self._warp()

    def values(self) -> Floats:
        """Tiles x carriers."""
        shifts = (self._motions @ self._pose).astype(np.float32).T[..., None]
        mixed = self._luma + (self._slopes * shifts).sum(axis=0) + self._planes @ self._mix
        return mixed * self._gain()

    def doubt(self) -> Floats:
        """The variance of each value that the usual errors of the pose and the gain would cause."""
        shift = _BEACON_ERROR**2 * (1 + 12 * self._light[:, 2:3])
        return shift * np.square(self._slopes).sum(axis=0) + np.square(_GAIN_ERROR * self._luma)

    def improve(self, steps: Floats, dither: Floats, priors: Floats, belief: Belief) -> Floats:
        """A few steps of Fisher scoring. Returns better `steps`."""
        layers = np.flatnonzero(steps)
        columns, steps = columns_of(layers), steps.copy()
        chosen = np.flatnonzero(belief.concentration > 0.25)
        tiles, places = np.unravel_index(chosen[:: len(chosen) // _FITTED + 1], dither.shape)
        at, layer = (tiles, columns[places]), LAYER[columns[places]]
        scale = self._gain()[at] / steps[layer]
        positions = self.values()[at] / steps[layer]
        by_pose = np.einsum("ic,cip->cp", self._slopes[:, *at], self._motions[tiles])
        by_gain = [
            np.eye(len(LAYER_SIZES), dtype=np.float32)[layer],
            _WITHIN_LAYER[at[1]],
            self._light[tiles],
        ]
        features = np.column_stack(
            [
                np.column_stack([by_pose, self._planes[at]]) * scale[:, None],
                np.column_stack(by_gain) * positions[:, None],
            ]
        )
        doubt = np.concatenate(
            [_POSE_DOUBT, [_PLANE_DOUBT] * len(self._mix), [_GAIN_DOUBT] * (len(steps) + 5)]
        )
        change, reach = np.zeros(len(doubt), np.float32), np.square(features) @ np.square(doubt)
        sure, half_prior = belief.concentration[tiles, places], priors[tiles, places] / 2
        for share in (0.1, 0.03, 0.01, 0.003):
            # A carrier that the remaining doubt could move by much of a step says nothing yet.
            concentration = 1 / (1 / sure + TURN**2 * share * reach)
            angle = TURN * (positions + features @ change - dither[tiles, places])
            pull = -TURN * concentration * np.sin(angle) * np.tanh(concentration * np.cos(angle) + half_prior)
            scores = features * pull[:, None].astype(np.float32)
            change += np.linalg.solve(scores.T @ scores + np.diag(doubt**-2), scores.sum(axis=0))
        pose, mix, by_layer, gains = np.split(change, np.cumsum([8, len(self._mix), len(steps)]))
        self._pose, self._mix, self._gains = self._pose + pose, self._mix + mix, self._gains + gains
        if np.sqrt(np.square(self._motions @ self._pose).mean()) > _WORTH_WARPING:
            self._warp()
        return steps * np.exp(-by_layer)

    def _gain(self) -> Floats:
        return np.exp(self._light @ self._gains[1:])[:, None] * np.exp(self._gains[0] * _WITHIN_LAYER)

    def _warp(self) -> None:
        pose = self._warped.pose @ geometry.small_homography(self._pose, self._centre, self._unit)
        self._warped, self._pose = replace(self._warped, pose=pose), np.zeros(8)
        luma, *colours = map(self._warped.pull, self._sources)
        self._luma = self.tiling.analyse(luma)
        self._slopes = np.array([self.tiling.analyse(luma, axis) for axis in (1, 0)])
        planes = [self.tiling.analyse(plane) for plane in _tone_planes(luma, colours)] if self._tones else []
        self._planes = np.stack(planes, axis=2) if planes else np.zeros((*self._luma.shape, 0), np.float32)
        self._mix = np.pad(self._mix, (0, len(planes) - len(self._mix)))


def _tone_planes(luma: Floats, colours: list[Floats]) -> Iterator[Floats]:
    def curve(plane: Floats, term: int) -> Floats:
        frequency = np.float32(np.pi * term / 255)
        return np.sin(frequency * plane) / frequency

    yield from (curve(luma, term + 1) for term in range(_TONE_TERMS))
    if colours:
        (red, blue), (of_red, of_green, of_blue) = colours, LUMA_WEIGHTS
        green = (luma - of_red * red - of_blue * blue) / of_green
        yield from (red - luma, blue - luma)
        yield np.maximum(np.maximum(red, green), blue) - luma
        yield np.minimum(np.minimum(red, green), blue) - luma
        for term in range(1, _COLOUR_TERMS + 1):
            yield of_red * curve(red, term) + of_green * curve(green, term) + of_blue * curve(blue, term)
