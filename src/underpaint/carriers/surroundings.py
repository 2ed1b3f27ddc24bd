"""Finding a photo inside a border or a screenshot."""

import numpy as np
from PIL import Image

from underpaint.support.arrays import Bytes, Floats

Box = tuple[int, int, int, int]

_GROUND_SHARE = 0.25  # of the outermost pixels, or a third of that of all, which have one level
_ALIKE = 3  # grey levels
_RINGING = 8  # pixels beside an edge that a JPEG disturbs
_LINES = 400
_LEAST_SIDE = 64


def photo_boxes(grey: Image.Image) -> list[Box]:
    """Where the photo may be, likeliest first. There is none unless the picture has flat surroundings."""
    pixels = np.asarray(grey)
    stride = max(pixels.shape) // _LINES + 1
    outermost = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    for levels, share in (
        (outermost, _GROUND_SHARE),
        (pixels[::stride, ::stride].ravel(), _GROUND_SHARE / 1.5),
    ):
        counts = np.bincount(levels)
        if counts.max() >= share * len(levels):
            boxes = (_box(pixels, int(counts.argmax()), stride, solid) for solid in (True, False))
            large = (box for box in boxes if min(box[2] - box[0], box[3] - box[1]) >= _LEAST_SIDE)
            return list(dict.fromkeys(large))
    return []


def _box(pixels: Bytes, ground: int, stride: int, solid: bool) -> Box:
    top, bottom = _extent(pixels[:, ::stride], ground, solid)
    left, right = _extent(pixels[top:bottom:stride].T, ground, solid)
    if solid and left < right:  # again, now that what lies beside the photo is left out
        top, bottom = _extent(pixels[:, left:right:stride], ground, solid)
    return left, top, right, bottom


def _extent(lines: Bytes, ground: int, solid: bool) -> tuple[int, int]:
    """The longest `solid` run of lines that are mostly not ground, or else all that are not wholly ground."""
    if not lines.size:
        return 0, 0
    distance = np.abs(lines.astype(np.int16) - ground)
    filled = (distance > _ALIKE).mean(axis=1)
    inside = filled > (0.45 * filled.max() if solid else 0.02)
    starts, stops = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2).T
    if not len(starts):
        return 0, 0
    longest = (stops - starts).argmax()
    start, stop = (starts[longest], stops[longest]) if solid else (starts[0], stops[-1])
    rises = np.diff(distance.mean(axis=1), prepend=0, append=0)
    return _sharpest(rises, start), _sharpest(-rises, stop)


def _sharpest(rises: Floats, near: int) -> int:
    first = max(int(near) - _RINGING, 0)
    return first + int(rises[first : near + _RINGING + 1].argmax())
