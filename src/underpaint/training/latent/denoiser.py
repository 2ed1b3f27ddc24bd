"""The bundled denoiser. Well-textured photos of the first folder become its priors."""

import math
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from underpaint.diffusion import vit
from underpaint.diffusion.denoiser import LATENTS_PER_CELL, Denoiser, Prior, describe
from underpaint.neural.photos import squares
from underpaint.training.latent.base import LatentRecipe, cut, window
from underpaint.training.latent.pictures import SIDE, Painter
from underpaint.training.photos import PhotoSet

_TEXTURED = 512
_CROP_CELLS = 12
# The shares of pictures trained with no prior, an embedding alone, a coarse layout, and the finest.
_UNCONDITIONAL, _NO_LAYOUT, _COARSE_LAYOUT = 0.1, 0.25, 0.7


def _texture(latents: Tensor) -> Tensor:
    """High where even the smoothest parts have detail. A picture with smooth parts holds less."""
    detail = (latents - functional.avg_pool2d(latents, 3, 1, 1, count_include_pad=False)).square()
    return (functional.avg_pool2d(detail.mean(1), 4) + 1e-4).log().mean((1, 2))


def _another_view(pictures: Tensor, rng: np.random.Generator) -> Tensor:
    side = int(rng.uniform(0.8, 1) * SIDE)
    return functional.interpolate(cut(pictures, window(side, SIDE, rng), side).flip(3), SIDE, mode="bicubic")


class DenoiserRecipe(LatentRecipe):
    kind, rate, gpu_batch = Denoiser, 2.5e-3, 160
    presets: ClassVar = {"small": {"widths": [64, 128, 192], "depths": [3, 4, 5]}}

    def gather(self, photos: PhotoSet, rng: np.random.Generator) -> None:
        painter, paths = Painter(self.device), photos.training[: self.affordable(2000) // 2]

        def studied(pictures: Tensor, views: int) -> list[Tensor]:
            parts = []
            for view in range(views):
                for batch in pictures.split(8 * painter.batch):
                    batch = batch.to(self.device).float()
                    batch = _another_view(batch, rng).clamp(0, 255) if view else batch
                    with torch.autocast("cuda", torch.float16, enabled=self.on_gpu):
                        parts.append([painter.encode(batch), *(part.half() for part in describe(batch))])
            return [torch.cat(column) for column in zip(*parts, strict=True)]

        self.data = studied(squares(paths, SIDE), views=2)
        self.held_out = studied(squares(list(photos.held_out)[: len(paths)], SIDE), views=1)
        self.references = sum(path.is_relative_to(self.settings.photos[0]) for path in paths)
        self.fast_loss = self.fast(self._loss)

    def _loss(
        self, latents: Tensor, embeddings: Tensor, cells: Tensor, colours: Tensor, draw: Tensor
    ) -> Tensor:
        embedding, fine = self.network.summarise(embeddings.float(), cells.float(), colours.float())
        coarse = functional.interpolate(functional.avg_pool2d(fine, 2), latents.shape[2:], mode="bilinear")
        fine, kind = (
            functional.interpolate(fine, latents.shape[2:], mode="bilinear"),
            draw[:, None, None, None],
        )
        layout = torch.where(kind < _COARSE_LAYOUT, coarse, fine) * (kind > _NO_LAYOUT)
        prior = Prior(embedding * (draw[:, None] > _UNCONDITIONAL), layout)
        angle, noise = math.pi / 2 * torch.rand_like(draw) ** 1.25, torch.randn_like(latents)
        cos, sin = angle.cos()[:, None, None, None], angle.sin()[:, None, None, None]
        return functional.mse_loss(
            self.network(cos * latents + sin * noise, angle, prior), cos * noise - sin * latents
        )

    def forward(self, rng: np.random.Generator, done: float) -> Tensor:
        chosen, corner = self.pick(self.batch, len(self.data[0])), window(_CROP_CELLS, vit.GRID, rng)
        latents, embeddings, *grids = self.data
        latents = cut(latents, corner, _CROP_CELLS, LATENTS_PER_CELL)[chosen]
        grids = [cut(grid, corner, _CROP_CELLS)[chosen] for grid in grids]
        return self.fast_loss(latents, embeddings[chosen], *grids, torch.rand(self.batch, device=self.device))

    def validate(self, rng: np.random.Generator) -> dict[str, float]:
        latents, embeddings, cells, colours = self.held_out
        draw = torch.linspace(0, 1, len(latents), device=self.device)
        losses = [
            self._loss(latents, embeddings, cells, colours, draw[torch.randperm(len(draw))])
            for _ in range(self.batch // 8 + 1)
        ]
        return {"loss": round(torch.stack(losses).mean().item(), 4)}

    @torch.no_grad()
    def export(self, card: dict[str, Any]) -> dict[str, bytes]:
        latents, *described = self.data
        ranked = _texture(latents[: max(self.references, 1)]).argsort(descending=True)[:_TEXTURED]
        chosen = ranked[len(ranked) // 2 :: 2]  # the very busiest are nothing but texture
        priors = self.network.summarise(*(part[chosen].float() for part in described))
        complete = Denoiser(**self.network.config | {"priors": len(chosen)})
        complete.load_state_dict(
            self.network.state_dict() | dict(zip(("embeddings", "layouts"), priors, strict=True))
        )
        return complete.to_file(card)


RECIPE = DenoiserRecipe
