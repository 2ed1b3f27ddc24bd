"""The LDPC codes of 5G NR (3GPP TS 38.212, 5.3.2), with a layered sum-product decoder."""

from functools import cache
from importlib import resources

import numpy as np

from underpaint.support.arrays import Bits, Floats, Integers

_DATA_COLUMNS = {1: 22, 2: 10}
_LARGEST_LIFT = 384
_LIFT_BASES = (2, 3, 5, 7, 9, 11, 13, 15)
_LIFTS = sorted(
    (base << power, family)
    for family, base in enumerate(_LIFT_BASES)
    for power in range(8)
    if base << power <= _LARGEST_LIFT
)
_CORE_ROWS = 4
_PUNCTURED_COLUMNS = 2
_CERTAIN = 30.0
_SUREST = 11  # under what one check can say, or a sure mistake in a parity bit would stand for ever
_MAX_ITERATIONS = 60


@cache
def _base_graphs() -> Integers:
    return np.loadtxt(resources.files(__package__).joinpath("base_graphs.txt").read_text().splitlines(), int)


class Code:
    """Any number of data bits to any larger number of coded bits, in blocks of equal size."""

    def __init__(self, data_bits: int, coded_bits: int) -> None:
        self.data_bits, self.coded_bits = data_bits, coded_bits
        rate = data_bits / coded_bits
        graph = 2 if data_bits <= 292 or rate <= 0.25 or (data_bits <= 3824 and rate <= 0.67) else 1
        columns = _DATA_COLUMNS[graph]
        self.blocks = -(-data_bits // (columns * _LARGEST_LIFT))
        self.block_bits = size = -(-data_bits // self.blocks)
        used = columns if graph == 1 or size > 640 else 9 if size > 560 else 8 if size > 192 else 6
        lift, family = next(pair for pair in _LIFTS if pair[0] * used >= size)
        self._lift, self._parity_start = lift, columns * lift

        entries = _base_graphs()[_base_graphs()[:, 0] == graph]
        row_count = entries[:, 1].max() + 1
        buffer = np.arange(_PUNCTURED_COLUMNS * lift, (columns + row_count) * lift)
        buffer = buffer[(buffer < size) | (buffer >= self._parity_start)]  # filler bits are never sent
        self._sent = np.resize(buffer, coded_bits // self.blocks)
        row_count = max(self._sent.max() // lift + 1 - columns, _CORE_ROWS)  # later rows check nothing sent
        self._length = (columns + row_count) * lift
        places = entries[:, 2:3] * lift + (np.arange(lift) + entries[:, 3 + family, None]) % lift
        self._rows = [places[entries[:, 1] == row] for row in range(row_count)]

    def encode(self, data: Bits) -> Bits:
        word = np.zeros((self._length, self.blocks), np.uint8)
        padded = np.pad(data, (0, self.blocks * self.block_bits - self.data_bits))
        word[: self.block_bits] = padded.reshape(self.blocks, -1).T
        # Summed over the core rows, all parity cancels but one shift of the first parity column.
        core = np.concatenate(self._rows[:_CORE_ROWS])
        first = core[core[:, 0] // self._lift * self._lift == self._parity_start]
        unpaired = np.bitwise_xor.reduce(first)
        word[unpaired] = np.bitwise_xor.reduce(word[core])
        for row in self._rows[: _CORE_ROWS - 1] + self._rows[_CORE_ROWS:]:
            word[row[-1]] = np.bitwise_xor.reduce(word[row[:-1]])
        coded = word[self._sent].T.ravel()
        return np.pad(coded, (0, self.coded_bits - len(coded)))

    def decode(self, llrs: Floats) -> Bits | None:
        """`llrs` are log(P(0) / P(1)). Returns None unless every parity check holds."""
        belief = np.zeros((self._length, self.blocks), np.float32)
        np.add.at(belief, self._sent, llrs[: self.blocks * len(self._sent)].reshape(self.blocks, -1).T)
        belief.clip(-_SUREST, _SUREST, out=belief)
        belief[self.block_bits : self._parity_start] = 10 * _CERTAIN
        messages = [np.zeros((*row.shape, self.blocks), np.float32) for row in self._rows]
        for _ in range(_MAX_ITERATIONS):
            for row, message in zip(self._rows, messages, strict=True):
                incoming = belief[row] - message
                leaning = np.tanh(incoming / 2)
                leaning += np.copysign(np.float32(1e-7), leaning)  # an unsent bit must not divide by zero
                message[:] = 2 * np.arctanh((leaning.prod(axis=0) / leaning).clip(-0.999999, 0.999999))
                belief[row] = incoming + message
            word = belief < 0
            if not any(np.logical_xor.reduce(word[row]).any() for row in self._rows):
                return word[: self.block_bits].T.ravel()[: self.data_bits].astype(np.uint8)
        return None
