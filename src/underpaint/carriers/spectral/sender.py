"""Painting a payload into a cover at the gentlest step that the real receiver still reads."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from underpaint.carriers.canvas import Canvas
from underpaint.carriers.spectral import receiver
from underpaint.carriers.spectral.gain import MIN_STEP
from underpaint.carriers.spectral.layout import HEADER_CARRIERS, HEADER_STEP_RATIO, Header, header_carriers
from underpaint.carriers.spectral.planning import (
    INVISIBLE_RMS,
    MOST_INFORMATION,
    Plan,
    Planner,
    compensation_for,
    spread_for,
)
from underpaint.carriers.spectral.spectrum import Spectrum, analyse
from underpaint.carriers.spectral.steering import Reach, steer
from underpaint.channels import Channel
from underpaint.errors import UnderpaintError
from underpaint.payload.keys import Key
from underpaint.pictures import FileFormat, luma, read_picture
from underpaint.support.arrays import Bits, Floats, Integers, to_bits

_MAX_TRIALS = 7
_MAX_CORRECTIONS = 3
_CLOSE_ENOUGH = 0.45  # dB of needless strength that is not worth another trial
AIM_ABOVE = 0.15  # dB, so that the next trial more often passes than not
_LOST = 2.5  # dB to add when a channel leaves no header to measure by
_HOPELESS = 4  # dB of damage past which more trials are pointless


@dataclass(frozen=True)
class Trial:
    data: bytes
    step: float
    damage: float  # dB above the visible limit
    shortfall: float  # dB by which the step should grow; at most 0 only if every channel was read
    rms: float


@dataclass(frozen=True)
class _Message:
    key: Key
    header: Header
    packed: bytes
    body_bits: Bits
    places: tuple[Integers, Integers]
    phases: Floats


class Sender:
    def __init__(
        self, cover: Image.Image, channels: tuple[Channel, ...], output: FileFormat, shrunk: float = 1
    ) -> None:
        """`shrunk` is the scale of a `cover` that stands in for a larger one."""
        self._shrunk = shrunk
        self.canvas, self.output, self._worst_first = Canvas(cover), output, list(channels)
        self._spectrum = Spectrum(self.canvas.grey, self.canvas.view)
        self.planner = Planner(cover, Reach(self.canvas.freedom), channels)

    def trials(
        self, packed: bytes, key: Key, nonce: bytes, plan: Plan, strength: float | None = None
    ) -> Iterator[Trial]:
        """Each one corrects the step by what the last one measured."""
        message = _compose(
            packed, key, Header(plan.rate, len(packed), plan.band, nonce=nonce), plan.header_radius
        )
        # Once a change is invisible, half of any further gain goes to margin.
        step, failures = plan.step * (strength or max(math.sqrt(INVISIBLE_RMS / plan.rms), 1)), 0
        for _ in range(_MAX_TRIALS):
            trial = self._try(message, plan, max(step, MIN_STEP))
            yield trial
            if trial.damage + min(trial.shortfall, 0) > _HOPELESS:
                return
            failures += trial.shortfall > 0
            step = trial.step * 10 ** ((trial.shortfall + AIM_ABOVE * max(failures, 1)) / 20)

    def gentlest(self, packed: bytes, key: Key, nonce: bytes, plan: Plan) -> Trial | None:
        best = None
        for count, trial in enumerate(self.trials(packed, key, nonce, plan), 1):
            if trial.shortfall > 0:
                if best and count >= 4:
                    break
                continue
            best = trial if best is None or trial.step < best.step else best
            unseen = trial.rms <= INVISIBLE_RMS and trial.damage < -3
            if unseen or trial.shortfall > -_CLOSE_ENOUGH or trial.step == MIN_STEP or count >= 4:
                break
        return best

    def _try(self, message: _Message, plan: Plan, step: float) -> Trial:
        shape = max(plan.band[0], plan.header_radius), max(plan.band[1], plan.header_radius)
        host, places = self._spectrum.corner(shape)[message.places], message.places
        steps = np.full(len(host), step)
        steps[:HEADER_CARRIERS] *= HEADER_STEP_RATIO
        moves = ((message.phases - host / steps + 0.5) % 1 - 0.5) * steps
        freedom = self.canvas.freedom_on(self._spectrum.grid_for(shape))
        compensation = compensation_for(plan.information)
        ridge = plan.freedom * (1 - compensation) / compensation
        change = steer(freedom, shape, places, moves, ridge)
        intended = host + analyse(change, shape)[places]
        for corrections_left in range(_MAX_CORRECTIONS, -1, -1):
            painted = self.canvas.paint(change)
            data = self.output.encode(painted)
            del painted
            saved = read_picture(data)
            spectrum = Spectrum(luma(saved))
            # Clipping at black and white takes back part of the change.
            missed = intended - spectrum.corner(shape)[places]
            if (
                not corrections_left
                or np.mean(np.square(missed)) < (0.3 * spread_for(plan.information) * step) ** 2
            ):
                break
            change += steer(freedom, shape, places, missed, ridge / 4)

        shortfall, rng = _shortfall(spectrum, message, plan, 0), np.random.default_rng(0)
        for channel in tuple(self._worst_first):
            margin = _resize_margin(self._shrunk * channel.relative_to(saved.size)[1])
            found = _shortfall(Spectrum(luma(channel.apply(saved, rng))), message, plan, margin)
            if found > shortfall:
                shortfall = found
                self._worst_first.sort(key=lambda other: other != channel)
            if shortfall > 0:
                break
        return Trial(
            data, step, self.canvas.damage(change), shortfall, float(np.sqrt(np.square(change).mean()))
        )


def _resize_margin(scale: float) -> float:
    """In bits. Other programs' filters alias more than ours, the more so the further they shrink."""
    return 0.13 if scale < 0.5 else 0.03 if scale < 1 else 0


def _compose(packed: bytes, key: Key, header: Header, radius: int) -> _Message:
    bits = header.body_code().encode(to_bits(header.seal(key, packed)))
    head = header_carriers(key, radius)
    body = header.body_carriers(key, head)
    places = np.concatenate([head.rows, body.rows]), np.concatenate([head.columns, body.columns])
    return _Message(
        key, header, packed, bits, places, np.concatenate([head.phases(header.coded(key)), body.phases(bits)])
    )


def _shortfall(arrived: Spectrum, message: _Message, plan: Plan, margin: float) -> float:
    """By how many dB the step misses its margin. A bare decode would say nothing about the next JPEG."""
    try:
        reading = receiver.read_spectrum(arrived, message.key)
        if reading.header != message.header:  # the cover was used before, under the same passphrase
            return _LOST
        signed = reading.llrs * (1 - 2.0 * message.body_bits)
        information = 1 - np.logaddexp(0, -signed).mean() / math.log(2)
        own_noise = (1 - compensation_for(plan.information)) ** 2 / 12
        found, allowed = (
            spread_for(bits) ** 2 - own_noise
            for bits in (information, min(plan.information + margin, MOST_INFORMATION))
        )
        shortfall = min(10 * math.log10(max(found / allowed, 0.4)), _LOST)
        return shortfall if shortfall > 0 or reading.open(message.key) == message.packed else _LOST
    except UnderpaintError:
        return _LOST
