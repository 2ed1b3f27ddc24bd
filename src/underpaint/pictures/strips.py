"""Working through a large picture a few rows at a time keeps temporaries small and in cache."""

from collections.abc import Iterator

_PIXELS_AT_ONCE = 1 << 19


def strips(size: tuple[int, int]) -> Iterator[tuple[int, int, int, int]]:
    width, height = size
    rows = max(_PIXELS_AT_ONCE // width, 1)
    return ((0, top, width, min(top + rows, height)) for top in range(0, height, rows))
