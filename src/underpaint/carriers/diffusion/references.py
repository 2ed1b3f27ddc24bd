"""The shipped reference photos, as latents at three sizes. Bundled pictures start from one of them."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from underpaint.carriers.diffusion import vit
from underpaint.carriers.diffusion.autoencoder import LATENT_CHANNELS
from underpaint.neural.weights import Network

SIDES = 36, 72, 128  # in latents, which cannot be resized as pixels can
_SHIFT = 4  # views move at most this far each way, so that the subject stays in the picture


class Reference(NamedTuple):
    latents: Tensor
    embedding: Tensor  # the ViT's


class References(Network):
    name = "references"

    def __init__(self, counts: Sequence[int]) -> None:
        """How many there are with each of `SIDES`."""
        super().__init__()
        self.config = {"counts": counts}
        for side, count in zip(SIDES, counts, strict=True):
            self.register_buffer(f"latents_{side}", torch.zeros(count, LATENT_CHANNELS, side, side))
            self.register_buffer(f"embeddings_{side}", torch.zeros(count, vit.FEATURES))

    def view(self, choice: int, rows: int, columns: int) -> Reference:
        """`choice` picks the photo, and then how far down and across it is cut."""
        latents, embeddings = self._regions(rows, columns)
        choice, number = divmod(choice, len(latents))
        choice, top = divmod(choice, latents.shape[2] - rows + 1)
        left = choice % (latents.shape[3] - columns + 1)
        return Reference(
            latents[number, None, :, top : top + rows, left : left + columns], embeddings[number, None]
        )

    def nearest(self, latents: Tensor) -> tuple[float, int]:
        """The cosine between these latents and the view most like them, and that view's choice."""
        regions = self._regions(*latents.shape[2:]).latents
        with torch.autocast(latents.device.type, enabled=False):
            energies = functional.conv2d(regions.square(), torch.ones_like(latents))
            cosines = functional.conv2d(regions, latents) / (energies.sqrt() * latents.norm())
        likeness, choice = cosines[:, 0].permute(2, 1, 0).flatten().max(0)
        return likeness.item(), int(choice)

    def _regions(self, rows: int, columns: int) -> Reference:
        """The part of every photo that views of this size come from."""
        side = min(side for side in SIDES if side >= max(rows, columns))
        top, left = (max((side - length) // 2 - _SHIFT, 0) for length in (rows, columns))
        if 2 * rows >= side:  # keeps the heads; a thinner strip of the top is too blurred to carry much
            top = 0
        latents = self.get_buffer(f"latents_{side}")[..., top : top + rows + 2 * _SHIFT, left : side - left]
        return Reference(latents, self.get_buffer(f"embeddings_{side}"))
