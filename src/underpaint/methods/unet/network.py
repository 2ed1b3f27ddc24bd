"""The residual U-Net of Şener and Güney, "Enhancing Steganography in 256x256 Colored Images with U-Net"."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from underpaint.carriers.analog.coder import Body
from underpaint.carriers.analog.config import NetworkConfig

PRESETS = {
    "small": NetworkConfig(patch=8, widths=(64, 80)),
    "paper": NetworkConfig(patch=1, widths=(64, 128, 256, 512, 1024)),
}


class ResidualBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(inputs, outputs, 3, padding=1),
            nn.ReLU(),
            nn.BatchNorm2d(outputs),
            nn.Conv2d(outputs, outputs, 3, padding=1),
            nn.ReLU(),
            nn.BatchNorm2d(outputs),
        )
        self.shortcut = nn.Identity() if inputs == outputs else nn.Conv2d(inputs, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        return self.shortcut(features) + self.layers(features)


class ResidualUNet(Body):
    def __init__(self, inputs: int, outputs: int, config: NetworkConfig) -> None:
        super().__init__()
        widths = config.widths
        self.stride = 2 ** (len(widths) - 1)
        self.reach = 8 * self.stride
        self.down = nn.ModuleList(ResidualBlock(*pair) for pair in pairwise((inputs, *widths)))
        self.enlarge = nn.ModuleList(
            nn.ConvTranspose2d(wide, narrow, 3, stride=2, padding=1, output_padding=1)
            for wide, narrow in pairwise(widths[::-1])
        )
        self.up = nn.ModuleList(ResidualBlock(2 * width, width) for width in widths[-2::-1])
        self.out = nn.Conv2d(widths[0], outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for block in self.down:
            features = block(functional.max_pool2d(features, 2, ceil_mode=True) if skips else features)
            skips.append(features)
        for enlarge, block, skip in zip(self.enlarge, self.up, skips[-2::-1], strict=True):
            enlarged = enlarge(features)[..., : skip.shape[2], : skip.shape[3]]
            features = block(torch.cat([enlarged, skip], dim=1))
        return self.out(features)
