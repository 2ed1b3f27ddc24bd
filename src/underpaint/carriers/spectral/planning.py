"""Choosing the band, the code rate and a first step, from a model of the channels and the cover."""

import math
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underpaint.carriers.spectral.layout import (
    HEADER_CARRIERS,
    HEADER_RADII,
    MAX_BAND_AREA,
    MAX_BAND_SIDE,
    RATE_TWENTIETHS,
    carrier_count,
    sealed_bits,
)
from underpaint.carriers.spectral.spectrum import Shape, analyse, synthesise
from underpaint.carriers.spectral.steering import Reach
from underpaint.channels import Channel
from underpaint.errors import BadInputError
from underpaint.pictures import luma
from underpaint.support.arrays import Floats

INVISIBLE_RMS = 1.1  # grey levels, 47 dB
MOST_INFORMATION = 0.95  # bits that a carrier can be asked for
_RINGS = 32
_TILE_CONTRAST = 10
_TILE_SIDE = 192  # after the channel's shrinking
_LARGEST_TILE_SIDE = 1536
_SAVING_NOISE = 0.7  # rounding to 8 bits, resampling, and a lossy output format
_HOPELESS_NOISE = 600
_BAND_FILL = 0.76  # a band's usable share of its rectangle
_MAX_DENSITY = 0.92


def needed_information(length: int, rate: int) -> float:
    """Bits for each carrier that the code needs, with a margin that grows as the block shrinks."""
    return min(RATE_TWENTIETHS[rate] / 20 + 0.045 + 2 / math.sqrt(sealed_bits(length)), MOST_INFORMATION)


def spread_for(information: float) -> float:
    """The RMS scatter, in steps, at which a carrier holds that many bits. A fit to the wrapped Gaussian."""
    return 0.2225 - 0.148 * information


def compensation_for(information: float) -> float:
    """Costa's factor: the share of each move that is made, for the least change at that scatter."""
    return 1 - 12 * spread_for(information) ** 2


@dataclass(frozen=True)
class Plan:
    band: Shape
    header_radius: int
    rate: int
    information: float
    step: float
    freedom: float
    cost: float
    rms: float  # of the change, in grey levels, were it not steered


class Planner:
    def __init__(self, cover: Image.Image, reach: Reach, channels: tuple[Channel, ...]) -> None:
        self._size, self._reach = cover.size, reach
        # Rings of frequency, as shares of the cover's highest, and the mean noise inside each.
        profiles = [_survey(channel, cover) for channel in channels]
        highest = min(edges[-1] for edges, _ in profiles)
        self._edges = highest * np.arange(2, _RINGS + 1) / _RINGS
        self._noise = _SAVING_NOISE + np.max(
            [np.interp(self._edges, *profile) for profile in profiles], axis=0
        )

    def plan(self, length: int) -> Plan | None:
        """None if no band has enough carriers."""
        plans = [
            plan
            for edge, noise in zip(self._edges, self._noise, strict=True)
            for rate in range(len(RATE_TWENTIETHS))
            if (plan := self._consider(length, edge, noise, rate))
        ]
        if not plans:
            return None
        best = min(plans, key=lambda plan: plan.cost)
        # A lower band is quicker and outlasts more than was promised. A faint change can afford one.
        allowed = best.cost * (1.3 if best.rms < INVISIBLE_RMS / 2 else 1.03)
        good = (plan for plan in plans if plan.cost <= allowed)
        return min(good, key=lambda plan: (-plan.header_radius, plan.band, plan.cost))

    def _consider(self, length: int, edge: float, noise: float, rate: int) -> Plan | None:
        width, height = self._size
        band = min(int(edge * height), MAX_BAND_SIDE), min(int(edge * width), MAX_BAND_SIDE)
        radius = next((radius for radius in HEADER_RADII if radius <= 1.1 * min(band)), None)
        count = carrier_count(length, rate) + HEADER_CARRIERS
        room = _BAND_FILL * (band[0] - 1) * (band[1] - 1)
        if radius is None or band[0] * band[1] > MAX_BAND_AREA or count > _MAX_DENSITY * room:
            return None
        information = needed_information(length, rate)
        spread, compensation = spread_for(information), compensation_for(information)
        step = math.sqrt(noise / (width * height) / compensation) / spread
        freedom = self._reach.freedom_at(compensation * count / room)
        energy = count * (compensation * step) ** 2 / 12
        return Plan(band, radius, rate, information, step, freedom, energy / freedom, math.sqrt(energy))


def _survey(channel: Channel, cover: Image.Image) -> tuple[Floats, Floats]:
    """Send a photo-like texture through the channel. The cover itself may have no texture to lose."""
    relative, scale = channel.relative_to(cover.size)
    side = min(round(_TILE_SIDE / scale), _LARGEST_TILE_SIDE)
    count = max(int(side * scale), _RINGS)
    frequency = np.hypot(*np.ogrid[:count, :count]).astype(np.float32)
    rng = np.random.default_rng(0)
    pink = rng.standard_normal((count, count), np.float32) * _TILE_CONTRAST / np.maximum(frequency, 3)
    tile = Image.fromarray((128 + synthesise(pink, (side, side))).round().clip(0, 255).astype(np.uint8))
    arrived = luma(relative.apply(tile.convert(cover.mode.removesuffix("A")), rng))
    sent, received = (analyse(np.asarray(grey, np.float32), pink.shape).ravel() for grey in (tile, arrived))

    ring = np.minimum(frequency.ravel() * _RINGS / count, _RINGS).astype(int)
    size, power, cross, total = (
        np.bincount(ring, weights)[2:_RINGS] for weights in (None, sent**2, sent * received, received**2)
    )
    noise = (total * (power / np.maximum(cross, 1e-9)) ** 2 - power).clip(0) * side**2
    mean_noise = np.cumsum(noise) / np.cumsum(size)
    if mean_noise.min() * scale**2 > _HOPELESS_NOISE or not cross.any():
        raise BadInputError(f"robust cannot survive {channel.name}: too little of the picture is left")
    return np.arange(3, _RINGS + 1) * count / (_RINGS * side), mean_noise
