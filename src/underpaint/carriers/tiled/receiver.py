"""From a picture to soft bits, and from those to the packed secret."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import starmap

import numpy as np
from PIL import Image

from underpaint.carriers.surroundings import photo_boxes
from underpaint.carriers.tiled import demodulator, layout, search
from underpaint.carriers.tiled.acquisition import Guess, likeliest_size, scan
from underpaint.carriers.tiled.equaliser import Equaliser
from underpaint.carriers.tiled.layout import LAYER, Carriers, Sheet
from underpaint.carriers.tiled.search import Sighting
from underpaint.channels import damage
from underpaint.errors import NothingFoundError, Remedy, UnreadableError
from underpaint.payload.keys import Key
from underpaint.payload.ldpc import Code
from underpaint.pictures import flatten, luma
from underpaint.support.arrays import Floats

_LARGEST_SIDE = 1500  # from twice this, a picture is reduced first
_SEARCH_SIDE, _SCREEN_SEARCH_SIDE = 720, 1500
_ROUNDS, _COLOUR_ROUNDS = 2, 6
_LOCKED = 450  # a scan's score; chance gives about 35
_TILTS = (0, -0.25, 0.25, -0.55, 0.55)
_HUES = (-30, 30, -60, 60, -100, 100, -150, 150)  # degrees
_KNOWN = 20  # the log-likelihood ratio of a pilot
_WORTH_DECODING = 1.0  # information for each bit of the word
_UNDERSTATEMENT = 1.15  # by which the true ratios exceed the estimated ones


@dataclass(frozen=True)
class Reading:
    code: Code
    llrs: Floats

    def information(self) -> float:
        """In bits, if the ratios are true."""
        size = np.abs(self.llrs)
        return float(
            np.sum(1 - (np.log1p(np.exp(-size)) + size / (1 + np.exp(size.clip(0, 30)))) / np.log(2))
        )


def receive(picture: Image.Image, key: Key, pose: Floats | None = None) -> bytes:
    """A sender knows the `pose`, and so can spare the search."""
    picture, sheet, damaged = flatten(picture), Sheet(key), False
    known = pose is not None and [(picture, Sighting(pose, (0, 0, *picture.size), np.inf))]
    for part, sighting in known or sightings(picture, sheet):
        damaged = True
        for reading in readings(part, sighting, sheet):
            hopeful = reading.information() > _WORTH_DECODING * reading.code.data_bits
            if hopeful and (bits := reading.code.decode(reading.llrs)) is not None:
                with suppress(NothingFoundError):
                    return layout.from_word(np.packbits(bits).tobytes(), key)
    if not damaged:
        raise NothingFoundError
    raise UnreadableError(
        "this picture has a secret under this passphrase, but is too damaged to read",
        remedies=[Remedy("ask for a better copy: larger, and less cropped or compressed")],
    )


def has_beacon(picture: Image.Image, key: Key) -> bool:
    return any(sightings(luma(picture), Sheet(key)))


def sightings(picture: Image.Image, sheet: Sheet) -> Iterator[tuple[Image.Image, Sighting]]:
    """The beacon in the whole picture, and then in the parts of what may be a screenshot."""
    whole = _reduced(picture)
    if sighting := search.find(luma(whole), sheet, _SEARCH_SIDE):
        yield whole, sighting
    boxes = photo_boxes(luma(picture))
    parts = []
    if boxes and max(boxes[0][2] - boxes[0][0], boxes[0][3] - boxes[0][1]) < 0.8 * max(picture.size):
        parts.append((boxes[0], _SEARCH_SIDE))
    if boxes and not sighting and max(picture.size) > _SEARCH_SIDE:
        parts.append(((0, 0, *picture.size), _SCREEN_SEARCH_SIDE))
    for box, side in parts:
        part = _reduced(picture.crop(box))
        if sighting := search.find(luma(part), sheet, side):
            yield part, sighting


def _reduced(picture: Image.Image) -> Image.Image:
    factor = max(picture.size) // _LARGEST_SIDE
    return picture.reduce(factor) if factor > 1 else picture


def _unfiltered(
    picture: Image.Image, sighting: Sighting, carriers: Carriers
) -> tuple[Image.Image, Equaliser, Guess]:
    """A fresh start, from the turn of hue and the tone curve that show most of a lattice."""

    def start(hue: int, tilt: float) -> tuple[Image.Image, Equaliser, Guess]:
        turned = damage.hue(picture, hue, np.random.default_rng(0)) if hue else picture
        equaliser = Equaliser(luma(turned), sighting, tilt)
        return turned, equaliser, scan(equaliser, carriers)

    starts = [(0, tilt) for tilt in _TILTS] + [(hue, 0) for hue in _HUES if picture.mode == "RGB"]
    return max(starmap(start, starts), key=lambda each: each[2].score)


def readings(picture: Image.Image, sighting: Sighting, sheet: Sheet) -> Iterator[Reading]:
    """Ever better ones, at ever more cost."""
    equaliser = Equaliser(luma(picture), sighting)
    carriers = sheet.carriers(*equaliser.tiling.on_sheet())
    best, steps = -1.0, np.zeros(len(layout.LAYER_SIZES), np.float32)
    for done in range(_ROUNDS + _COLOUR_ROUNDS):
        guess = scan(equaliser, carriers)
        if done == _ROUNDS and guess.score < _LOCKED:
            picture, equaliser, guess = _unfiltered(picture, sighting, carriers)
            best = -1
        if done == _ROUNDS:
            equaliser.follow_colours(picture)
        if guess.score > best:
            best = 0.9 * guess.score
            # The scan's grid is coarser than a step that has been fitted.
            steps = np.where(np.abs(guess.steps - steps) > 0.05 * guess.steps, guess.steps, steps)
        reading, steps = _read(equaliser, carriers, steps)
        yield reading


def _read(equaliser: Equaliser, carriers: Carriers, steps: Floats) -> tuple[Reading, Floats]:
    """One round of equalising, and the better steps that it found."""
    layers = np.flatnonzero(steps)
    columns = demodulator.columns_of(layers)
    dither, pilots = carriers.dither[:, columns], carriers.pilots[:, columns]

    def weigh(priors: Floats) -> demodulator.Belief:
        positions = equaliser.values()[:, columns] / steps[LAYER[columns]]
        return demodulator.weigh(positions, dither, priors, layers, equaliser.tiling, equaliser.tolerance)

    belief = weigh(np.zeros_like(dither))
    size = likeliest_size(belief.llrs[pilots], carriers.tags[:, columns][pilots])
    code = layout.code_for(size)
    places = carriers.word_places(code.coded_bits)[:, columns]
    known = (1 - 2 * carriers.pilot_bits(size)[:, columns].astype(np.float32)) * _KNOWN

    def word(belief: demodulator.Belief) -> Floats:
        return np.bincount(places.ravel(), (belief.llrs * ~pilots).ravel(), code.coded_bits).astype(float)

    def from_others(belief: demodulator.Belief) -> Floats:
        return np.where(pilots, known, word(belief)[places] - belief.llrs).astype(np.float32)

    belief = weigh(from_others(belief))
    priors = from_others(belief)
    steps = equaliser.improve(steps, dither, priors, belief)
    return Reading(code, _UNDERSTATEMENT * word(weigh(priors))), steps
