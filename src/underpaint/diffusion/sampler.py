"""DDIM (Song et al.), which is also the first-order step of DPM-Solver++ (Lu et al.)."""

from collections.abc import Callable, Sequence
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


def sample(predict: Predictor, noise: Tensor, levels: Sequence[Level]) -> Tensor:
    """`levels` run from the noisiest to the cleanest."""
    state = noise
    for start, end in tracked(list(pairwise(levels)), "Growing the picture"):
        state = step(state, predict(state, start), start, end)
    return state
