"""From a rough pose to one that is right to a fraction of a pixel, perspective included."""

import numpy as np
from PIL import Image

from underpaint.carriers.tiled import beacon, geometry, mdct
from underpaint.carriers.tiled.layout import SHEET, Sheet
from underpaint.support.arrays import Floats

_BLOCK = 16
_MOST_STEPS = 12
_SETTLED = 0.08  # pixels
_PLAIN_PERSPECTIVE = 0.22  # pixels; most pictures have none, and fitting it anyway costs precision


def tracked(plane: Floats, sheet: Sheet, pose: Floats) -> tuple[Floats, Floats]:
    """Newton's steps over the blocks of the whitened `plane` that hold the beacon, and their centre."""
    pattern = beacon.on_sheet(sheet, sheet.phases, SHEET)
    angular = 2 * np.pi * sheet.tones / SHEET
    curvature = np.mean(angular * np.sin(angular))  # as central differences see it
    perspective = False
    for _ in range(_MOST_STEPS):
        match, *pulls = _correlations(plane, pattern, np.linalg.inv(pose))
        support = match
        for _ in range(10):
            support = mdct.neighbours_mean(support)
        trust = np.clip(2 * support / (np.quantile(support, 0.9) + 1e-20), 0, 1).ravel() ** 2
        points = (np.indices(match.shape)[::-1].reshape(2, -1).T + 0.5) * _BLOCK
        centre = np.average(points, axis=0, weights=trust**2 + 1e-9)
        on_sheet, middle = (geometry.mapped(np.linalg.inv(pose), each) for each in (points, centre))
        motions = geometry.motions((on_sheet - middle) / SHEET)
        flat, stiffness = motions.reshape(-1, 8), np.repeat(trust * support.clip(0).ravel(), 2) * curvature
        hessian = (flat.T * stiffness) @ flat
        gradient = flat.T @ (np.reshape(pulls, (2, -1)) * trust).T.ravel()
        whole, affine = (
            np.pad(np.linalg.lstsq(hessian[:n, :n], gradient[:n])[0], (0, 8 - n)) for n in (8, 6)
        )
        hessian /= stiffness.sum() + 1e-30  # now it gives a step's mean square movement
        perspective |= (whole - affine) @ hessian @ (whole - affine) > _PLAIN_PERSPECTIVE**2
        step = whole if perspective else affine
        size = np.sqrt(abs(step @ hessian @ step))
        pose = pose @ geometry.small_homography(step / max(size, 1), middle, SHEET)
        if size < _SETTLED:
            break
    return pose, centre


def _correlations(plane: Floats, pattern: Floats, to_sheet: Floats) -> list[Floats]:
    """In each block: with the pattern, and with its falls across and down the sheet."""
    down, across = (np.arange(side, dtype=np.float32) + 0.5 for side in plane.shape)
    x, y, w = (a * across + (b * down + c)[:, None] for a, b, c in to_sheet.astype(np.float32))
    places = np.rint(y / w).astype(np.int32) * np.int32(SHEET) + np.rint(x / w).astype(np.int32) % SHEET

    def at(offset: int) -> Floats:
        return pattern.take(places + offset, mode="wrap")

    views = at(0), (at(-1) - at(1)) / 2, (at(-SHEET) - at(SHEET)) / 2
    return [np.asarray(Image.fromarray(plane * view).reduce(_BLOCK)) for view in views]
