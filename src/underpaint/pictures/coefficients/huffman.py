"""JPEG's Huffman tables (ITU-T T.81, annexes C and K.2)."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from underpaint.support.arrays import Bytes, Integers

LONGEST_CODE = 16
DC, AC = 0, 16  # a table's name is its class plus its number


@dataclass(frozen=True)
class Table:
    counts: bytes  # of the codes of each length
    symbols: bytes

    @classmethod
    def all_in(cls, segment: bytes) -> Iterator[tuple[int, "Table"]]:
        while segment:
            end = 1 + LONGEST_CODE + sum(segment[1 : 1 + LONGEST_CODE])
            yield segment[0], cls(segment[1 : 1 + LONGEST_CODE], segment[1 + LONGEST_CODE : end])
            segment = segment[end:]

    @classmethod
    def optimal(cls, frequencies: Integers) -> "Table":
        """Ties fall as in libjpeg, so that the table is the one it would have written."""
        used = [*np.flatnonzero(frequencies).tolist(), 256]  # the last keeps any code from being all ones
        heap = [(int(frequencies[symbol]) if symbol < 256 else 1, -symbol, [symbol]) for symbol in used]
        heapq.heapify(heap)
        lengths = np.zeros(257, np.intp)
        while len(heap) > 1:
            (count, name, members), (more, _, others) = heapq.heappop(heap), heapq.heappop(heap)
            lengths[members + others] += 1
            heapq.heappush(heap, (count + more, name, members + others))
        counts = np.bincount(lengths[used], minlength=LONGEST_CODE + 1)
        for length in range(len(counts) - 1, LONGEST_CODE, -1):
            while counts[length]:
                shorter = np.flatnonzero(counts[: length - 1])[-1]
                np.add.at(counts, [length, length - 1, shorter + 1, shorter], [-2, 1, 2, -1])
        counts[np.flatnonzero(counts)[-1]] -= 1
        symbols = sorted(used[:-1], key=lambda symbol: lengths[symbol])
        return cls(bytes(counts[1 : LONGEST_CODE + 1].tolist()), bytes(symbols))

    def codes(self) -> tuple[Integers, Integers]:
        """By symbol, its code and that code's length, which is 0 if it has none."""
        codes, lengths, symbols = np.zeros(256, np.uint32), np.zeros(256, np.uint8), list(self.symbols)
        spans = 1 << LONGEST_CODE - self._lengths
        codes[symbols], lengths[symbols] = (np.cumsum(spans) - spans) // spans, self._lengths
        return codes, lengths

    @cached_property
    def by_next_bits(self) -> tuple[Bytes, Bytes]:
        """By the stream's next 16 bits, the symbol and its code's length, which is 0 for no code."""
        found = np.zeros((2, 1 << LONGEST_CODE), np.uint8)
        entries = np.array([list(self.symbols), self._lengths], np.uint8)
        spans = 1 << LONGEST_CODE - self._lengths
        if spans.sum() > found.shape[1]:
            raise ValueError("too many codes")
        found[:, : spans.sum()] = entries.repeat(spans, axis=1)
        return found[0], found[1]

    @cached_property
    def _lengths(self) -> Integers:
        return np.arange(1, LONGEST_CODE + 1).repeat(list(self.counts))
