"""Maps between the sheet, on which the format is laid out, and a picture.

A pose is a 3x3 matrix from the sheet to the picture. Points are (x, y), and a pixel's centre is at a half.
"""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from underpaint.carriers.tiled import mdct
from underpaint.carriers.tiled.layout import HOP, KEPT, PLACES
from underpaint.support.arrays import Floats, Integers

Box = tuple[float, float, float, float]

_CELL = 6
_OVERSAMPLING = 1.5  # at which a bilinear warp adds less noise than a JPEG does


def moved(x: float, y: float) -> Floats:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def scaled(x: float, y: float) -> Floats:
    return np.diag([x, y, 1.0])


def turned(angle: float, scale: float) -> Floats:
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def resizing(before: tuple[int, int], after: tuple[int, int]) -> Floats:
    return scaled(after[0] / before[0], after[1] / before[1])


def mapped(matrix: Floats, points: Floats) -> Floats:
    projected = points @ matrix[:, :2].T + matrix[:, 2]
    return projected[..., :2] / projected[..., 2:]


def corners(box: Box) -> Floats:
    left, top, right, bottom = box
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


def scale_at(pose: Floats, point: Floats) -> float:
    """The picture's pixels in one of the sheet's, at a point of the picture."""
    _, across, down = around = mapped(np.linalg.inv(pose), point + np.array([(0, 0), (1, 0), (0, 1)]))
    return float(abs(np.linalg.det([across - around[0], down - around[0]])) ** -0.5)


def motions(points: Floats) -> Floats:
    """How each point moves under the eight parameters of a small homography: points x (x, y) x 8."""
    x, y = points.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    across = (x, y, one, zero, zero, zero, -x * x, -x * y)
    down = (zero, zero, zero, x, y, one, -x * y, -y * y)
    return np.array([across, down]).transpose(2, 0, 1)


def small_homography(parameters: Floats, centre: Floats, unit: float) -> Floats:
    """The map that moves a point by `motions((point - centre) / unit) @ parameters` pixels."""
    to_units = scaled(1 / unit, 1 / unit) @ moved(*-centre)
    return np.linalg.inv(to_units) @ (np.eye(3) + np.append(parameters / unit, 0).reshape(3, 3)) @ to_units


def warp(plane: Image.Image, matrix: Floats, size: tuple[int, int]) -> Floats:
    """At each point of the result, the plane's value at `matrix` times that point."""
    values = tuple((matrix / matrix[2, 2]).ravel())
    flat = not matrix[2, :2].any()
    kind, data = (Image.Transform.AFFINE, values[:6]) if flat else (Image.Transform.PERSPECTIVE, values[:8])
    return np.asarray(plane.transform(size, kind, data, Image.Resampling.BILINEAR))


@dataclass(frozen=True)
class Source:
    """Part of one plane of a picture, made ready to be warped onto the sheet."""

    plane: Image.Image
    from_picture: Floats

    @classmethod
    def of(cls, plane: Image.Image, box: Box, scale: float) -> "Source":
        width, height = (max(round((box[i + 2] - box[i]) * _OVERSAMPLING / scale), 1) for i in (0, 1))
        resized = plane.convert("F").resize((width, height), Image.Resampling.LANCZOS, box)
        # Where the picture is even, a tile that crosses its edge can then still be read.
        margin = round(HOP * _OVERSAMPLING)
        padded = Image.fromarray(np.pad(np.asarray(resized), margin, "edge"))
        shrink = scaled(width / (box[2] - box[0]), height / (box[3] - box[1]))
        return cls(padded, moved(margin, margin) @ shrink @ moved(-box[0], -box[1]))


@dataclass(frozen=True)
class Tiling:
    """The sheet's tiles whose centres lie in a box of a picture."""

    pose: Floats
    first: Integers  # the column and row of a block of tiles around them
    size: tuple[int, int]  # that block's, in pixels
    rows: Integers  # within the block
    columns: Integers

    @classmethod
    def of(cls, pose: Floats, box: Box) -> "Tiling":
        outline = mapped(np.linalg.inv(pose), corners(box)) / HOP
        first = np.floor(outline.min(axis=0)).astype(int) - 1
        across, down = (int(count) for count in np.ceil(outline.max(axis=0)) - first + 1)
        rows, columns = np.indices((down - 1, across - 1)).reshape(2, -1)
        block = cls(pose, first, (across * HOP, down * HOP), rows, columns)
        centres = mapped(pose, block.centres())
        inside = ((centres > box[:2]) & (centres < box[2:])).all(axis=1)
        return replace(block, rows=rows[inside], columns=columns[inside])

    def __len__(self) -> int:
        return len(self.rows)

    def on_sheet(self) -> tuple[Integers, Integers]:
        return self.rows + self.first[1], self.columns + self.first[0]

    def centres(self) -> Floats:
        return (np.stack(self.on_sheet()[::-1], axis=1) + 1.0) * HOP

    def pull(self, source: Source) -> Floats:
        return warp(source.plane, source.from_picture @ self.pose @ moved(*self.first * HOP), self.size)

    def analyse(self, block: Floats, slope: int | None = None) -> Floats:
        """Tiles x carriers."""
        return mdct.analyse(block, HOP, KEPT, slope)[self.rows[:, None], self.columns[:, None], *PLACES]

    def push(self, values: Floats, size: tuple[int, int]) -> Floats:
        """The plane of a picture that has these carriers, and no other coefficient."""
        coefficients = np.zeros((self.size[1] // HOP - 1, self.size[0] // HOP - 1, KEPT, KEPT), np.float32)
        coefficients[self.rows[:, None], self.columns[:, None], *PLACES] = values
        block = Image.fromarray(mdct.synthesise(coefficients, HOP))
        return warp(block, np.linalg.inv(self.pose @ moved(*self.first * HOP)), size)

    def means(self, plane: Floats) -> Floats:
        """Under each tile's window, of a plane of a picture at about the sheet's scale."""
        cells = np.asarray(Image.fromarray(plane.astype(np.float32, copy=False)).reduce(_CELL))
        for _ in range(4):
            cells = mdct.neighbours_mean(cells)
        columns, rows = (mapped(self.pose, self.centres()) // _CELL).astype(int).T
        return cells[rows.clip(0, len(cells) - 1), columns.clip(0, cells.shape[1] - 1)]

    def neighbours_mean(self, values: Floats) -> Floats:
        """Of one row of values for each tile. A missing neighbour counts as zero."""
        block = np.zeros((self.size[1] // HOP, self.size[0] // HOP, *values.shape[1:]), np.float32)
        block[self.rows, self.columns] = values
        return mdct.neighbours_mean(block)[self.rows, self.columns]
