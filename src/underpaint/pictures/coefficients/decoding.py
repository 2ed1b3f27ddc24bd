"""From a scan's bits to coefficients (ITU-T T.81, annexes F and G).

Where a symbol starts depends on all before it, so a plain loop finds the starts and does nothing else.
Arrays then read the values at all of them at once. A damaged scan raises ValueError or IndexError.
"""

from array import array
from functools import lru_cache
from itertools import accumulate, cycle, islice

import numpy as np

from underpaint.pictures.coefficients.huffman import LONGEST_CODE, Table
from underpaint.pictures.coefficients.structure import ZIGZAG, Scan
from underpaint.support.arrays import Integers

SIXTEEN_ZEROS = 0xF0
_BLOCKS_AT_ONCE = 1 << 14  # stays in cache
_LEAP = 16  # coefficients that may be passed without looking whether the block has ended


class _Stream:
    def __init__(self, scan: Scan) -> None:
        data = b"".join([*scan.intervals, bytes(4)])
        # The 24 bits from each byte on hold the 16 from each of its bits on.
        self.windows = (np.ndarray(len(data) - 3, ">u4", data, strides=(1,)) >> 8).view(np.int32)
        self.edges = [0, *accumulate(8 * len(part) for part in scan.intervals)]

    def next_bits(self, places: Integers) -> Integers:
        return self.windows.take(places >> 3) >> 8 - (places & 7) & 0xFFFF

    def bits(self, places: Integers) -> Integers:
        return self.next_bits(places) >> 15

    def values(self, places: Integers, sizes: Integers) -> Integers:
        """Numbers of so many bits. A leading 0 marks a negative one."""
        bits = self.next_bits(places)
        return (bits >> 16 - sizes) - (1 - (bits >> 15)) * ((1 << sizes) - 1)

    def symbols(self, places: Integers, table: Table) -> tuple[Integers, Integers]:
        """The symbols there, and the places after their codes."""
        bits = self.next_bits(places)
        symbols, lengths = (column.take(bits) for column in table.by_next_bits)
        if not lengths.all():
            raise ValueError("no such code")
        return symbols.astype(np.int32), places + lengths

    def check_end(self, interval: int, place: int) -> None:
        if place > self.edges[interval + 1]:
            raise ValueError("the scan ends early")


def decode(scan: Scan, blocks: Integers) -> None:
    """Adds what the scan says to `blocks`, which are rows of 64 with one to spare for the padding."""
    stream = _Stream(scan)
    if scan.band.start:
        _decode_band(scan, stream, blocks)
    elif scan.refines:
        interval, offset = np.divmod(np.arange(scan.blocks.size), scan.interval * scan.blocks.shape[1])
        blocks[scan.blocks.ravel(), 0] |= stream.bits(np.take(stream.edges, interval) + offset) << scan.shift
    else:
        _decode_blocks(scan, stream, blocks)


def _decode_blocks(scan: Scan, stream: _Stream, blocks: Integers) -> None:
    starts = _block_starts(scan, stream).reshape(scan.blocks.shape)
    for component in set(scan.components):
        own, first = np.equal(scan.components, component), scan.components.index(component)
        numbers = scan.blocks[:, own].ravel()
        sizes, places = stream.symbols(starts[:, own].ravel(), scan.tables[scan.dc_tables[first]])
        span = min(scan.interval * int(own.sum()), len(numbers))
        differences = np.pad(stream.values(places, sizes), (0, -len(numbers) % span))
        blocks[numbers, 0] = (
            differences.reshape(-1, span).cumsum(axis=1).ravel()[: len(numbers)] << scan.shift
        )
        places += sizes
        for start in range(0, len(numbers) if scan.is_sequential else 0, _BLOCKS_AT_ONCE):
            part = slice(start, start + _BLOCKS_AT_ONCE)
            blocks[numbers[part], 1:] = _ac_values(stream, places[part], scan.tables[scan.ac_tables[first]])


def _block_starts(scan: Scan, stream: _Stream) -> Integers:
    tables = [
        (_dc_bits(scan.tables[dc]), *(_ac_strides(scan.tables[ac]) if scan.is_sequential else [b""] * 4))
        for dc, ac in zip(scan.dc_tables, scan.ac_tables, strict=True)
    ]
    windows, starts, first = stream.windows.data, array("q"), 1 if scan.is_sequential else 64
    note, leap_below = starts.append, 64 - _LEAP
    for interval, place in enumerate(stream.edges[:-1]):
        count = min(scan.interval * len(tables), scan.blocks.size - len(starts))
        for dc_bits, leap_bits, leap, step_bits, step in islice(cycle(tables), count):
            note(place)
            place += dc_bits[windows[place >> 3] >> 8 - (place & 7) & 0xFFFF]
            at = first
            while at < leap_below:
                bits = windows[place >> 3] >> 8 - (place & 7) & 0xFFFF
                place += leap_bits[bits]
                at += leap[bits]
            while at < 64:
                bits = windows[place >> 3] >> 8 - (place & 7) & 0xFFFF
                place += step_bits[bits]
                at += step[bits]
        stream.check_end(interval, place)
    return np.array(starts, np.int32 if stream.edges[-1] < 2**31 - 64 else np.int64)


