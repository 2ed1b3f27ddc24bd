"""The bundled denoiser, at the noise levels from which it starts."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np
import safetensors
import torch
from torch import Tensor
from torch.nn import functional

from underpaint.carriers.diffusion import vit
from underpaint.carriers.diffusion.denoiser import NOISIEST_ANGLE, Denoiser
from underpaint.neural.photos import opaque_photo, squares
from underpaint.training.latent.base import LatentRecipe, cut, window
from underpaint.training.latent.pictures import Painter
from underpaint.training.photos import PhotoSet

_SIDE, _CROP = 256, 24  # in pixels, and in latents
_CLEANEST_ANGLE = 0.06
_UNCONDITIONAL = 0.3  # as a share of pictures. A header is read that way.


def _encoded_beforehand(folders: Sequence[Path]) -> dict[Path, Tensor]:
    """From any `NAME_latents.safetensors` beside a folder `NAME`."""
    found: dict[Path, Tensor] = {}
    for folder in folders:
        if (path := folder.with_name(f"{folder.name}_latents.safetensors")).exists():
            with safetensors.safe_open(path, "pt") as file:
                names = json.loads(file.metadata()["files"])
                found |= dict(zip((folder / name for name in names), file.get_tensor("latents"), strict=True))
    return found


class DenoiserRecipe(LatentRecipe):
    kind, rate, gpu_batch, cpu_batch = Denoiser, 1e-3, 512, 12
    presets: ClassVar = {"small": {"widths": [64, 128, 192], "depths": [3, 4, 1]}}

    def gather(self, photos: PhotoSet, rng: np.random.Generator) -> None:
        painter, encoded = Painter(self.device), _encoded_beforehand(self.settings.photos)

        def studied(paths: Sequence[Path]) -> list[Tensor]:
            rows = []
            for path in filter(opaque_photo, paths):
                picture = squares([path], _SIDE).to(self.device).float()
                latents = encoded[path][None].to(picture) if path in encoded else painter.encode(picture)
                rows.append((latents, vit.embed(picture)))
            return [torch.cat(column) for column in zip(*rows, strict=True)]

        count = self.affordable(50_000 if encoded else 4000)
        self.latents, self.embeddings = studied(
            [photos.training[i] for i in rng.permutation(len(photos.training))[:count]]
        )
        self.held_out = studied(list(photos.held_out)[:count])
        self.fast_loss = self.fast(self._loss)

    def _loss(self, latents: Tensor, embeddings: Tensor) -> Tensor:
        count = len(latents)
        shares = (torch.arange(count, device=self.device) + torch.rand(count, device=self.device)) / count
        angle, noise = (
            _CLEANEST_ANGLE + (NOISIEST_ANGLE - _CLEANEST_ANGLE) * shares,
            torch.randn_like(latents),
        )
        cos, sin = angle.cos()[:, None, None, None], angle.sin()[:, None, None, None]
        given = embeddings * (torch.rand(count, 1, device=self.device) > _UNCONDITIONAL)
        return functional.mse_loss(
            self.network(cos * latents + sin * noise, angle, given), cos * noise - sin * latents
        )

    def forward(self, rng: np.random.Generator, done: float) -> Tensor:
        chosen, corner = self.pick(self.batch, len(self.latents)), window(_CROP, self.latents.shape[-1], rng)
        return self.fast_loss(cut(self.latents, corner, _CROP)[chosen], self.embeddings[chosen])

    def validate(self, rng: np.random.Generator) -> dict[str, float]:
        return {"loss": round(self._loss(*self.held_out).item(), 4)}


RECIPE = DenoiserRecipe
