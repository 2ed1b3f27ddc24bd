"""The change that puts a word and its beacon into a cover."""

import numpy as np
from PIL import Image

from underpaint.carriers.canvas import Canvas
from underpaint.carriers.tiled import beacon, camouflage, geometry, layout
from underpaint.carriers.tiled.hazards import Hazard
from underpaint.carriers.tiled.layout import FREQUENCY, LAYER, SHEET, Sheet
from underpaint.carriers.tiled.planning import COMPENSATION, Plan
from underpaint.carriers.tiled.survey import Survey
from underpaint.payload.keys import Key
from underpaint.payload.seal import fresh_nonce
from underpaint.support.arrays import Floats

# What the bilinear warps onto the picture and back leave of each carrier.
_DROOP = (np.sinc(FREQUENCY) * np.sinc(FREQUENCY / 1.5)) ** 2


def random_placing(key: Key) -> Floats:
    """A new angle, scale and shift for each picture, so that pictures under one key share nothing."""
    angle, scale, *shift = key.derive("placing", fresh_nonce()).uniform(4)
    return geometry.turned(2 * np.pi * angle, 0.95 + 0.07 * scale) @ geometry.moved(
        *np.multiply(shift, SHEET)
    )


class Stroke:
    """`change` has the size of the cover's view."""

    def __init__(
        self,
        canvas: Canvas,
        survey: Survey,
        plan: Plan,
        hazards: list[Hazard],
        packed: bytes,
        key: Key,
        boldness: float = 1,
    ) -> None:
        self._canvas, self._survey, sheet = canvas, survey, Sheet(key)
        self._used, self._steps = plan.used[:, LAYER], plan.steps[LAYER].astype(np.float32) * boldness
        self._view = np.asarray(canvas.view, np.float32)
        carriers, word = sheet.carriers(*survey.tiling.on_sheet()), layout.to_word(packed, key)
        pilots = carriers.pilot_bits(layout.size_class(len(packed)))
        phases = (
            carriers.dither + np.where(carriers.pilots, pilots, word[carriers.word_places(len(word))]) / 2
        )

        def moves(values: Floats) -> Floats:
            return COMPENSATION * ((phases - values / self._steps + 0.5) % 1 - 0.5) * self._steps

        # The lattice is noise to the beacon, and the beacon is part of the host to the lattice.
        self.change = self._beacon(sheet, self._push(moves(survey.values)), hazards, boldness**4)
        host = self._foreseen()
        self._intended = host + moves(host)
        self.change = self.change + self._push(self._intended - host)
        self.correct(self._foreseen())

    def missed(self, values: Floats) -> float:
        """By how much these carriers miss their places, as an RMS share of the step."""
        errors = ((values - self._intended) / self._steps)[self._used]
        return float(np.sqrt(np.minimum(np.square(errors), 1 / 12).mean()))

    def saving_noise(self, values: Floats) -> float:
        return float(np.square(values - self._intended)[self._used].mean())

    def correct(self, values: Floats) -> None:
        """Clipping and saving take back part of a change."""
        self.change += self._push(self._intended - values)

    def _beacon(self, sheet: Sheet, lattice: Floats, hazards: list[Hazard], margin: float) -> Floats:
        noisy = self._view + lattice
        loudness = beacon.Loudness(noisy, self._canvas.response, self._survey.size)
        amplitudes = loudness.amplitudes(hazards, margin)
        change = beacon.shaped(noisy.shape, sheet, self._survey.tiling.pose, amplitudes)
        trimming = camouflage.excess_removed(self._view + change, loudness.weights, amplitudes)
        return change + trimming * camouflage.affordable_share(trimming, change, loudness.weights)

    def _foreseen(self) -> Floats:
        return self._survey.analyse(Image.fromarray(self._view + self._canvas.clipped(self.change)))

    def _push(self, moves: Floats) -> Floats:
        scale = self._used / (_DROOP * self._survey.response[:, None])
        return self._survey.tiling.push(moves * scale, self._canvas.view.size)
