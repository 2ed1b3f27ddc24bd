"""Statistics for replaced lowest bits: in the whole picture, in each channel, and at the start alone."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from underpaint.lab.inspection.findings import Finding, Reading
from underpaint.lab.inspection.flat_areas import speckle
from underpaint.lab.inspection.samples import NAMES, Samples, sample_bands
from underpaint.lab.inspection.value_pairs import by_brightness, evenness
from underpaint.lab.inspection.weighted_stego import sums_by_row
from underpaint.support.arrays import Bytes

_MOST_PIXELS = 1 << 19  # more would not lower any threshold
_START_PIXELS = 1 << 15  # a longer message fills these too
_LEAST_PIXELS, _LEAST_SIDE = 32 * 32, 3  # with fewer, the estimates are noise
_FILLED = 0.6  # the least estimate for a part that a message fills
_VAGUEST = 0.5  # a higher threshold would pass a picture that is half full
_WEIGHTED, _PAIRS, _SPECKLE = "weighted stego", "pairs of values", "flat areas"
_EDGES: dict[str, tuple[str, Callable[[Bytes], Bytes]]] = {
    "top": ("rows", lambda values: values),
    "bottom": ("rows", lambda values: values[::-1]),
    "left": ("columns", lambda values: values.swapaxes(0, 1)),
}


@dataclass(frozen=True)
class _Test:
    name: str
    channels: str
    reading: Reading
    edge: str | None = None
    lines: int = 0

    def finding(self) -> Finding:
        where = f"the {NAMES[self.channels]} channel" if len(self.channels) == 1 else "the colours"
        where = "the palette's indices" if self.channels == "P" else where
        evidence = {"test": self.name, "channels": self.channels} | self.reading.as_evidence()
        if self.edge:
            lines = f"{self.lines} {_EDGES[self.edge][0]}" if self.lines > 1 else _EDGES[self.edge][0][:-1]
            sentence = f"The lowest bits of {where} look replaced in at least the {lines} at the {self.edge}."
            evidence |= {"edge": self.edge, "lines": self.lines}
        elif self.name == _SPECKLE:
            sentence = f"Flat areas of {where} are speckled in their lowest bit, and in no other."
        else:
            sentence = f"About {self.reading.score:.0%} of the lowest bits of {where} look replaced."
        return Finding("suspect", "lowest-bits", sentence, evidence)


def _planes(values: Bytes) -> Bytes:
    return np.ascontiguousarray(np.moveaxis(values, 2, 0))


def _spread(values: Bytes) -> Bytes:
    boxes = sample_bands((values.shape[1], values.shape[0]), _MOST_PIXELS)
    return _planes(np.concatenate([values[top:bottom, :right] for _, top, right, bottom in boxes]))


def _groups(planes: Bytes, channels: str) -> Iterator[tuple[Bytes, str]]:
    """The channels that are predicted together. A grey picture stored in colour has only one."""
    if channels.startswith("RGB"):
        grey = np.array_equal(planes[0], planes[1]) and np.array_equal(planes[1], planes[2])
        yield (planes[:1], "L") if grey else (planes[:3], "RGB")
    for number, channel in enumerate(channels):
        if channel not in "RGBP":
            yield planes[number : number + 1], channel


def _tests(
    planes: Bytes, samples: Samples, ends: list[int], edge: str | None = None, *, seconded: bool = False
) -> Iterator[_Test]:
    """Of the rows up to each of `ends`."""
    for group, channels in _groups(planes, samples.channels):
        sums = sums_by_row(group, ends)
        for bands, end in enumerate(ends, 1):
            together = sums[:, :bands].reading(seconded=seconded and channels in ("RGB", "L"))
            yield _Test(_WEIGHTED, channels, together, edge, end)
            for number, channel in enumerate(channels):
                reading = sums[number, :bands].reading() if len(channels) > 1 else together
                yield _Test(_WEIGHTED, channel, reading, edge, end)
                if reading.threshold > _VAGUEST:
                    yield _Test(_PAIRS, channel, evenness(group[number, :end]), edge, end)
    for plane, channel in zip(planes, samples.channels, strict=True):
        if samples.palette is not None and channel == "P":
            for indices, end in product((plane, by_brightness(plane, samples.palette)), ends):
                yield _Test(_PAIRS, "P", evenness(indices[:end]), edge, end)
        elif specks := speckle(plane):
            yield _Test(_SPECKLE, channel, specks, edge, 1)


def _at_the_edges(samples: Samples) -> Iterator[_Test]:
    for edge, (_, turned) in _EDGES.items():
        values = turned(samples.values)[:, :_START_PIXELS]
        rows = min(max(_START_PIXELS // values.shape[1], 8), len(values))
        ends = sorted({max(rows >> halvings, 1) for halvings in range(0, 8, 2)})
        for test in _tests(_planes(values[:rows]), samples, ends, edge):
            if test.reading.score > _FILLED:
                yield test


def _strongest(tests: list[_Test]) -> list[_Test]:
    """One for each channel that is accused, or one for the colours if they all are."""
    best: dict[str, _Test] = {}
    for test in sorted(
        tests, key=lambda test: (test.lines if test.edge else np.inf, test.name), reverse=True
    ):
        if test.reading.accuses:
            best.setdefault(test.channels, test)
    colours = [best[channel] for channel in "RGB" if channel in best]
    if len(colours) == 3 and "RGB" not in best:
        best["RGB"] = _Test(colours[1].name, "RGB", colours[1].reading, colours[1].edge, colours[1].lines)
    alone = len(colours) == 1 and colours[0].reading.score > 2 * best.get("RGB", colours[0]).reading.score
    covered = ("RGB",) if alone else tuple("RGB") if "RGB" in best else ()
    return [test for channels, test in best.items() if channels not in covered]


def _cannot_judge(why: str) -> Finding:
    return Finding("unchecked", "lowest-bits", f"Statistics cannot judge its lowest bits: {why}.")


def lowest_bit_statistics(samples: Samples, classic: Reading) -> tuple[Reading, list[Finding]]:
    """The reading to show, and the findings."""
    height, width, _ = samples.values.shape
    if height * width < _LEAST_PIXELS or min(height, width) < _LEAST_SIDE:
        return Reading(classic.score, 1), [_cannot_judge("the picture is too small")]
    planes = _spread(samples.values)
    whole = list(_tests(planes, samples, [planes.shape[1]], seconded=classic.accuses))
    accused = _strongest([*whole, *_at_the_edges(samples)])
    if accused:
        return accused[0].reading, [test.finding() for test in accused]
    clearest = min((test.reading for test in whole if test.channels != "A"), key=lambda each: each.threshold)
    if samples.palette is None and clearest.threshold > _VAGUEST:
        flat = np.mean(planes[..., 1:] == planes[..., :-1], axis=(1, 2)).min()
        if flat > 0.8:  # and replaced bits would have broken that up
            return Reading(0, _VAGUEST), []
        return Reading(classic.score, 1), [_cannot_judge("its levels are too few or too uneven")]
    return clearest, [] if clearest.threshold < 1 else [_cannot_judge("too few neighbours share a colour")]
