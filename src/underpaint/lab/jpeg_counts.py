"""Histograms of a JPEG's coefficients, split by what each one's surroundings predict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from underpaint.support.arrays import Floats, Integers, Mask

_TILE, _MOST_TILES = 32, 20  # blocks on a side; more tiles would cost time and settle nothing more
TOP = 7  # magnitudes from here up share a bin
CONTEXTS, _QUIETEST = 12, -8  # octaves of the expected magnitude
_PREDICTIONS = 8  # half steps, from -1.5 to 2.5
_STARTS = (1 / 64, 1 / 16, 1 / 4, 1)

_DOWN, _ACROSS = np.divmod(np.arange(64), 8)
_BAND = np.digitize(_DOWN + _ACROSS, (1, 3, 5, 7, 9, 12))
BANDS = np.arange(1, 7)[:, None] == _BAND  # all but the DC
_COSINES = np.cos(np.outer(np.arange(8), np.arange(0.5, 8)) * np.pi / 8) / np.c_[[8**0.5, *[2] * 7]]
_DCT = np.kron(_COSINES, _COSINES).astype(np.float32)
_APART = np.subtract.outer(_DOWN, _DOWN) ** 2 + np.subtract.outer(_ACROSS, _ACROSS) ** 2
_IN_BLOCK = ((_APART > 0) / (0.5 + _APART)).astype(np.float32)
_NEXT_DOOR = (0.12 / (0.3 + _APART) ** 1.2).astype(np.float32)
# The lowest frequencies across or down, which the neighbouring blocks' edges predict.
_EDGE_MODES = np.array([1, 8, 2, 16, 9, 10, 17, 3, 24])


def _edge_predictor() -> tuple[Floats, Floats]:
    """From a block and the two pixels around it, to how far each mode is from the smoothest choice."""
    bend = -np.diff(np.eye(12), 2, axis=0)
    inner = np.eye(12)[1:-1]
    laplacian = np.kron(bend, inner) + np.kron(inner, bend)
    modes = np.pad(_DCT[_EDGE_MODES].reshape(-1, 8, 8), ((0, 0), (2, 2), (2, 2))).reshape(-1, 144)
    pull = modes @ laplacian.T @ laplacian
    return (pull / (pull * modes).sum(axis=1, keepdims=True)).T.astype(np.float32)


_EDGE_PREDICTOR = _edge_predictor()


@dataclass(frozen=True)
class Counts:
    """Histograms of one kind of component. The last axis of each is the value, or its magnitude."""

    by_context: Integers  # for each mode, and signed
    by_shifted_context: Integers  # for each band
    by_prediction: Integers
    by_shifted_mode: Integers

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


def _tiles(plane: Integers, most: int) -> Integers:
    """Tiles x rows x columns x 64: all of a small plane, or an even spread over a large one."""
    rows, columns = plane.shape[:2]
    if rows * columns <= most * _TILE**2:
        return plane.reshape(1, rows, columns, 64)
    height, width = min(rows, _TILE), min(columns, _TILE)
    tops = np.linspace(0, rows - height, most).astype(int)
    lefts = (np.arange(most) * 0.618 % 1 * (columns - width)).astype(int)
    tiles = [plane[top : top + height, left : left + width] for top, left in zip(tops, lefts, strict=True)]
    return np.reshape(tiles, (most, height, width, 64))


def _first_of_its_kind(blocks: Integers) -> Mask:
    """A drawing repeats its blocks, and a thousand copies are no more evidence than one."""
    keep = np.zeros(len(blocks), bool)
    keep[np.unique(blocks[:, 1:] @ np.sqrt(np.arange(2.5, 65)), return_index=True)[1]] = True
    return keep


def _histogram(kinds: Integers, values: Integers, shape: tuple[int, ...]) -> Integers:
    cells = (kinds * np.int16(shape[-1]) + values).ravel()
    return np.bincount(cells, minlength=math.prod(shape)).reshape(shape)


def _octave(expected: Floats) -> Integers:
    return (np.log2(expected + np.float32(1e-4)) - _QUIETEST).clip(0, CONTEXTS - 1).astype(np.int16)


def _windows(pixels: Floats, start: int, side: int) -> Floats:
    """Squares of `side` pixels, eight apart, as tiles x rows x columns x pixels."""
    views = np.lib.stride_tricks.sliding_window_view(pixels[:, start:, start:], (side, side), axis=(1, 2))
    return views[:, ::8, ::8].reshape(*views[:, ::8, ::8].shape[:3], -1)


def _count(plane: Integers, table: Integers, most_tiles: int) -> Counts:
    tiles, steps = _tiles(plane, most_tiles), np.maximum(table.ravel(), 1).astype(np.float32)
    count, rows, columns, _ = tiles.shape
    keep = _first_of_its_kind(tiles.reshape(-1, 64)).reshape(count, rows, columns)
    values = tiles[keep]
    signed = values.clip(-TOP, TOP)
    sizes = np.abs(signed)

    levels = np.abs(tiles.clip(-12, 12)).astype(np.float32)
    levels[..., 0] = 0
    around = np.pad(levels, ((0, 0), (1, 1), (1, 1), (0, 0)), "reflect")
    around = around[:, :-2, 1:-1] + around[:, 2:, 1:-1] + around[:, 1:-1, :-2] + around[:, 1:-1, 2:]
    levels = levels[keep]
    busyness = levels @ _IN_BLOCK + around[keep] @ _NEXT_DOOR + np.float32(0.02)
    context = _octave(busyness * (levels.mean(axis=0) / busyness.mean(axis=0)))

    # Calibration, after Fridrich: a grid moved by four pixels sees the scene but not the changes.
    pixels = (tiles.reshape(-1, 64) * steps @ _DCT).reshape(count, rows, columns, 8, 8).swapaxes(2, 3)
    pixels = np.pad(pixels.reshape(count, rows * 8, columns * 8), ((0, 0), (4, 4), (4, 4)), "symmetric")
    moved = _windows(pixels, 0, 8)
    moved = np.abs(moved.reshape(-1, 64) @ (_DCT.T / steps)).reshape(moved.shape)
    overlap = (moved[:, :-1, :-1] + moved[:, 1:, :-1] + moved[:, :-1, 1:] + moved[:, 1:, 1:])[keep] / 4
    moved_sizes = np.minimum(moved[:, 1:, 1:][keep] + 0.5, TOP).astype(np.int16)

    low = values[:, _EDGE_MODES]
    predicted = low - _windows(pixels, 2, 12)[keep] @ _EDGE_PREDICTOR / steps[_EDGE_MODES]
    predicted = np.where(low == 0, np.abs(predicted), predicted * np.sign(low))
    prediction = (2 * predicted + 3).clip(0, _PREDICTIONS - 1).astype(np.int16)

    modes, bands = np.arange(64, dtype=np.int16), _BAND.astype(np.int16)
    return Counts(
        _histogram(modes * CONTEXTS + context, signed + TOP, (64, CONTEXTS, 2 * TOP + 1)),
        _histogram(bands * CONTEXTS + _octave(overlap), sizes, (len(BANDS) + 1, CONTEXTS, TOP + 1)),
        _histogram(prediction, sizes[:, _EDGE_MODES], (_PREDICTIONS, TOP + 1)),
        _histogram(modes, moved_sizes, (64, TOP + 1)),
    )


def _start_histograms(luma: Integers) -> Integers:
    """Signed, for ever longer parts of the top rows, where JSteg begins."""
    blocks, histograms = luma.reshape(-1, 64), []
    for share in _STARTS:
        part = blocks[: max(round(share * len(blocks)), 1)]
        part = part[:: -(-len(part) // 4096)]
        part = part[_first_of_its_kind(part), 1:].clip(-TOP, TOP) + TOP
        histograms.append(np.bincount(part.ravel(), minlength=2 * TOP + 1))
    return np.array(histograms)


def jpeg_counts(planes: Sequence[Integers], tables: Sequence[Integers]) -> tuple[Counts, Counts, Integers]:
    luma = _count(planes[0], tables[0], _MOST_TILES)
    # A grey picture is described as one whose colour planes are empty.
    colours = zip(planes[1:] or [np.zeros_like(planes[0][:1, :1])], tables[1:] or tables, strict=True)
    first, *others = (_count(plane, table, _MOST_TILES // 4) for plane, table in colours)
    return luma, sum(others, first), _start_histograms(planes[0])
