"""Latents like those that get sent, and the pictures that the real autoencoder paints from them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from underpaint.carriers.diffusion.autoencoder import LATENT_CHANNELS, PIXELS_PER_LATENT, load_autoencoder
from underpaint.carriers.diffusion.bundled import BundledBackbone
from underpaint.neural.photos import squares
from underpaint.training.latent.damage import saved
from underpaint.training.photos import PhotoSet

SIDE = 512
LATENT_SIDE = SIDE // PIXELS_PER_LATENT
_SAMPLED_AT_ONCE = 16  # from one reference


class Painter:
    """The real autoencoder over many pictures, compiled on a GPU for batches of one size."""

    def __init__(self, device: torch.device) -> None:
        self.device, autoencoder = device, load_autoencoder(device)
        self._encode: Callable[[Tensor], Tensor] = autoencoder.encode
        self._decode: Callable[[Tensor], Tensor] = autoencoder.decode
        self.batch = 1
        if device.type == "cuda":
            self._encode, self._decode = (
                torch.compile(f, dynamic=False) for f in (self._encode, self._decode)
            )
            self.batch = 4

    def _each(self, function: Callable[[Tensor], Tensor], items: Tensor) -> Tensor:
        filled = torch.arange(len(items) + -len(items) % self.batch, device=items.device) % len(items)
        batches = (items[chosen].to(self.device).float().contiguous() for chosen in filled.split(self.batch))
        with torch.no_grad(), torch.autocast(self.device.type, enabled=False):
            return torch.cat([function(batch) for batch in batches])[: len(items)]

    def encode(self, pictures: Tensor) -> Tensor:
        return self._each(self._encode, pictures)

    def decode(self, latents: Tensor) -> Tensor:
        """As bytes."""
        return self._each(lambda batch: saved(self._decode(batch)).byte(), latents)

    def cover_latents(
        self, photos: PhotoSet, count: int, weights: Path | None, rng: np.random.Generator
    ) -> Tensor:
        """Half are the denoiser's, and half are four photos side by side, since it has few subjects."""
        tiles = squares(
            [photos.training[i] for i in rng.permutation(len(photos.training))[:count]], SIDE // 2
        )
        fours = tiles[rng.integers(len(tiles), size=(2, 2, max(count // 2, 1)))]
        latents = [self.encode(torch.cat([torch.cat(list(row), dim=3) for row in fours], dim=2))]
        backbone, wanted = BundledBackbone(weights, self.device), count - len(latents[0])
        for start in range(0, wanted, _SAMPLED_AT_ONCE):
            shape = min(_SAMPLED_AT_ONCE, wanted - start), LATENT_CHANNELS, LATENT_SIDE, LATENT_SIDE
            with torch.autocast("cuda", torch.float16, enabled=self.device.type == "cuda"):
                latents.append(
                    backbone.generate(torch.randn(shape, device=self.device), int(rng.integers(1 << 32)))
                )
        return torch.cat(latents)[rng.permutation(count)]


def marked(latents: Tensor) -> Tensor:
    """With noise of any strength that a latent method might add, uneven over the picture and its channels."""
    count, device = len(latents), latents.device
    strength = 0.3 * torch.rand(count, 1, 1, 1, device=device) ** 1.5
    uneven = torch.randn(count, 1, 8, 8, device=device) + torch.randn(
        count, LATENT_CHANNELS, 1, 1, device=device
    )
    uneven = functional.interpolate(uneven, latents.shape[2:], mode="bilinear")
    return latents + strength * (0.25 * uneven).exp() * torch.randn_like(latents)
