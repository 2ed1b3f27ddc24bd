"""The bundled denoiser."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from underpaint.carriers.diffusion import vit
from underpaint.carriers.diffusion.autoencoder import LATENT_CHANNELS
from underpaint.carriers.diffusion.unet import LatentUNet
from underpaint.neural.weights import Network

NOISIEST_ANGLE = 0.55  # that it is trained for
_EMBEDDING = 64
_CONDITION = 128
_FREQUENCIES = 16


class Denoiser(Network):
    """Predicts v for `cos(angle) * latents + sin(angle) * noise`."""

    name = "denoiser"

    def __init__(self, widths: Sequence[int], depths: Sequence[int]) -> None:
        super().__init__()
        self.config = {"widths": widths, "depths": depths}
        self.read_embedding = nn.Linear(vit.FEATURES, _EMBEDDING)
        self.condition = nn.Sequential(
            nn.Linear(2 * _FREQUENCIES + _EMBEDDING, 2 * _CONDITION),
            nn.SiLU(),
            nn.Linear(2 * _CONDITION, _CONDITION),
            nn.SiLU(),
        )
        self.body = LatentUNet(LATENT_CHANNELS, LATENT_CHANNELS, _CONDITION, widths, depths)

    def forward(self, noisy: Tensor, angle: Tensor, embedding: Tensor) -> Tensor:
        """`embedding` is the ViT's, of a reference photo. Zeros mean that there is none."""
        phases = angle[:, None] * torch.logspace(-0.3, 1.7, _FREQUENCIES, device=angle.device)
        prior = 2 * torch.tanh(self.read_embedding(embedding) / 4) * embedding.any(1, keepdim=True)
        return self.body(noisy, self.condition(torch.cat([phases.sin(), phases.cos(), prior], dim=1)))