def _dc_bits(table: Table) -> bytes:
    sizes, lengths = table.by_next_bits
    if sizes.max() > 15:
        raise ValueError("no such size")
    return (lengths + sizes).tobytes()


@lru_cache(maxsize=4)
def _ac_strides(table: Table) -> list[bytes]:
    """By the next 16 bits: the bits and coefficients that all its codes pass, then the first alone."""
    symbols, lengths = table.by_next_bits
    step_bits, step = lengths + (symbols & 15), _steps(symbols).astype(np.uint8)
    leap_bits, leap, open_ = step_bits.copy(), step.copy(), np.arange(len(symbols))
    while len(open_ := open_[(leap[open_] <= _LEAP) & (leap_bits[open_] < LONGEST_CODE)]):
        rest = open_ << leap_bits[open_] & 0xFFFF
        whole = (lengths[rest] > 0) & (leap_bits[open_] + lengths[rest] <= LONGEST_CODE)
        open_, rest = open_[whole], rest[whole]
        leap_bits[open_] += step_bits[rest]
        leap[open_] += step[rest]
    return [each.tobytes() for each in (leap_bits, leap, step_bits, step)]


def _steps(symbols: Integers) -> Integers:
    """How many coefficients each symbol passes. The end of a block passes all."""
    return np.where((symbols & 15 > 0) | (symbols == SIXTEEN_ZEROS), (symbols >> 4) + 1, 64)


def _ac_values(stream: _Stream, places: Integers, table: Table) -> Integers:
    """One symbol of every unfinished block at a time."""
    values, steps = np.zeros((len(places), 128), np.int16), _steps(np.arange(256, dtype=np.int32))
    at = np.arange(len(places), dtype=np.int32) * 128
    while len(places):
        symbols, places = stream.symbols(places, table)
        sizes = symbols & 15
        at += steps.take(symbols)
        values.put(at, stream.values(places, sizes))
        unfinished = np.flatnonzero(at & 127 < 63)
        places, at = (places + sizes).take(unfinished), at.take(unfinished)
    if values[:, 64:80].any():
        raise ValueError("a run leaves its block")
    return values.take(np.argsort(ZIGZAG)[1:], axis=1)


def _decode_band(scan: Scan, stream: _Stream, blocks: Integers) -> None:
    """A run counts only coefficients that are still 0. Each of the others that it passes takes a bit."""
    own = blocks[scan.blocks[0, 0] : scan.blocks[-1, 0] + 1]
    band, table = own.take(ZIGZAG[scan.band], axis=1), scan.tables[scan.ac_tables[0]]
    known = (band != 0) & scan.refines
    starts, ends = _symbol_spans(scan, stream, table, known)
    symbols, places = stream.symbols(starts, table)
    sizes, values, known_at = symbols & 15, band.ravel(), np.flatnonzero(known)
    new = np.flatnonzero(sizes)
    values[ends[new] - 1] = stream.values(places[new], sizes[new]) << scan.shift
    places += np.where((sizes > 0) | (symbols == SIXTEEN_ZEROS), sizes, symbols >> 4)
    passed = np.searchsorted(known_at, ends)
    counts = np.diff(passed, prepend=0)
    corrections = stream.bits((places - passed + counts).repeat(counts) + np.arange(len(known_at)))
    values[known_at] += np.sign(values[known_at]) * (corrections << scan.shift).astype(np.int16)
    own[:, ZIGZAG[scan.band]] = band


def _symbol_spans(scan: Scan, stream: _Stream, table: Table, known: np.ndarray) -> tuple[Integers, Integers]:
    """For each symbol, its first bit and how many of the band's coefficients lie behind it."""
    (count, width), windows = known.shape, stream.windows.data
    zeros = np.flatnonzero(~known).data
    zeros_before = [0, *np.cumsum(width - known.sum(axis=1)).tolist()]
    symbols, lengths = table.by_next_bits
    runs, sizes = symbols >> 4, symbols & 15
    ends_block = ((sizes == 0) & (runs < 15)).tobytes()
    run_of, bits_of = runs.tobytes(), (lengths + sizes).tobytes()
    starts, ends, zero, passed, at = array("q"), array("q"), 0, 0, 0
    for interval, place in enumerate(stream.edges[:-1]):
        last, base = min((interval + 1) * scan.interval, count) * width, place - passed
        while at < last:
            starts.append(place := base + passed)
            bits = windows[place >> 3] >> 8 - (place & 7) & 0xFFFF
            base += bits_of[bits]
            if ends_block[bits]:
                block, size = at // width + 1, run_of[bits]
                if size:
                    place = base + passed
                    block += (
                        (1 << size) - 1 + ((windows[place >> 3] >> 8 - (place & 7) & 0xFFFF) >> 16 - size)
                    )
                    base += size
                at, zero = block * width, zeros_before[block]
            else:
                zero += run_of[bits] + 1
                at = zeros[zero - 1] + 1
            passed = at - zero
            ends.append(at)
        stream.check_end(interval, base + passed)
    return np.asarray(starts), np.asarray(ends)
