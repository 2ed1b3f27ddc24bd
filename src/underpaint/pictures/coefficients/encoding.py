"""From coefficients to a scan's bits (ITU-T T.81, annexes F and G), making the choices that libjpeg makes."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from underpaint.pictures.coefficients.decoding import SIXTEEN_ZEROS
from underpaint.pictures.coefficients.huffman import AC, Table
from underpaint.pictures.coefficients.structure import PADDING, ZIGZAG, Scan
from underpaint.support.arrays import Integers

_PLAIN = 2 * AC  # stands for a table, for bits without a code; its symbol is their number
_SIZES = np.frexp(np.arange(1 << 16, dtype=np.float32))[1].astype(np.uint16)  # of a magnitude, in bits
_MCUS_AT_ONCE, _TOKENS_AT_ONCE = 1 << 10, 1 << 16  # stay in cache
_LONGEST_RUN, _MOST_CORRECTIONS = 0x7FFF, 937  # in one run of finished blocks


@dataclass(frozen=True)
class Tokens:
    """A scan before its Huffman tables are chosen."""

    symbols: Integers  # 256 times the table's name, plus the symbol
    values: Integers  # whose lowest bits follow each code
    restarts: Integers  # the token that starts each interval

    @classmethod
    def of(cls, scan: Scan, blocks: Integers) -> "Tokens":
        if scan.band.start:
            return _of_band(scan, blocks)
        # Padding repeats the block before it, which is of the same component.
        numbers = scan.blocks.ravel()
        real = np.maximum.accumulate(np.where(numbers == PADDING, 0, np.arange(len(numbers))))
        levels = (blocks[numbers[real], 0] >> scan.shift).reshape(scan.blocks.shape)
        if scan.refines:
            restarts = np.arange(0, levels.size, scan.interval * levels.shape[1])
            return cls(np.full(levels.size, _PLAIN << 8 | 1, np.uint16), levels.ravel(), restarts)
        return _of_blocks(scan, blocks, _differences(scan, levels))

    def frequencies(self) -> dict[int, Integers]:
        """For each table that is used."""
        counts = np.zeros((_PLAIN + 1, 256), np.int64)
        for start in range(0, len(self.symbols), _TOKENS_AT_ONCE):
            part = self.symbols[start : start + _TOKENS_AT_ONCE]
            counts += np.bincount(part, minlength=counts.size).reshape(counts.shape)
        return {name: row for name, row in enumerate(counts[:_PLAIN]) if row.any()}

    def to_bytes(self, tables: dict[int, Table]) -> bytes:
        codes, lengths = np.zeros((2, _PLAIN + 1, 256), np.uint32)
        for name, table in tables.items():
            codes[name], lengths[name] = table.codes()
        runs, sizes = np.divmod(np.arange(256, dtype=np.uint32), 16)
        sizes = np.where((sizes > 0) | (runs == 15), sizes, runs)
        heads, masks, totals = (codes << sizes).ravel(), (1 << sizes) - 1, (lengths + sizes).astype(np.uint8)
        # Each interval is filled to a whole byte with ones.
        bits = np.add.reduceat(totals.ravel()[self.symbols], self.restarts, dtype=np.int64)
        ends = np.append(self.restarts[1:], len(self.symbols))
        symbols, values = (
            np.insert(self.symbols, ends, _PLAIN << 8 | -bits % 8),
            np.insert(self.values, ends, -1),
        )
        edges = [0, *np.cumsum(-(-bits // 8)).tolist()]
        words, place = np.zeros(edges[-1] // 4 + 2, np.uint32), 0
        for start in range(0, len(symbols), _TOKENS_AT_ONCE):
            part = symbols[start : start + _TOKENS_AT_ONCE]
            numbers = heads.take(part) | values[start : start + len(part)].view(np.uint16) & masks.take(
                part & 255
            )
            place = _pack(words, place, numbers, totals.take(part))
        data = words.astype(">u4").tobytes()
        parts = (data[start:end].replace(b"\xff", b"\xff\0") for start, end in pairwise(edges))
        return b"".join(part + bytes([0xFF, 0xD0 + number % 8]) for number, part in enumerate(parts))[:-2]


def _pack(words: Integers, place: int, numbers: Integers, lengths: Integers) -> int:
    """Appends numbers of under 32 bits, so that at least one starts in every word."""
    ends = np.cumsum(lengths, dtype=np.int64) + place
    word = ends - lengths >> 5
    shifted = numbers.astype(np.uint64) << (64 - ends + (word << 5)).view(np.uint64)
    sums = np.add.reduceat(shifted, np.flatnonzero(np.diff(word, prepend=-1)))
    words[word[0] : word[-1] + 1] |= (sums >> 32).astype(np.uint32)
    words[word[0] + 1 : word[-1] + 2] |= sums.astype(np.uint32)
    return int(ends[-1])


def _coded(values: Integers) -> tuple[Integers, Integers]:
    """Each value's size, and a number whose lowest bits code it."""
    return _SIZES.take(np.abs(values).view(np.uint16)), values - (values < 0)


def _differences(scan: Scan, levels: Integers) -> Integers:
    differences = np.empty_like(levels)
    for component in set(scan.components):
        own = np.equal(scan.components, component)
        before = np.roll(levels[:, own], 1)
        before[:: scan.interval, 0] = 0
        differences[:, own] = levels[:, own] - before
    return differences


