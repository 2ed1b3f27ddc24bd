"""Measuring the covers of an album, and no more of them than it takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from underpaint import api
from underpaint.albums.planning import Plan, covers_wanting, total_room
from underpaint.albums.sources import Source, Sources, sources_in
from underpaint.arguments import AddressLike, as_recipient, check_carries_bytes
from underpaint.batch import Failure, Outcome, attempts, jobs_for
from underpaint.errors import BadInputError
from underpaint.methods import DEFAULT, MethodLike, method_named
from underpaint.methods.base import Capacity, Method, Options, Room
from underpaint.payload.addresses import LETTER_BYTES
from underpaint.payload.erasure import MOST_PIECES
from underpaint.payload.pack import FLAG_BYTES
from underpaint.payload.parts import PART_BYTES, WHOLE_BYTES
from underpaint.pictures import digest

Level = str | None  # the name of a protection, or None for whatever the caller's options give

_USUAL_LEVEL = "forwarding"  # an album takes more pictures for this one, and none for a tougher one
_LOOK_AHEAD = 2  # covers measured for each one used


@dataclass(frozen=True)
class AlbumCapacity(Capacity):
    """What one album over all these photos holds, and what each holds alone."""

    pictures: tuple[Outcome[Capacity], ...] = ()


def album_capacity(
    covers: Sources,
    *,
    spare: int = 0,
    method: MethodLike = DEFAULT,
    to: AddressLike | None = None,
    jobs: int | None = None,
    **options: Any,
) -> AlbumCapacity:
    """How much `hide_album` accepts for these covers, with `spare` pictures that may be lost."""
    chosen, overhead = method_named(method), 0 if to is None else LETTER_BYTES
    if to is not None:
        as_recipient(None, to, chosen)
    survey = Survey(sources_in(covers), spare, chosen, Options.read("capacity", options), jobs)
    survey.measure(survey.sources, quick=False)
    first = survey.first_capacity()
    levels = tuple(Room(room.protection, survey.secret_room(room.protection.name)) for room in first.levels)
    each = (
        Outcome(source.name, failure=survey.skipped[source])
        if source in survey.skipped
        else Outcome(source.name, survey.capacities[source].less(overhead))
        for source in survey.sources
    )
    total = AlbumCapacity(
        chosen.name, survey.secret_room(None), first.survives, levels=levels, pictures=tuple(each)
    )
    return total.less(overhead)


class Survey:
    def __init__(
        self, sources: list[Source], spare: int, method: Method, options: Options, jobs: int | None
    ) -> None:
        if not 0 <= spare < MOST_PIECES:
            raise BadInputError(f"an album has from 0 to {MOST_PIECES - 1} spare pictures", about="spare")
        check_carries_bytes(method, "in an album")
        method.check_options(options)
        if not sources:
            method.blank(options)  # which refuses, unless the method generates its pictures
        self.sources = sources or [Source.unnamed(index) for index in range(MOST_PIECES)]
        self.spare, self.jobs, self._method, self._options = spare, jobs_for(method, jobs), method, options
        self.capacities: dict[Source, Capacity] = {}
        self.skipped: dict[Source, Failure] = {}
        self._refused: dict[tuple[Source, Level], int] = {}
        self._seen: dict[bytes, Source] = {}
        self._estimated: set[Source] = set()

    def measure(self, sources: Sequence[Source], *, quick: bool) -> None:
        quick = quick and type(self._method).quick_capacity is not Method.quick_capacity
        # Named channels take trials. The usual ones rank the covers as well, and far sooner.
        options = replace(self._options, survive=()) if quick and self.levels == [None] else self._options
        tasks = [(each.name, partial(_measure, each, self._method, options, quick)) for each in sources]
        for source, outcome in zip(sources, list(attempts(tasks, self.jobs, "Measuring")), strict=True):
            if outcome.result is None:
                self.skip(source, outcome.failure or Failure.of(BadInputError("it cannot be measured")))
                continue
            capacity, likeness = outcome.result
            # Two results of one photo would give the change away by subtraction.
            if likeness and (twin := self._seen.setdefault(likeness, source)) is not source:
                self.skip(source, Failure.of(BadInputError(f"it is the same photo as {twin.name}")))
                continue
            self.capacities[source] = capacity
            (self._estimated.add if quick else self._estimated.discard)(source)

    def skip(self, source: Source, failure: Failure) -> None:
        self.capacities.pop(source, None)
        self.skipped[source] = failure

    def lower(self, source: Source, level: Level, room: int) -> None:
        """After a cover refused what it was said to hold."""
        self._refused[source, level] = room

    def first_capacity(self) -> Capacity:
        if not self.capacities:
            source, failure = next(iter(self.skipped.items()))
            raise BadInputError(f"no photo can be used; {failure.about(source.name)}", about="cover")
        return next(iter(self.capacities.values()))

    def rooms(self, level: Level) -> dict[Source, int]:
        rooms = {}
        for source, capacity in self.capacities.items():
            levels = {None: capacity.bytes} | {room.protection.name: room.bytes for room in capacity.levels}
            room = piece_room(levels.get(level, 0))
            rooms[source] = min(room, self._refused.get((source, level), room))
        return rooms

    def secret_room(self, level: Level) -> int:
        return max(total_room(self.rooms(level).values(), self.spare) - WHOLE_BYTES - FLAG_BYTES, 0)

    @property
    def levels(self) -> list[Level]:
        """Toughest first."""
        return [*self._method.levels] if self._method.levels and not self._options.survive else [None]

    def exact(self, source: Source, level: Level) -> Capacity | None:
        """What `capacity` gave, if that was measured and holds for this level."""
        return None if source in self._estimated or level != self.levels[-1] else self.capacities[source]

    def plan(self, length: int) -> tuple[Level, Plan[Source]] | None:
        levels = self.levels
        usual = levels.index(_USUAL_LEVEL) if _USUAL_LEVEL in levels else 0
        self._look_around(length, levels[usual])
        for level in levels[usual:-1]:
            if plan := Plan.fewest(self.rooms(level), length, self.spare):
                plans = ((each, Plan.fewest(self.rooms(each), length, self.spare)) for each in levels)
                return next(
                    (each, other) for each, other in plans if other and len(other.covers) <= len(plan.covers)
                )
        plan = self._fullest_plan(length, levels[-1])
        return (levels[-1], plan) if plan else None

    def _look_around(self, length: int, level: Level) -> None:
        """The largest files go first, since they tend to have the most detail."""
        while waiting := self._unmeasured():
            plan, known = Plan.fewest(self.rooms(level), length, self.spare), len(self.capacities)
            used = len(plan.covers) if plan else min(max(known, 1 + self.spare), MOST_PIECES)
            if (more := _LOOK_AHEAD * used - known) <= 0:
                return
            self.measure(waiting[:more], quick=True)

    def _fullest_plan(self, length: int, level: Level) -> Plan[Source] | None:
        """From exact figures, which are slow. The quick ones only say where to begin."""
        while True:
            rooms = self.rooms(level)
            exact = {source: room for source, room in rooms.items() if source not in self._estimated}
            waiting = [
                *sorted(rooms.keys() - exact, key=lambda each: (-rooms[each], each.index)),
                *self._unmeasured(),
            ]
            plan = Plan.fewest(exact, length, self.spare)
            if plan or not waiting or len(exact) >= MOST_PIECES:
                return plan
            wanting = covers_wanting(exact.values(), length, self.spare) if exact else 1 + self.spare
            self.measure(waiting[: wanting or max(len(exact), 1)], quick=False)

    def _unmeasured(self) -> list[Source]:
        waiting = (each for each in self.sources if each not in self.capacities and each not in self.skipped)
        return sorted(waiting, key=lambda each: -each.file_bytes)


def piece_room(secret_bytes: int) -> int:
    return max(secret_bytes + FLAG_BYTES - PART_BYTES, 0)


def _measure(source: Source, method: Method, options: Options, quick: bool) -> tuple[Capacity, bytes | None]:
    photo, options = api.prepare(method, source.picture, options)
    capacity = method.quick_capacity(photo, options) if quick else method.capacity(photo, options)
    if source.picture is None:
        return capacity, None
    image = options.cover or photo.image
    return capacity, digest(image.reduce(8))
