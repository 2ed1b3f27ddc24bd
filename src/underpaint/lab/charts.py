"""Line charts and box plots as inline SVG."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

Points = Sequence[tuple[float, float]]

_WIDTH, _HEIGHT = 360, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 346, 10, 208
_BOX_PITCH = 36  # with a line above each box for its name
# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")
_DASHES = ("none", "7 4", "2 4")


@dataclass(frozen=True)
class Pen:
    colour: str
    dashes: str = "none"

    @classmethod
    def numbered(cls, index: int) -> "Pen":
        """Dashes differ between neighbours, so that lines which coincide all stay visible."""
        return cls(_COLOURS[index % len(_COLOURS)], _DASHES[index % len(_DASHES)])

    def line(self, points: Iterable[tuple[float, float]]) -> str:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        return f'<polyline points="{path}" stroke="{self.colour}" stroke-dasharray="{self.dashes}"/>'


class _Axis:
    def __init__(self, values: Sequence[float], start: float, end: float) -> None:
        low, high = min(values), max(values)
        span = high - low or abs(high) / 10 or 1
        unit = 10 ** math.floor(math.log10(span / 5))
        step = unit * next(factor for factor in (1, 2, 5, 10) if unit * factor >= span / 5.5)
        first = math.floor(low / step + 1e-9)
        self.ticks = [i * step for i in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]
        self._ends = [start, end]

    def __call__(self, value: float) -> float:
        return float(np.interp(value, [self.ticks[0], self.ticks[-1]], self._ends))


def _text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(words)}</text>'


def _across(axis: _Axis, bottom: float, label: str) -> list[str]:
    parts = [_text((axis(axis.ticks[0]) + _RIGHT) / 2, bottom + 34, label)]
    for tick in axis.ticks:
        parts += [
            f'<path d="M{axis(tick):.1f} {_TOP}V{bottom}"/>',
            _text(axis(tick), bottom + 16, f"{tick:g}"),
        ]
    return parts


def _figure(title: str, height: float, parts: Iterable[str]) -> str:
    return (
        f'<figure><figcaption>{escape(title)}</figcaption><svg viewBox="0 0 {_WIDTH} {height}" role="img" '
        f'aria-label="{escape(title)}">{"".join(parts)}</svg></figure>'
    )


def legend(pens: Mapping[str, Pen]) -> str:
    stroke = [(0, 4), (28, 4)]
    keys = (
        f'<span><svg viewBox="0 0 28 8" aria-hidden="true">{pen.line(stroke)}</svg>{escape(name)}</span>'
        for name, pen in pens.items()
    )
    return f'<p class="legend">{"".join(keys)}</p>'


def lines(
    title: str,
    across: str,
    up: str,
    series: Sequence[tuple[Pen, Points]],
    *,
    top: float = 0,
    dots: bool = False,
) -> str:
    """The upright axis runs from 0 to at least `top`."""
    every = [point for _, points in series for point in points]
    if not every:
        return ""
    x = _Axis([point[0] for point in every], _LEFT, _RIGHT)
    y = _Axis([0, top, *(point[1] for point in every)], _BOTTOM, _TOP)
    parts = [*_across(x, _BOTTOM, across), f'<g transform="rotate(-90)">{_text(-110, 12, up)}</g>']
    for tick in y.ticks:
        parts += [
            f'<path d="M{_LEFT} {y(tick):.1f}H{_RIGHT}"/>',
            _text(_LEFT - 6, y(tick) + 4, f"{tick:g}", "end"),
        ]
    for pen, points in series:
        placed = [(x(a), y(b)) for a, b in points]
        parts.append(pen.line(placed))
        parts += [f'<circle cx="{a:.1f}" cy="{b:.1f}" r="3" fill="{pen.colour}"/>' for a, b in placed if dots]
    return _figure(title, _HEIGHT, parts)


def boxes(title: str, unit: str, groups: Mapping[str, Sequence[float]], pens: Mapping[str, Pen]) -> str:
    """The box holds the middle half, and the whiskers reach the extremes."""
    groups = {name: values for name, values in groups.items() if values}
    if not groups:
        return ""
    x = _Axis([value for values in groups.values() for value in values], _WIDTH - _RIGHT, _RIGHT)
    bottom = _TOP + _BOX_PITCH * len(groups)
    parts = _across(x, bottom, unit)
    for index, (name, values) in enumerate(groups.items()):
        least, low, median, high, most = map(x, np.quantile(values, [0, 0.25, 0.5, 0.75, 1]))
        y, pen = _TOP + _BOX_PITCH * (index + 0.7), Pen(pens[name].colour)
        parts += [
            _text(0, y - 10, name, "start"),
            pen.line([(least, y), (most, y)]),
            f'<rect x="{low:.1f}" y="{y - 7}" width="{high - low:.1f}" height="14" stroke="{pen.colour}"/>',
            pen.line([(median, y - 7), (median, y + 7)]),
        ]
    return _figure(title, bottom + 42, parts)