def _of_blocks(scan: Scan, blocks: Integers, differences: Integers) -> Tokens:
    width, parts, firsts, count = scan.band.stop, [], [], 0
    for start in range(0, len(differences), _MCUS_AT_ONCE):
        mcus = slice(start, start + _MCUS_AT_ONCE)
        band = blocks[scan.blocks[mcus].ravel(), :width].take(ZIGZAG[:width], axis=1)
        band[:, 0] = differences[mcus].ravel()
        coded = band != 0
        coded[:, 0] = coded[:, -1] = True  # a 0 in the last place is the end of the block
        places = np.flatnonzero(coded)
        sizes, values = _coded(band.take(places))
        runs = (np.diff(places, prepend=-1) - 1).astype(np.uint16) * (sizes > 0)
        counts, mcu_count = np.count_nonzero(coded, axis=1), len(band) // len(scan.components)
        dc_at, names = np.cumsum(counts) - counts, np.array([scan.dc_tables, scan.ac_tables], np.uint16)
        tables = np.tile(names[1], mcu_count).repeat(counts) << 8
        tables[dc_at] = np.tile(names[0], mcu_count) << 8
        long = np.flatnonzero(runs > 15)
        long = long.repeat(runs[long] >> 4)
        symbols = np.insert(tables | (runs & 15) << 4 | sizes, long, tables[long] | SIXTEEN_ZEROS)
        parts.append((symbols, np.insert(values, long, 0)))
        mcu_at = dc_at[:: len(scan.components)]
        firsts.append(count + mcu_at + np.searchsorted(long, mcu_at))
        count += len(symbols)
    symbols, values = map(np.concatenate, zip(*parts, strict=True))
    return Tokens(symbols, values, np.concatenate(firsts)[:: scan.interval])


def _of_band(scan: Scan, blocks: Integers) -> Tokens:
    """Each symbol is followed by one bit for every known coefficient that it passes."""
    band = blocks[scan.blocks[0, 0] : scan.blocks[-1, 0] + 1].take(ZIGZAG[scan.band], axis=1)
    (count, width), magnitudes = band.shape, np.abs(band).ravel() >> scan.shift
    known = np.flatnonzero(magnitudes > 1) if scan.refines else np.empty(0, np.intp)
    new = np.flatnonzero(magnitudes == 1 if scan.refines else magnitudes > 0)

    def zeros_before(places: Integers) -> Integers:
        return places - np.searchsorted(known, places)

    starts = np.maximum(np.append(0, new + 1)[:-1], new - new % width)
    first_zeros = zeros_before(starts)
    leaps, runs = np.divmod(zeros_before(new) - first_zeros, 16)
    sizes, values = _coded(magnitudes[new] * np.sign(band.take(new)))
    # A run of sixteen or more is cut into symbols, each of which starts where the last one ends.
    owner = np.arange(len(new)).repeat(leaps + 1)
    leap = np.arange(len(owner)) - (np.cumsum(leaps + 1) - leaps - 1)[owner]
    symbols = np.where(leap < leaps[owner], SIXTEEN_ZEROS, (runs << 4 | sizes)[owner])
    starts, later = starts[owner], np.flatnonzero(leap)
    zero = first_zeros[owner[later]] + 16 * leap[later] - 1
    starts[later] = zero + 1 + np.searchsorted(known - np.arange(len(known)), zero, "right")

    tails = np.arange(count) * width  # where each block has nothing new left
    np.maximum.at(tails, new // width, new + 1)
    finished, lengths = _runs_of_blocks(tails, width, known, scan.interval)
    length_sizes = _SIZES[lengths] - 1

    order_keys = np.concatenate([2 * starts, 2 * tails[finished], 2 * known + 1])
    coded = np.concatenate([symbols, length_sizes << 4]) | scan.ac_tables[0] << 8
    symbols = np.concatenate([coded, np.full(len(known), _PLAIN << 8 | 1)]).astype(np.uint16)
    values = np.concatenate([values[owner], lengths, magnitudes[known]]).astype(np.int16)
    order = np.argsort(order_keys, kind="stable")
    restarts = np.searchsorted(order_keys, 2 * width * np.arange(0, count, scan.interval), sorter=order)
    return Tokens(symbols[order], values[order], restarts)


def _runs_of_blocks(tails: Integers, width: int, known: Integers, interval: int) -> tuple[Integers, Integers]:
    """The first block and the length of each run of blocks that one symbol ends."""
    blocks = np.arange(len(tails))
    corrections = np.searchsorted(known, (blocks + 1) * width) - np.searchsorted(known, tails)
    ended = tails < (blocks + 1) * width
    joins = (tails == blocks * width) & np.roll(ended, 1) & (blocks % interval > 0)
    lengths: list[int] = []
    firsts, waiting = [], 0
    for block, may_join, bits in zip(
        *(each[ended].tolist() for each in (blocks, joins, corrections)), strict=True
    ):
        if not may_join or lengths[-1] == _LONGEST_RUN or waiting > _MOST_CORRECTIONS:
            firsts.append(block)
            lengths.append(waiting := 0)
        lengths[-1] += 1
        waiting += bits
    return np.array(firsts, np.intp), np.array(lengths, np.intp)
