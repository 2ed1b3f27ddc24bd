"""What the loop asks of anything it trains."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from underpaint.training.losses import mse
from underpaint.training.photos import PhotoSet

Loss = Callable[[Tensor, Tensor], Tensor]


class Recipe(nn.Module, ABC):
    """Its parameters and buffers are the run's state. What `prepare` makes is made again on resuming."""

    enough_steps = math.inf  # after which more of the budget would change nothing

    @abstractmethod
    def prepare(self, photos: PhotoSet, device: torch.device) -> None:
        """Get the training and validation data ready."""

    @abstractmethod
    def forward(self, rng: np.random.Generator, done: float) -> Tensor:
        """The loss on a fresh batch. `done` is the share of the budget that is spent."""

    @abstractmethod
    def validate(self, rng: np.random.Generator) -> dict[str, float]: ...

    @abstractmethod
    def optimiser(self) -> Optimizer:
        """Each group's `lr` is the peak of its one-cycle schedule."""

    @abstractmethod
    def export(self, card: dict[str, Any]) -> dict[str, bytes]:
        """Weights files by name, with `card` in their metadata. One has the recipe's name."""


class HidingRecipe(Recipe):
    """Each photo of a batch is the cover of its neighbour."""

    crop: int
    batch_size: int

    @abstractmethod
    def round_trip(self, covers: Tensor, secrets: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """The 8-bit containers, and the secrets revealed from them."""

    @abstractmethod
    def loss_on(self, photos: Tensor, rng: np.random.Generator) -> Tensor: ...

    @abstractmethod
    def parameter_groups(self) -> list[dict[str, Any]]: ...

    def prepare(self, photos: PhotoSet, device: torch.device) -> None:
        self.photos, self.held_out = photos, photos.validation().to(device)

    def forward(self, rng: np.random.Generator, done: float) -> Tensor:
        return self.loss_on(self.photos.batch(self.batch_size, self.crop, rng).to(self.held_out), rng)

    def optimiser(self) -> Optimizer:
        return AdamW(self.parameter_groups())

    def validate(self, rng: np.random.Generator) -> dict[str, float]:
        errors = []
        for cover, secret in zip(self.held_out.split(1), self.held_out.roll(1, 0).split(1), strict=True):
            container, revealed = self.round_trip(cover, secret, rng)
            errors.append(torch.cat([mse(container, cover), mse(revealed.round().clamp(0, 255), secret)]))
        cover_psnr, secret_psnr = (-10 * torch.stack(errors).clamp_min(1e-10).log10()).mean(0).tolist()
        return {"cover_psnr": round(cover_psnr, 2), "secret_psnr": round(secret_psnr, 2)}
