"""Syndrome-trellis codes (Filler, Judas and Fridrich, "Minimizing Additive Distortion in Steganography").

The message is the syndrome of the bits under a keyed band matrix, and Viterbi's algorithm finds the
cheapest bits that have it. The bits are dealt into many short segments that share one matrix, so that
each step of the trellis is one array operation and its memory does not grow with the picture.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from underpaint.payload.keys import Key
from underpaint.progress import tracked
from underpaint.support.arrays import Bits, Floats, Integers

MIN_HEIGHT, MAX_HEIGHT = 3, 12
WET = np.float32(1e5)  # the cost of a change that must not happen

_SEGMENT_BITS = 384
_LEAST_SEGMENT_BITS = 32
_LONG_SEGMENT = 8192
_WORTH_TRYING = 12  # columns of a block, where there is one segment
_LONG_ROW = 2048
_STATES_AT_ONCE = 1 << 18
_DEALT_AT_ONCE = 1 << 16  # turning rows takes four times their memory
_CHOICES_AT_ONCE = 1 << 30  # bits


class TrellisCode:
    """`message_bits` in `length` bits. Each step of `height` doubles the work and nears the bound."""

    def __init__(self, key: Key, length: int, message_bits: int, height: int) -> None:
        self.length, self.message_bits, self.height = length, message_bits, height
        self.segments = max(
            message_bits // _SEGMENT_BITS,
            min(length // _LONG_SEGMENT, message_bits // _LEAST_SEGMENT_BITS),
            1,
        )
        self.steps, self.blocks = length // self.segments, -(-message_bits // self.segments)
        if not 0 < self.blocks <= self.steps:
            raise ValueError(f"{length} bits cannot carry {message_bits}")
        # Each block has one column of its own and a share of the spare ones. The first bits have no
        # earlier columns to lean on and the last have plenty, so shares move from the end to the start.
        block = np.arange(1, self.blocks + 1)
        share = np.minimum(block + height // 2, self.blocks + 1)
        ends = block + (self.steps - self.blocks) * share // share[-1]
        self._spans = list(pairwise([0, *ends.tolist()]))
        self._columns = (
            key.derive("columns").words(self.steps) % (1 << height) | 1 | 1 << height - 1
        ).astype(np.uint16)
        self._order = key.derive("order").permutation(self.steps)
        self._shifts = (key.derive("turns").words(self.steps) % self.segments).astype(np.intp)

    def extract(self, bits: Bits) -> Bits:
        return self._syndrome(self._deal(bits)).ravel()[: self.message_bits]

    def embed(self, cost_of_one: Floats, message: Bits) -> Bits:
        """The bits of least total cost. `cost_of_one` is negative where a 1 is cheaper than a 0."""
        costs = self._deal(cost_of_one)
        wanted = np.pad(message, (0, self.blocks * self.segments - len(message))).reshape(self.blocks, -1)
        dealt = np.empty(costs.shape, np.uint8)
        width = max(min(_STATES_AT_ONCE, _CHOICES_AT_ONCE // self.steps) >> self.height, 1)
        batches = np.array_split(np.arange(self.segments), -(-self.segments // width))
        for batch in tracked(batches, "Choosing the changes"):
            lanes = slice(batch[0], batch[-1] + 1)
            dealt[:, lanes] = self._viterbi(costs[:, lanes], wanted[:, lanes])
        del costs
        bits = (cost_of_one < 0).view(np.uint8)
        rows = bits[: dealt.size].reshape(dealt.shape)
        for steps in self._step_chunks():
            rows[self._order[steps]] = _rolled(dealt[steps], -self._shifts[steps] % self.segments)
        return bits

    def _deal(self, values: NDArray[np.generic]) -> np.ndarray:
        """Steps x segments: each segment takes one value from every row of the picture, in keyed order."""
        rows = values[: self.steps * self.segments].reshape(self.steps, -1)
        dealt = np.empty_like(rows)
        for steps in self._step_chunks():
            dealt[steps] = _rolled(rows[self._order[steps]], self._shifts[steps])
        return dealt

    def _step_chunks(self) -> Iterator[slice]:
        count = max(_DEALT_AT_ONCE // self.segments, 1)
        return (slice(start, start + count) for start in range(0, self.steps, count))

    def _syndrome(self, dealt: Bits) -> Bits:
        state, message = (
            np.zeros(dealt.shape[1], np.uint16),
            np.empty((self.blocks, dealt.shape[1]), np.uint8),
        )
        for block, (start, stop) in enumerate(self._spans):
            state ^= np.bitwise_xor.reduce(dealt[start:stop] * self._columns[start:stop, None])
            message[block] = state & 1
            state >>= 1
        return message

    def _viterbi(self, costs: Floats, message: Bits) -> Bits:
        # Working in changes from the preferred bits keeps every sum small, and exact enough for float32.
        preferred, dearness = (costs < 0).view(np.uint8), np.abs(costs)
        target = self._syndrome(preferred) != message
        states, width = np.arange(1 << self.height), costs.shape[1]
        best = np.full((len(states), width), np.inf, np.float32)
        best[0] = 0
        changed, cheaper = np.empty_like(best), np.empty(best.shape, bool)
        choices = np.empty((self.steps, best.size // 8), np.uint8)
        # NumPy is slow to broadcast along short rows, so a row of lanes is repeated into a long one.
        half, repeats = len(states) // 2, min(len(states) // 2, 1 << (_LONG_ROW // width).bit_length())
        lanes, long_rows = np.tile(np.arange(width), repeats), changed.reshape(-1, repeats * width)
        even_then_odd, barred = (
            np.r_[states[::2], states[1::2]],
            np.array([[0, np.inf], [np.inf, 0]], np.float32),
        )
        blocks: list[Sequence[int]] = [range(start, stop) for start, stop in self._spans]
        if width == 1:  # its time is all overhead, and a block's dearest bits are hardly ever changed
            blocks = [_cheapest(steps, dearness[:, 0]) for steps in blocks]
        for block, steps in enumerate(blocks):
            for step in steps:
                best.take(states ^ self._columns[step], axis=0, out=changed, mode="clip")
                long_rows += dearness[step].take(lanes)
                choices[step] = np.packbits(np.less(changed, best, out=cheaper), bitorder="little")
                np.minimum(best, changed, out=best)
            # Keep the states whose lowest bit is the target's, and shift that bit out.
            best.take(even_then_odd, axis=0, out=changed, mode="clip")
            halves = long_rows.reshape(2, -1, len(lanes))
            halves += barred.take(target[block].take(lanes), axis=1)[:, None]
            np.minimum(changed[:half], changed[half:], out=best[:half])
            best[half:] = np.inf

        state, lane = best.argmin(axis=0), np.arange(width)
        for block, steps in reversed(list(enumerate(blocks))):
            state = state << 1 | target[block]
            for step in reversed(steps):
                place = state * width + lane
                change = choices[step].take(place >> 3) >> (place & 7) & 1
                np.bitwise_xor(preferred[step], change, out=preferred[step], casting="unsafe")
                state ^= change * int(self._columns[step])
        return preferred


def _cheapest(steps: Sequence[int], costs: Floats) -> list[int]:
    own = costs[steps[0] : steps[-1] + 1]
    dearest = np.sort(own)[: max(len(own) // 3, _WORTH_TRYING)][-1]
    return (steps[0] + np.flatnonzero(own <= dearest)).tolist()


def _rolled(rows: np.ndarray, shifts: Integers) -> np.ndarray:
    """Each row rotated to the left."""
    windows = sliding_window_view(np.concatenate([rows, rows], axis=1), rows.shape[1], axis=1)
    return windows[np.arange(len(rows)), shifts]
