"""Planning a secret for a route, painting it, and reading the saved file back through real channels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image

from underpaint.carriers.canvas import Canvas, to_view, view_scale
from underpaint.carriers.tiled import geometry, layout, margins, planning, receiver
from underpaint.carriers.tiled.beacon import Loudness
from underpaint.carriers.tiled.hazards import Hazard
from underpaint.carriers.tiled.planning import Plan
from underpaint.carriers.tiled.stroke import Stroke, random_placing
from underpaint.carriers.tiled.survey import Limits, Survey
from underpaint.channels import Channel
from underpaint.errors import NothingFoundError
from underpaint.payload.keys import Key
from underpaint.pictures import FileFormat, luma, read_picture
from underpaint.support.arrays import Floats

_FAINTEST_BEACON = 0.6  # of what is aimed for
_BOLDNESS = (1, 1.1, 1.25)
_LEAST_SIDE = 128
# RMS shares of a step by which saving may move the carriers.
_CLEAN, _BEARABLE = 0.06, 0.11


@dataclass(frozen=True)
class Route:
    planned: tuple[Channel, ...]
    checked: tuple[Channel, ...]
    limits: Limits
    tougher: "Route | None" = None  # what spare room is spent on, if the secret nearly fits it
    any_size: bool = False  # the file may grow, since there is nothing milder to fall back on
    hoped: tuple[Channel, ...] = ()  # worth a bolder attempt, but no reason to refuse


class Saved(NamedTuple):
    data: bytes
    image: Image.Image


class Sender:
    def __init__(self, canvas: Canvas, output: FileFormat) -> None:
        self._canvas, self._output = canvas, output
        self._rooms: dict[Route, int] = {}
        self._saving_noise = 0.0  # learnt from the first file that was too coarse

    @cached_property
    def _typical(self) -> Survey:
        """One fixed placing, so that the room is a property of the cover and the route alone."""
        return Survey(self._canvas, geometry.turned(0.5, 1))

    @cached_property
    def _loudness(self) -> Loudness:
        view = np.asarray(self._canvas.view, np.float32)
        return Loudness(view, self._canvas.response, self._typical.size)

    def room(self, route: Route) -> int:
        """The longest packed secret."""
        size = self._canvas.cover.size
        if min(size) * view_scale(size) < _LEAST_SIDE:
            return 0
        if route not in self._rooms:
            hazards = self._hazards(route)
            bits = max(
                (plan.bits for plan in planning.plans(self._typical, hazards, route.limits)), default=0
            )
            heard = self._loudness.gain(hazards)[1] >= _FAINTEST_BEACON
            self._rooms[route] = planning.longest_packed(bits / margins.SAFETY) if heard else 0
        return self._rooms[route]

    def send(self, packed: bytes, key: Key, route: Route, attempts: int = len(_BOLDNESS)) -> Saved | None:
        needed = planning.needed_bits(layout.WORD_LENGTHS[layout.size_class(len(packed))])
        for boldness in _BOLDNESS[:attempts]:
            survey = Survey(self._canvas, random_placing(key))
            saving = 0 if route.any_size and self._output.finer() else self._saving_noise
            plan = self._plan(survey, route, needed * boldness**2, saving, first=boldness == 1)
            too_coarse = plan and saving and plan.bits < needed and not route.any_size
            if plan is None or too_coarse:
                return None
            stroke = Stroke(self._canvas, survey, plan, self._for_beacon(route, plan), packed, key, boldness)
            saved, missed = self._save(stroke, survey, route.any_size)
            planned_for = missed <= _BEARABLE or saving > 0
            channels = route.checked if boldness == _BOLDNESS[:attempts][-1] else route.hoped + route.checked
            pose = geometry.resizing(self._canvas.view.size, saved.image.size) @ survey.tiling.pose
            if planned_for and _reads_back(saved.image, pose, channels, packed, key):
                return saved
        return None

    def _hazards(self, route: Route, saving: float = 0) -> list[Hazard]:
        hazards = (Hazard.of(channel, self._canvas.cover.size) for channel in route.planned)
        return [replace(hazard, saving=saving) for hazard in dict.fromkeys(hazards)]

    def _for_beacon(self, route: Route, plan: Plan) -> list[Hazard]:
        """A lattice often outlasts more than it was planned for, and the beacon should not give out first."""
        lightest = self._hazards(route.tougher) if route.tougher and route.tougher.tougher else []
        return list(dict.fromkeys([*(hazard.expected for hazard in plan.left), *lightest]))

    def _plan(self, survey: Survey, route: Route, needed: float, saving: float, first: bool) -> Plan | None:
        hazards = self._hazards(route, saving)
        if first and route.tougher:
            tougher, limits = self._hazards(route.tougher, saving), (route.limits, route.tougher.limits)
            if plan := margins.nearly_tougher(survey, hazards, tougher, limits, needed):
                return plan
        return margins.with_margin(survey, hazards, route.limits, needed)

    def _save(self, stroke: Stroke, survey: Survey, any_size: bool) -> tuple[Saved, float]:
        """At a finer quality where that is needed and allowed, and then corrected for what saving took."""

        def attempt(output: FileFormat) -> tuple[Saved, Floats]:
            data = output.encode(self._canvas.paint(stroke.change))
            image = read_picture(data)
            return Saved(data, image), survey.analyse(to_view(luma(image)))

        output = self._output
        saved, values = attempt(output)
        while stroke.missed(values) > _CLEAN and (finer := output.finer()):
            other, other_values = attempt(finer)
            too_large = len(other.data) > (output.most_bytes or np.inf)
            if too_large and not (any_size and stroke.missed(values) > _BEARABLE):
                break
            output, saved, values = finer, other, other_values
        if stroke.missed(values) > _CLEAN:
            stroke.correct(values)
            other, other_values = attempt(output)
            if stroke.missed(other_values) < stroke.missed(values):
                saved, values = other, other_values
        if stroke.missed(values) > _CLEAN:
            self._saving_noise = stroke.saving_noise(values)
        return saved, stroke.missed(values)


def _reads_back(
    image: Image.Image, pose: Floats, channels: tuple[Channel, ...], packed: bytes, key: Key
) -> bool:
    """Once the beacon has been found after an edit, a channel that only shrinks needs no search."""
    grey, rng, edited = luma(image), np.random.default_rng(0), False
    for channel in channels:
        # Brightness alone is quicker, and is all that matters unless a step works on colour.
        arrived = channel.apply(image if channel.needs_colour else grey, rng)
        known = edited and [step.name for step in channel.steps] == ["shrink", "jpeg"]
        try:
            if (
                receiver.receive(
                    arrived, key, geometry.resizing(image.size, arrived.size) @ pose if known else None
                )
                != packed
            ):
                return False
        except NothingFoundError:
            return False
        edited |= not channel.keeps_frame(image.size)
    return True
