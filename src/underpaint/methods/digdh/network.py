"""StegoPNet (Duan et al.), the encoder and decoder with pyramid pooling that DIGDH uses."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from underpaint.carriers.analog.coder import Body
from underpaint.carriers.analog.config import NetworkConfig

PRESETS = {
    "small": NetworkConfig(patch=8, widths=(32, 32), pyramid=(1, 2, 4)),
    "paper": NetworkConfig(patch=1, widths=(32, 64, 128, 256), pyramid=(1, 2, 4, 8, 16)),
}


def _unit(layer: nn.Conv2d | nn.ConvTranspose2d) -> nn.Sequential:
    return nn.Sequential(layer, nn.BatchNorm2d(layer.out_channels), nn.ReLU())


def _enlarge(inputs: int, outputs: int) -> nn.ConvTranspose2d:
    return nn.ConvTranspose2d(inputs, outputs, 4, stride=2, padding=1)


class StegoPNet(Body):
    """The pyramid pools over fixed windows, which at 256 px are the paper's grids of 32 down to 2."""

    def __init__(self, inputs: int, outputs: int, config: NetworkConfig) -> None:
        super().__init__()
        *widths, deepest = config.widths
        self.windows = config.pyramid
        self.stride = 2 ** len(widths) * max(self.windows)
        self.reach = self.stride + 4 * 2 ** len(widths)
        self.down = nn.ModuleList(
            _unit(nn.Conv2d(*pair, 3, stride=2, padding=1)) for pair in pairwise((inputs, *widths))
        )
        self.middle = _unit(nn.Conv2d(widths[-1], deepest, 3, padding=1))
        self.pyramid = nn.ModuleList(nn.Conv2d(deepest, deepest // 4, 1) for _ in self.windows)
        arriving = [deepest + len(self.windows) * (deepest // 4), *widths[-2::-1]]
        joined = [width + skip for width, skip in zip(arriving, widths[::-1], strict=True)]
        self.up = nn.ModuleList(
            _unit(_enlarge(*pair)) for pair in zip(joined[:-1], arriving[1:], strict=True)
        )
        self.up.append(_enlarge(joined[-1], outputs))

    def forward(self, features: Tensor) -> Tensor:
        skips = [features]
        for layer in self.down:
            skips.append(layer(skips[-1]))
        features = self.middle(skips[-1])
        pooled = [self._pool(features, *level) for level in zip(self.windows, self.pyramid, strict=True)]
        features = torch.cat([features, *pooled], dim=1)
        for layer in self.up:
            features = layer(torch.cat([features, skips.pop()], dim=1))
            features = features[..., : skips[-1].shape[2], : skips[-1].shape[3]]
        return features

    @staticmethod
    def _pool(features: Tensor, window: int, layer: nn.Module) -> Tensor:
        pooled = layer(functional.avg_pool2d(features, window, ceil_mode=True)).relu()
        return functional.interpolate(pooled, scale_factor=window)[
            ..., : features.shape[2], : features.shape[3]
        ]
