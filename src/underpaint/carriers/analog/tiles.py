"""Running a network over a large picture in bounded memory, with the result of running it whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

Window = tuple[slice, slice]


@dataclass(frozen=True)
class Tile:
    read: Window  # the tile with a margin as wide as the network sees
    keep: Window  # the tile within that window
    write: Window  # the tile within the whole


def tiles(grid: tuple[int, int], side: int, *, stride: int = 1, reach: int = 0) -> Iterator[Tile]:
    side, margin = (-(-length // stride) * stride for length in (side, reach))

    def spans(length: int) -> Iterator[tuple[slice, slice, slice]]:
        for start in range(0, length, side):
            stop, first = min(start + side, length), max(start - margin, 0)
            yield (
                slice(first, min(stop + margin, length)),
                slice(start - first, stop - first),
                slice(start, stop),
            )

    for rows, columns in product(spans(grid[0]), spans(grid[1])):
        yield Tile(*zip(rows, columns, strict=True))


def scaled(window: Window, factor: int) -> Window:
    rows, columns = (slice(span.start * factor, span.stop * factor) for span in window)
    return rows, columns
