"""The format: what lies where on the sheet, a square that repeats in both directions. See docs/format.md."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from underpaint.payload.envelope import Envelope, bits
from underpaint.payload.keys import Key
from underpaint.payload.ldpc import Code
from underpaint.payload.seal import TAG_BYTES
from underpaint.support.arrays import Bits, Floats, Integers, to_bits

SHEET = 1536  # pixels
HOP = 24
KEPT = 15
TONES = 1024

_TILES = SHEET // HOP
_LOWEST_TONE, _HIGHEST_TONE = 80, 320  # cycles a sheet
# A coefficient's reach is the square of its frequency, in cycles for every four hops.
_RING_ENDS = (3, 19, 44, 154, 324, 576, 900)
_PILOT_SPACING = (8, 8, 8, 14, 32, 40, 40)
_LONGEST_AT_LOW_RATE = 2400  # bytes


def _layers() -> tuple[Integers, Integers, Integers]:
    rows, columns = np.indices((KEPT, KEPT)).reshape(2, -1)
    ring = np.searchsorted(_RING_ENDS, (2 * rows + 1) ** 2 + (2 * columns + 1) ** 2, "right") - 1
    # The third ring is two layers, so that a short secret can have few carriers and a large step.
    layer = ring + ((ring > 2) | ((ring == 2) & ((rows + columns) % 3 != 1)))
    order = np.argsort(layer, kind="stable")
    order = order[(ring[order] >= 0) & (ring[order] < len(_RING_ENDS) - 1)]
    return rows[order], columns[order], layer[order]


# The carriers of one tile, layer by layer. Each layer is in use in some tiles only.
*PLACES, LAYER = _layers()
FREQUENCY = (np.hypot(PLACES[0] + 0.5, PLACES[1] + 0.5) / (2 * HOP)).astype(np.float32)
LAYER_SIZES = np.bincount(LAYER)
LAYER_STARTS = np.cumsum(LAYER_SIZES) - LAYER_SIZES
# The layers' steps follow JPEG's noise. The second row spares even areas, which take only the lowest layers.
STEP_RATIOS = np.array([[1.12, 1, 1, 1, 1.1, 1.35, 1.9], [1.12, 1, 1.4, 1.4, 1.5, 1.8, 2.4]], np.float32)
DATA_CARRIERS = LAYER_SIZES * (1 - 1 / np.array(_PILOT_SPACING))


def _word_lengths() -> tuple[int, ...]:
    lengths = [32]
    while len(lengths) < 128:
        lengths.append(lengths[-1] + max(lengths[-1] // 18, 2))
    return tuple(lengths)


WORD_LENGTHS = _word_lengths()  # in bytes; the pilots say which


def layer_means(values: Floats) -> Floats:
    """From tiles x carriers to tiles x layers."""
    return np.add.reduceat(values, LAYER_STARTS, axis=1) / LAYER_SIZES.astype(np.float32)


@dataclass(frozen=True)
class Header(Envelope):
    VERSION = 2
    VERSION_BITS = 4

    padding: int = bits(12)  # bytes that follow the sealed secret

    def believable(self, room: int) -> bool:
        return self.padding < room

    @classmethod
    def _is_proven(cls) -> bool:
        return True  # by the keyed beacon, and the parity checks of a long code


OVERHEAD = Header.byte_count() + TAG_BYTES


def size_class(length: int) -> int:
    """The shortest word that holds a packed secret of that length."""
    return int(np.searchsorted(WORD_LENGTHS, length + OVERHEAD))


def code_for(size: int) -> Code:
    length = WORD_LENGTHS[size]
    return Code(8 * length, 8 * length * (5 if length <= _LONGEST_AT_LOW_RATE else 3))


def to_word(packed: bytes, key: Key) -> Bits:
    size = size_class(len(packed))
    header = Header(WORD_LENGTHS[size] - OVERHEAD - len(packed))
    padding = header.key_for(key, "padding").stream(header.padding).tobytes()
    return code_for(size).encode(to_bits(header.to_bytes(key) + header.seal(key, packed) + padding))


def from_word(data: bytes, key: Key) -> bytes:
    header = Header.from_bytes(data[: Header.byte_count()], key, len(data))
    return header.unseal(key, data[Header.byte_count() : len(data) - header.padding])


class Sheet:
    """Everything that the key decides."""

    def __init__(self, key: Key) -> None:
        self._key = key.derive("sheet")
        # Evenly spaced in frequency, so that no ring stands out in the mean of many turned pictures.
        radii = _LOWEST_TONE + np.arange(TONES) * (_HIGHEST_TONE - _LOWEST_TONE) // TONES
        # Whole numbers throughout, since a sine's last bit differs between machines.
        slopes = self._key.derive("tones").words(TONES).astype(np.int64) % 8192 - 4096
        directions = np.stack([4096**2 - slopes**2, 2 * 4096 * slopes], axis=1)
        tones = radii[:, None] * directions // (4096**2 + slopes**2)[:, None] + (1, 0)
        self.tones = tones.astype(np.int64)
        self.phases = np.exp(2j * np.pi * self._key.derive("phases").uniform(TONES))

    @cached_property
    def _words(self) -> Integers:
        return self._key.derive("carriers").words(_TILES**2 * len(LAYER)).reshape(_TILES, _TILES, -1)

    def carriers(self, rows: Integers, columns: Integers) -> "Carriers":
        rows, columns = rows % _TILES, columns % _TILES
        words = self._words[rows, columns]
        pilots = (words >> 16 & 0xFF) < (256 // np.array(_PILOT_SPACING))[LAYER]
        dither = (words & 0xFFFF).astype(np.float32) / (1 << 16)
        return Carriers(self._key, rows, columns, dither, pilots, (words >> 24).astype(np.uint8))


@dataclass(frozen=True)
class Carriers:
    """Arrays of tiles x carriers."""

    key: Key
    rows: Integers
    columns: Integers
    dither: Floats  # in steps
    pilots: Integers
    tags: Integers

    def pilot_bits(self, size: int | Integers) -> Bits:
        """A pilot's bit is the parity of its tag and the size class: together, a Hadamard code."""
        return np.bitwise_count(self.tags & np.uint8(size)) & 1

    def word_places(self, length: int) -> Integers:
        """Each layer runs through the word tile by tile, so that any part of a picture has a fair share."""
        stride = np.sqrt(length / LAYER_SIZES).astype(int)[LAYER] | 1
        starts = self.key.derive("starts").words(len(LAYER_SIZES)).astype(np.int64)[LAYER]
        tile = self.rows[:, None] * stride + self.columns[:, None]
        order = self.key.derive("order").permutation(length)
        return order[(starts + tile * LAYER_SIZES[LAYER] + np.arange(len(LAYER))) % length]
