"""A small encoder trained to undo the autoencoder's decoder, also after the picture was damaged.

The autoencoder's own encoder answers another question: which latent would paint this picture, damage and all.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from underpaint.carriers.diffusion.autoencoder import LATENT_CHANNELS
from underpaint.carriers.diffusion.unet import Outlet, convolution, normalised, zeroed
from underpaint.neural.weights import Network


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = convolution(width, width), zeroed(convolution(width, width))
        # The decoder normalises over the whole picture, and damage is the same all over it.
        self.whole = zeroed(nn.Linear(width, width))

    def forward(self, planes: Tensor) -> Tensor:
        hidden = functional.silu(self.first(normalised(planes)))
        gain = 2 * torch.sigmoid(self.whole(hidden.mean((2, 3))))
        return planes + self.second(hidden * gain[..., None, None])


class Encoder(Network):
    name = "encoder"

    def __init__(self, widths: Sequence[int], depths: Sequence[int]) -> None:
        super().__init__()
        self.config = {"widths": widths, "depths": depths}
        fine, coarse = widths
        self.fine = nn.Sequential(
            nn.PixelUnshuffle(4), convolution(48, fine), *(_Block(fine) for _ in range(depths[0]))
        )
        self.coarse = nn.Sequential(
            nn.Conv2d(fine, coarse, 2, 2), *(_Block(coarse) for _ in range(depths[1]))
        )
        self.leave = Outlet(coarse, LATENT_CHANNELS)

    def forward(self, pictures: Tensor) -> Tensor:
        centred = (pictures / 32 - 4).contiguous(memory_format=torch.channels_last)
        return self.leave(self.coarse(self.fine(centred)))
