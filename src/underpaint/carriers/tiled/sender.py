"""Planning a secret for a route, painting it, and reading the saved file back through real channels."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from PIL import Image

from underpaint.carriers.canvas import Canvas, to_view
from underpaint.carriers.tiled import geometry, layout, planning, receiver
from underpaint.carriers.tiled.hazards import Hazard
from underpaint.carriers.tiled.planning import Limits, Plan
from underpaint.carriers.tiled.stroke import Stroke, random_placing
from underpaint.carriers.tiled.survey import Survey
from underpaint.channels import Channel
from underpaint.errors import NothingFoundError
from underpaint.payload.keys import Key
from underpaint.payload.seal import fresh_nonce
from underpaint.pictures import FileFormat, luma, read_picture

_SAFETY = 1.2  # on the needed information, for what the planner's model and the receiver's guesses miss
_SPARE = 1.6  # the same, where it costs nothing that shows
_CAUTIONS = (3, 2.2, 1.6, 1.2)  # multiples of the expected noise
_FAINT = Limits(flat=0.5, overall=1.25)
_BOLDNESS = (1, 1.1, 1.25)
_LEAST_SIDE = 128
# RMS shares of a step by which saving may move the carriers.
_CLEAN, _BEARABLE = 0.06, 0.11


@dataclass(frozen=True)
class Route:
    planned: tuple[Channel, ...]
    checked: tuple[Channel, ...]
    limits: Limits


class Saved(NamedTuple):
    data: bytes
    image: Image.Image


class Sender:
    def __init__(self, canvas: Canvas, output: FileFormat) -> None:
        self._canvas, self._output = canvas, output
        self._rooms: dict[Route, int] = {}

    @cached_property
    def _typical(self) -> Survey:
        """One fixed placing, so that the room is a property of the cover and the route alone."""
        return Survey(self._canvas, geometry.turned(0.5, 1))

    def room(self, route: Route) -> int:
        """The longest packed secret."""
        if min(self._canvas.cover.size) < _LEAST_SIDE:
            return 0
        if route not in self._rooms:
            plans = planning.plans(self._typical, self._hazards(route), route.limits)
            self._rooms[route] = planning.longest_packed(
                max((plan.bits for plan in plans), default=0) / _SAFETY
            )
        return self._rooms[route]

    def send(self, packed: bytes, key: Key, route: Route, attempts: int = len(_BOLDNESS)) -> Saved | None:
        hazards, output = self._hazards(route), self._output
        needed = planning.needed_bits(layout.WORD_LENGTHS[layout.size_class(len(packed))])
        for boldness in _BOLDNESS[:attempts]:
            chance = key.derive("chance", fresh_nonce())
            survey = Survey(self._canvas, random_placing(chance))
            plan = _choose(survey, hazards, route.limits, needed * boldness**2)
            if plan is None:
                continue
            stroke = Stroke(self._canvas, survey, plan, hazards, packed, key, boldness)
            saved, output = self._save(stroke, survey, chance, output)
            if all(_gives(picture, packed, key) for picture in _arrivals(saved.image, route)):
                return saved
        return None

    def _hazards(self, route: Route) -> list[Hazard]:
        channels, output = route.planned, self._output
        if (
            output.quality and not output.better and output.name in ("JPEG", "WEBP")
        ):  # a quality was asked for
            channels = tuple(Channel.parse(f"{output.name}:{output.quality}").then(each) for each in channels)
        return list(dict.fromkeys(Hazard.of(channel, self._canvas.cover.size) for channel in channels))

    def _save(
        self, stroke: Stroke, survey: Survey, chance: Key, output: FileFormat
    ) -> tuple[Saved, FileFormat]:
        def attempt(output: FileFormat) -> tuple[Saved, np.ndarray]:
            data = output.encode(stroke.paint(chance))
            image = read_picture(data)
            return Saved(data, image), survey.analyse(to_view(luma(image)))

        saved, values = attempt(output)
        while stroke.missed(values) > _CLEAN and (finer := output.finer()):
            other, other_values = attempt(finer)
            if len(other.data) > (output.most_bytes or np.inf) and stroke.missed(values) < _BEARABLE:
                break
            output, saved, values = finer, other, other_values
        if stroke.missed(values) > _CLEAN:
            stroke.correct(values)
            other, other_values = attempt(output)
            saved = other if stroke.missed(other_values) < stroke.missed(values) else saved
        return saved, output


def _choose(survey: Survey, hazards: list[Hazard], limits: Limits, needed: float) -> Plan | None:
    """Spare room becomes margin: the plan allows for more noise than is expected, while it stays faint."""
    for caution in _CAUTIONS:
        worse = [replace(hazard, caution=caution) for hazard in hazards]
        for plan in planning.plans(survey, worse, _FAINT):
            if plan.bits >= _SPARE * needed:
                return plan
    best = None
    for plan in planning.plans(survey, hazards, limits):
        best = plan if plan.bits > (best.bits if best else 0) else best
        if plan.bits >= (_SPARE if plan.rms < _FAINT.overall else _SAFETY) * needed:
            break
    return best


def _arrivals(image: Image.Image, route: Route) -> Iterator[Image.Image]:
    """Brightness alone is quicker, and is all that matters unless a step works on colour."""
    grey, rng = luma(image), np.random.default_rng(0)
    for channel in route.checked:
        yield channel.apply(image if channel.needs_colour else grey, rng)


def _gives(picture: Image.Image, packed: bytes, key: Key) -> bool:
    with suppress(NothingFoundError):
        return receiver.receive(picture, key) == packed
    return False
