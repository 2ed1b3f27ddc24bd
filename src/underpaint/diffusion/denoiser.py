"""The bundled denoiser, and the priors that steer it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from underpaint.diffusion import vit
from underpaint.diffusion.autoencoder import LATENT_CHANNELS
from underpaint.diffusion.unet import LatentUNet, convolution
from underpaint.neural.weights import Network

EMBEDDING = 64
LAYOUT = 12  # three colours, and what the denoiser has learned to keep of the ViT's features
LATENTS_PER_CELL = 4
_CONDITION = 128
_FREQUENCIES = 16


class Prior(NamedTuple):
    """What is kept of reference photos. Zeros in either part mean that it is not given."""

    embedding: Tensor  # N x EMBEDDING
    layout: Tensor  # N x LAYOUT x rows x columns


class Denoiser(Network):
    """Predicts v for `cos(angle) * latents + sin(angle) * noise`."""

    name = "denoiser"
    embeddings: Tensor
    layouts: Tensor

    def __init__(self, widths: Sequence[int], depths: Sequence[int], priors: int = 0) -> None:
        super().__init__()
        self.config = {"widths": widths, "depths": depths, "priors": priors}
        self.read_embedding = nn.Linear(vit.FEATURES, EMBEDDING)
        self.read_cells = convolution(vit.FEATURES, LAYOUT - 3, 1)
        self.condition = nn.Sequential(
            nn.Linear(2 * _FREQUENCIES + EMBEDDING, 2 * _CONDITION),
            nn.SiLU(),
            nn.Linear(2 * _CONDITION, _CONDITION),
            nn.SiLU(),
        )
        self.body = LatentUNet(LATENT_CHANNELS + LAYOUT, LATENT_CHANNELS, _CONDITION, widths, depths)
        self.register_buffer("embeddings", torch.zeros(priors, EMBEDDING))
        self.register_buffer("layouts", torch.zeros(priors, LAYOUT, vit.GRID, vit.GRID))

    def summarise(self, embeddings: Tensor, cells: Tensor, colours: Tensor) -> Prior:
        """From what `describe` gives."""
        learned = torch.tanh(self.read_cells(cells) / 4) * 2
        return Prior(torch.tanh(self.read_embedding(embeddings) / 4) * 2, torch.cat([colours, learned], 1))

    def forward(self, noisy: Tensor, angle: Tensor, prior: Prior) -> Tensor:
        phases = angle[:, None] * torch.logspace(-0.3, 1.7, _FREQUENCIES, device=angle.device)
        condition = self.condition(torch.cat([phases.sin(), phases.cos(), prior.embedding], dim=1))
        layout = functional.interpolate(prior.layout, noisy.shape[2:], mode="bilinear")
        return self.body(torch.cat([noisy, layout], dim=1), condition)


def describe(pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The ViT's embedding of each picture and of its cells, and each cell's colour, which the ViT slights."""
    return *vit.embed(pictures), functional.adaptive_avg_pool2d(pictures, vit.GRID) / 64 - 2
