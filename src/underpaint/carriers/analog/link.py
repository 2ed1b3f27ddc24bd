"""The keyed link that takes a network's real numbers to small integers and back.

Keyed signs and a DCT turn any signal into Gaussian noise, which hides the secret's shapes and suits a
fixed quantiser. The sender knows the quantiser's error exactly, so a strong channel gets further
passes that carry what the earlier ones missed, and the weakest channels get none.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from underpaint.payload.keys import Key
from underpaint.support.arrays import Bytes, Floats, Integers

MAX_PASSES = 8
_LEVELS_PER_OCTAVE = 8
_UNIT_LEVEL = 128
_NEGLIGIBLE_LEVEL = _UNIT_LEVEL - 12  # an error of 0.35 grey levels mostly rounds away


class Modem(Protocol):
    """How a method quantises unit Gaussian values, and writes the symbols into 8-bit samples."""

    @property
    def noise(self) -> float:
        """The variance that `dequantise(quantise(x))` adds to x."""

    @property
    def pass_levels(self) -> int:
        """About how many levels one pass takes off a channel's error."""

    def quantise(self, values: Floats) -> Integers: ...
    def dequantise(self, symbols: Integers) -> Floats: ...
    def write(self, cover: Bytes, symbols: Integers, key: Key) -> Bytes: ...
    def read(self, container: Bytes, cover: Bytes, key: Key) -> Integers: ...


def to_levels(amplitudes: Floats) -> Bytes:
    levels = _UNIT_LEVEL + _LEVELS_PER_OCTAVE * np.log2(np.maximum(amplitudes, 1e-9))
    return levels.round().clip(0, 255).astype(np.uint8)


def _from_levels(levels: Bytes) -> Floats:
    return np.exp2((levels.astype(np.float32) - _UNIT_LEVEL) / _LEVELS_PER_OCTAVE)


def _mix(values: Floats, *, inverse: bool = False) -> Floats:
    from scipy import fft  # slow to import, and a search for a header never gets this far

    return (fft.idctn if inverse else fft.dctn)(values, norm="ortho", overwrite_x=True)


def channel_rms(signal: Floats) -> Floats:
    return np.sqrt(np.einsum("cij,cij->ci", signal, signal).mean(axis=1) / signal.shape[2])


@dataclass(frozen=True)
class _Stage:
    channels: Integers
    gain: Floats  # from a channel's remaining error to its share of unit power
    trust: Floats  # Wiener's factor


class Plan:
    """Which channels travel in which stage. Both sides derive it from two levels for each channel.

    `strength` is a channel's RMS, and `importance` the picture's RMS error if that channel were lost.
    """

    def __init__(
        self, strength: Bytes, importance: Bytes, grid: tuple[int, int], room: int, modem: Modem
    ) -> None:
        self.strength, self.importance, self.grid, self.modem = strength, importance, grid, modem
        passes = self._share_out(room // (grid[0] * grid[1]))
        self.symbol_count = int(passes.sum()) * grid[0] * grid[1]
        self.rms = _from_levels(strength)
        self.lost = np.ones(len(importance), np.float32)  # the share of each variance that never arrives
        self.stages = []
        for depth in range(passes.max(), 0, -1):
            channels = np.flatnonzero(passes >= depth)
            remaining = np.sqrt(self.lost[channels])
            power = _from_levels(importance)[channels] * remaining
            power /= power.mean()
            gain, trust = np.sqrt(power) / (self.rms[channels] * remaining), power / (power + modem.noise)
            self.stages.append(_Stage(channels, gain[:, None, None], trust[:, None, None]))
            self.lost[channels] *= 1 - trust

    def _share_out(self, budget: int) -> Integers:
        # Reverse water-filling, in integers so that every machine agrees.
        worth = (
            self.importance.astype(int)[:, None] - self.modem.pass_levels * np.arange(MAX_PASSES)
        ).ravel()
        best = np.argsort(-worth, kind="stable")[:budget]
        return np.bincount(
            best[worth[best] > _NEGLIGIBLE_LEVEL] // MAX_PASSES, minlength=len(self.importance)
        )

    @property
    def error(self) -> Floats:
        """The RMS error expected in each channel."""
        return self.rms * np.sqrt(self.lost)

    def send(self, signal: Floats, key: Key) -> tuple[Integers, Bytes]:
        """The symbols, and the level of each stage for the header."""
        remaining = signal.copy()
        symbols: list[Integers] = [np.empty(0, np.int8)]
        levels = np.zeros(MAX_PASSES, np.uint8)
        for index, stage, signs in self._signed_stages(key):
            mixed = remaining[stage.channels]
            mixed *= stage.gain
            mixed *= signs[0]
            mixed = _mix(mixed)
            levels[index] = to_levels(np.sqrt(np.square(mixed).mean()))
            mixed *= signs[1]
            mixed /= _from_levels(levels)[index]
            symbols.append(self.modem.quantise(mixed.ravel()))
            if stage is not self.stages[-1]:
                remaining[stage.channels] -= self._estimate(stage, symbols[-1], levels, index, signs)
        return np.concatenate(symbols), levels

    def receive(self, symbols: Integers, levels: Bytes, key: Key) -> Floats:
        signal = np.zeros((len(self.importance), *self.grid), np.float32)
        for index, stage, signs in self._signed_stages(key):
            sent, symbols = np.split(symbols, [signs[0].size])
            signal[stage.channels] += self._estimate(stage, sent, levels, index, signs)
        return signal

    def _signed_stages(self, key: Key) -> Iterator[tuple[int, _Stage, Integers]]:
        for index, stage in enumerate(self.stages):
            shape = (2, len(stage.channels), *self.grid)
            bits = key.derive("signs", bytes([index])).bits(int(np.prod(shape))).view(np.int8)
            yield index, stage, (1 - 2 * bits).reshape(shape)

    def _estimate(
        self, stage: _Stage, symbols: Integers, levels: Bytes, index: int, signs: Integers
    ) -> Floats:
        mixed = self.modem.dequantise(symbols).reshape(signs[1].shape)
        mixed *= signs[1]
        values = _mix(mixed, inverse=True)
        values *= signs[0]
        values *= _from_levels(levels)[index] * stage.trust / stage.gain
        return values
