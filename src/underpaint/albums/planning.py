"""Which covers an album takes, and how much goes into each.

Rooms are in bytes of a piece. The roomiest covers take the spares, since a spare is as long as the longest
piece. That reaches the bound: what the rest hold when those covers are lost.
"""

import itertools
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from underpaint.payload.erasure import MOST_PIECES, SPARE_EXCESS

Cover = TypeVar("Cover")


@dataclass(frozen=True)
class Plan(Generic[Cover]):
    covers: tuple[Cover, ...]  # in the order of the parts, so the spares' come last
    lengths: tuple[int, ...]  # of the pieces, without the spares

    @classmethod
    def fewest(cls, rooms: Mapping[Cover, int], length: int, spare: int) -> "Plan[Cover] | None":
        """Each cover is filled to the same share of its room, so that all have the same margin."""
        ranked = sorted(rooms, key=lambda cover: -rooms[cover])
        edges = list(itertools.accumulate(_limits(rooms.values(), spare), initial=0))
        count = next((count for count, edge in enumerate(edges) if edge >= length), None)
        if count is None:
            return None
        scaled = (edge * length // edges[count] for edge in edges[: count + 1])
        lengths = tuple(stop - start for start, stop in itertools.pairwise(scaled))
        return cls((*ranked[spare : spare + count], *ranked[:spare]), lengths)

    def repaired(self, rooms: Mapping[Cover, int]) -> "Plan[Cover] | None":
        """After some rooms shrank. The nearest pieces take the excess, so the others stay as they are."""
        own, count = [rooms.get(cover, 0) for cover in self.covers], len(self.lengths)
        limits, lengths, excess = _capped(own[:count], own[count:]), list(self.lengths), 0
        for number in (*range(count), *reversed(range(count))):
            wanted = lengths[number] + excess
            lengths[number] = min(wanted, limits[number])
            excess = wanted - lengths[number]
        return None if excess or min(limits) <= 0 else replace(self, lengths=tuple(lengths))


def total_room(rooms: Iterable[int], spare: int) -> int:
    return sum(_limits(rooms, spare))


def covers_wanting(rooms: Iterable[int], length: int, spare: int) -> int | None:
    """How many more covers like these it takes, or None if no album of such covers is enough."""
    usable = [room for room in rooms if room > SPARE_EXCESS]
    typical = math.ceil(statistics.median(usable)) if usable else 0
    enough = (
        more for more in range(1, MOST_PIECES + 1) if total_room(usable + [typical] * more, spare) >= length
    )
    return next(enough, None)


def _limits(rooms: Iterable[int], spare: int) -> list[int]:
    ranked = sorted(rooms, reverse=True)[:MOST_PIECES]
    return [limit for limit in _capped(ranked[spare:], ranked[:spare]) if limit > 0]


def _capped(rooms: Sequence[int], spare_rooms: Sequence[int]) -> list[int]:
    return [min([room, *(each - SPARE_EXCESS for each in spare_rooms)]) for room in rooms]
