"""What the loop asks of anything it trains."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from underpaint.training.losses import mse

Loss = Callable[[Tensor, Tensor], Tensor]


class Recipe(nn.Module, ABC):
    crop: int
    batch_size: int

    @abstractmethod
    def forward(self, photos: Tensor, rng: np.random.Generator) -> Tensor:
        """The loss on a batch of crops."""

    @abstractmethod
    def validate(self, photos: Tensor, rng: np.random.Generator) -> dict[str, float]: ...

    @abstractmethod
    def parameter_groups(self) -> list[dict[str, Any]]:
        """For AdamW. Each group's `lr` is the peak of its one-cycle schedule."""

    @abstractmethod
    def export(self, card: dict[str, Any]) -> bytes:
        """The weights file, with `card` in its metadata."""


class HidingRecipe(Recipe):
    """Each photo of a batch is the cover of its neighbour."""

    @abstractmethod
    def round_trip(self, covers: Tensor, secrets: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        """The 8-bit containers, and the secrets revealed from them."""

    def validate(self, photos: Tensor, rng: np.random.Generator) -> dict[str, float]:
        errors = []
        for cover, secret in zip(photos.split(1), photos.roll(1, 0).split(1), strict=True):
            container, revealed = self.round_trip(cover, secret, rng)
            errors.append(torch.cat([mse(container, cover), mse(revealed.round().clamp(0, 255), secret)]))
        cover_psnr, secret_psnr = (-10 * torch.stack(errors).clamp_min(1e-10).log10()).mean(0).tolist()
        return {"cover_psnr": round(cover_psnr, 2), "secret_psnr": round(secret_psnr, 2)}
