"""The low corner of a picture's DCT, scaled so that it does not depend on the picture's size.

A change of `x` in one coefficient changes the pixels by `x` RMS. Only a corner is wanted, so two
matrix products do as well as an FFT and spare the import of one.
"""

from functools import lru_cache

import numpy as np
from PIL import Image

from underpaint.carriers.canvas import to_view
from underpaint.support.arrays import Floats

Shape = tuple[int, int]

_OVERSAMPLING = 2.2  # keeps the band where the shrinking filter is flat


@lru_cache(maxsize=12)
def _cosines(count: int, length: int, stretch: float) -> Floats:
    cycles = np.arange(count)[:, None] * ((np.arange(length) + 0.5) / (2 * length * (1 + stretch)))
    waves = np.float32(np.sqrt(2)) * np.cos((2 * np.pi * (cycles - np.floor(cycles))).astype(np.float32))
    waves[0], waves[length:] = 1, 0  # a picture too small for a frequency says nothing about it
    return waves


def analyse(plane: Floats, shape: Shape, stretch: tuple[float, float] = (0, 0)) -> Floats:
    """`stretch` is the share by which the true frame is taller and wider than the plane."""
    rows, columns = map(_cosines, shape, plane.shape, stretch)
    return rows @ (plane - plane.mean() if any(stretch) else plane) @ columns.T / np.float32(plane.size)


def synthesise(coefficients: Floats, grid: tuple[int, ...]) -> Floats:
    rows, columns = map(_cosines, coefficients.shape, grid, (0, 0))
    return rows.T @ (coefficients @ columns)


class Spectrum:
    """Corners of one grey picture's DCT. The full-size picture is read once, unless a corner needs more."""

    def __init__(self, grey: Image.Image, view: Image.Image | None = None) -> None:
        self.size, self._grey, self.view = grey.size, grey, view or to_view(grey)
        self._corners: dict[Shape, Floats] = {}
        self._stretch = 0.0, 0.0

    def reframe(self, down: float, across: float) -> None:
        """Take the picture to lack that many pixels at its bottom and its right."""
        self._corners, self._stretch = {}, (down / self.size[1], across / self.size[0])

    def grid_for(self, shape: Shape) -> tuple[int, int]:
        """The width and height of a plane that holds the corner `shape`, and at least the view."""
        width, height = (
            min(max(round(count * _OVERSAMPLING), view), full)
            for count, view, full in zip(shape[::-1], self.view.size, self.size, strict=True)
        )
        return width, height

    def corner(self, shape: Shape) -> Floats:
        if shape not in self._corners:
            grid = self.grid_for(shape)
            plane = self.view if grid == self.view.size else self._grey.resize(grid, Image.Resampling.LANCZOS)
            self._corners[shape] = analyse(np.asarray(plane, np.float32), shape, self._stretch)
        return self._corners[shape]
