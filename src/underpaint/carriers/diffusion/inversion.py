"""From a latent back to the noise that it grew from."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from PIL import Image
from torch import Tensor

from underpaint.carriers.diffusion.bundled import BundledBackbone
from underpaint.carriers.diffusion.sampler import Trajectory, step
from underpaint.neural.devices import device_named
from underpaint.progress import tracked

_STEP_SIZES = 0.1, 10


def invert(trajectory: Trajectory, latents: Tensor) -> Tensor:
    """Plain DDIM inversion (Cai et al., Eq. 11): a step predicts at the state it has, not the one sought."""
    predict, levels, state = trajectory.predict, trajectory.levels, latents
    for cleaner, noisier in tracked(list(pairwise(reversed(levels))), "Tracing the picture back"):
        state = step(state, predict(state, cleaner), cleaner, noisier)
    return trajectory.noise_in(state)


def calibrate(
    trajectory: Trajectory,
    latents: Tensor,
    *,
    most_corrections: int,
    tolerance: float,
    through_model: bool = False,
) -> Tensor:
    """The Trajectory Calibration Module (Eqs. 11-14): correct each step until sampling would retrace it.

    The gradient treats the model's output as fixed unless `through_model`, which is the paper's way and
    converges more slowly. Step sizes are Barzilai and Borwein's. `tolerance` is a share of the noise.
    """
    predict, levels = trajectory.predict, trajectory.levels
    state, clean = latents, predict(latents, levels[-1])
    for cleaner, noisier in tracked(list(pairwise(reversed(levels))), "Tracing the picture back"):
        guess, step_size, last, best = step(state, clean, cleaner, noisier), 1.0, None, None
        for _ in range(most_corrections):
            with torch.set_grad_enabled(through_model):
                clean = predict(guess.requires_grad_(through_model), noisier)
                residual = step(guess, clean, noisier, cleaner) - state
            gradient = torch.autograd.grad(residual, guess, residual)[0] if through_model else residual
            guess, error = guess.detach(), residual.square().mean().sqrt().item()
            if last is not None:
                moved, gradient_change = guess - last[0], gradient - last[1]
                step_size = (
                    ((moved * gradient_change).sum() / (gradient_change.square().sum() + 1e-30))
                    .clamp(*_STEP_SIZES)
                    .item()
                )
            last, corrected = (guess, gradient), guess - step_size * gradient
            if best is None or error < best[0]:
                best = error, corrected, clean.detach()
            if error <= tolerance * cleaner.noise:
                break
            guess = corrected
        assert best is not None
        _, state, clean = best
    return trajectory.noise_in(state)


@torch.no_grad()
def inverted_noise(pictures: Sequence[Image.Image]) -> Tensor:
    """What anyone can compute from pictures, with the bundled models and no key."""
    backbone = BundledBackbone(None, device_named(None))
    latents = torch.cat([backbone.receive(picture) for picture in pictures])
    return invert(backbone.trajectory(None, pictures[0].size), latents).cpu()
