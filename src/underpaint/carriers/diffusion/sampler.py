"""DDIM (Song et al.), which is also the first-order step of DPM-Solver++ (Lu et al.)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from torch import Tensor

from underpaint.progress import tracked


class Level(NamedTuple):
    """A state here is `signal * latents + noise * gaussian`. `time` is the model's own name for it."""

    time: float
    signal: float
    noise: float


Predictor = Callable[[Tensor, Level], Tensor]  # the clean latents that a state stands for


def from_noise_prediction(state: Tensor, level: Level, noise: Tensor) -> Tensor:
    return (state - level.noise * noise) / level.signal


def from_v_prediction(state: Tensor, level: Level, v: Tensor) -> Tensor:
    return level.signal * state - level.noise * v


def guided(conditional: Predictor, unconditional: Predictor, scale: float) -> Predictor:
    """Classifier-free guidance (Ho and Salimans)."""
    if scale == 1:
        return conditional
    return lambda state, level: unconditional(state, level).lerp(conditional(state, level), scale)


def step(state: Tensor, clean: Tensor, start: Level, end: Level) -> Tensor:
    return end.signal * clean + end.noise / start.noise * (state - start.signal * clean)


@dataclass(frozen=True)
class Trajectory:
    """The way from pure noise to a latent. `levels` run from the noisiest to the cleanest."""

    predict: Predictor
    levels: Sequence[Level]

    def first_state(self, noise: Tensor) -> Tensor:
        return noise

    def noise_in(self, first_state: Tensor) -> Tensor:
        return first_state

    def sample(self, noise: Tensor) -> Tensor:
        state = self.first_state(noise)
        for start, end in tracked(list(pairwise(self.levels)), "Growing the picture"):
            state = step(state, self.predict(state, start), start, end)
        return state


@dataclass(frozen=True)
class PartWay(Trajectory):
    """Starts from a reference's latent with noise added (Meng et al., "SDEdit")."""

    reference: Tensor | None  # a receiver who lacks it has the model guess it

    def first_state(self, noise: Tensor) -> Tensor:
        assert self.reference is not None
        return self.levels[0].signal * self.reference + self.levels[0].noise * noise

    def noise_in(self, first_state: Tensor) -> Tensor:
        level = self.levels[0]
        reference = self.predict(first_state, level) if self.reference is None else self.reference
        return (first_state - level.signal * reference) / level.noise
