"""Detectors that look at pixels. Each takes N x 3 x H x W grey levels and gives N log-odds of a secret."""

from itertools import pairwise
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from underpaint.neural.weights import Network

_COLOURS = 3
_SQUARE_3 = [[-1, 2, -1], [2, -4, 2], [-1, 2, -1]]
_SQUARE_5 = [
    [-1, 2, -2, 2, -1],
    [2, -6, 8, -6, 2],
    [-2, 8, -12, 8, -2],
    [2, -6, 8, -6, 2],
    [-1, 2, -2, 2, -1],
]
_FILTER_SCALE = 100  # stored this much larger, so that the optimiser's first steps do not wreck them
_CONTRASTIVE_WEIGHT, _MARGIN = 0.1, 1.0


class Detector(Network):
    presets: ClassVar[dict[str, tuple[int, ...]]]

    def loss(self, inputs: Tensor, marked: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(self(inputs), marked)


class PixelDetector(Detector):
    def __init__(self, widths: list[int]) -> None:
        super().__init__()
        self.config = {"widths": widths}


def srm_filters() -> Tensor:
    """The 30 residuals of Fridrich and Kodovský's spatial rich model, each with a centre of -1."""
    ways = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
    filters = []
    for taps, count in ({0: -1, 1: 1}, 8), ({-1: 1, 0: -2, 1: 1}, 4), ({-1: 1, 0: -3, 1: 3, 2: -1}, 8):
        for down, across in ways[:count]:
            filters.append(torch.zeros(5, 5))
            for distance, weight in taps.items():
                filters[-1][2 + distance * down, 2 + distance * across] = weight
    for square in functional.pad(torch.tensor(_SQUARE_3), (1, 1, 1, 1)), torch.tensor(_SQUARE_5):
        edge = square * (torch.arange(5) <= 2)[:, None]
        filters += [*(edge.rot90(turns) for turns in range(4)), square]
    stacked = torch.stack([kernel.float() for kernel in filters])
    return stacked / -stacked[:, 2:3, 2:3]


def _normed(inputs: int, outputs: int, side: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False), nn.BatchNorm2d(outputs)
    )


class _Residual(nn.Module):
    def __init__(self, body: nn.Module, shortcut: nn.Module | None = None) -> None:
        super().__init__()
        self.body, self.shortcut = body, shortcut or nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x) + self.shortcut(x)


def _twice(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(_normed(inputs, outputs, 3, stride), nn.ReLU(), _normed(outputs, outputs))


def _halving_shortcut(inputs: int, outputs: int) -> nn.Sequential:
    """A 1x1 convolution of stride 2, in two layers: as one, with few channels, it crashes torch on a CPU."""
    return nn.Sequential(nn.AvgPool2d(1, 2), _normed(inputs, outputs, 1))


def _colour_mixes(count: int) -> Tensor:
    """To start a first layer from. Half are blind to brightness, where a scene drowns a faint change.

    From the papers' random start, a network sees nothing for far longer than a CPU can train it.
    """
    mixes = torch.randn(count, _COLOURS, 1)
    mixes[::2] -= mixes[::2].mean(1, keepdim=True)
    return mixes


def _start_as_shortcuts(network: nn.Module) -> None:
    for name, gain in network.named_parameters():
        if name.endswith("body.2.1.weight"):
            nn.init.zeros_(gain)


class XuNet(PixelDetector):
    """Xu, Wu and Shi, "Structural Design of Convolutional Neural Networks for Steganalysis"."""

    name = "xunet"
    presets: ClassVar = {"small": (8, 16, 32, 64, 128), "paper": (8, 16, 32, 64, 128)}

    def __init__(self, widths: list[int]) -> None:
        super().__init__(widths)
        self.first = nn.Conv2d(_COLOURS, widths[0], 5, padding=2, bias=False)
        groups: list[nn.Module] = [nn.BatchNorm2d(widths[0]), nn.Tanh()]
        for index, (inputs, outputs) in enumerate(pairwise(widths)):
            side, activation = (1, nn.ReLU()) if index else (5, nn.Tanh())
            groups += [nn.AvgPool2d(5, 2, 2), _normed(inputs, outputs, side), activation]
        self.groups, self.head = nn.Sequential(*groups), nn.Linear(widths[-1], 1)

    def forward(self, pictures: Tensor) -> Tensor:
        high_pass = pictures.new_tensor(_SQUARE_5).expand(_COLOURS, 1, 5, 5) / 12
        residuals = functional.conv2d(pictures, high_pass, groups=_COLOURS)
        return self.head(self.groups(self.first(residuals).abs()).mean((2, 3)))[:, 0]


class SrNet(PixelDetector):
    """Boroumand, Chen and Fridrich, "Deep Residual Network for Steganalysis of Digital Images"."""

    name = "srnet"
    presets: ClassVar = {"small": (16, 8, 16, 32, 48, 64), "paper": (64, 16, 64, 128, 256, 512)}

    def __init__(self, widths: list[int]) -> None:
        super().__init__(widths)
        wide, narrow, *deep, last = widths
        self.layers = nn.Sequential(
            *(_normed(_COLOURS, wide), nn.ReLU(), _normed(wide, narrow), nn.ReLU()),
            *(_Residual(_twice(narrow, narrow)) for _ in range(5)),
            *(
                _Residual(
                    _twice(inputs, outputs).append(nn.AvgPool2d(3, 2, 1)), _halving_shortcut(inputs, outputs)
                )
                for inputs, outputs in pairwise([narrow, narrow, *deep])
            ),
            _twice(deep[-1], last),
        )
        self.head = nn.Linear(last, 1)
        self.get_parameter("layers.0.0.weight").data.copy_(
            _colour_mixes(wide)[..., None] * torch.tensor(_SQUARE_3)
        )
        _start_as_shortcuts(self)

    def forward(self, pictures: Tensor) -> Tensor:
        return self.head(self.layers(pictures - 128).mean((2, 3)))[:, 0]


class SiaStegNet(PixelDetector):
    """You, Zhang and Zhao, "A Siamese CNN for Image Steganalysis"."""

    name = "siastegnet"
    presets: ClassVar = {"small": (12, 24, 48), "paper": (30, 64, 128)}

    def __init__(self, widths: list[int]) -> None:
        super().__init__(widths)
        self.filters = nn.Parameter(_FILTER_SCALE * srm_filters()[:, None])
        blocks = [_Residual(_twice(widths[0], widths[0])) for _ in range(2)]
        for inputs, outputs in pairwise(widths):
            shrink = _Residual(_twice(inputs, outputs, 2), _halving_shortcut(inputs, outputs))
            blocks += [shrink, _Residual(_twice(outputs, outputs))]
        self.blocks = nn.Sequential(
            _normed(
                _COLOURS * len(self.filters), widths[0], 1
            ),  # the paper is for grey; this merges the colours
            *(layer for block in blocks for layer in (nn.ReLU(), block)),
            nn.ReLU(),
        )
        self.head = nn.Sequential(nn.Dropout(0.5), nn.Linear(4 * widths[-1] + 1, 1))
        count = len(self.filters)
        sharpest_first = torch.eye(count)[-1 - torch.arange(widths[0]) % count, None]
        merge = self.get_parameter("blocks.0.0.weight").data
        merge.copy_((_colour_mixes(widths[0]) * sharpest_first).view_as(merge))
        _start_as_shortcuts(self)

    def _judge(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        half = pictures.shape[3] // 2
        halves = torch.cat([pictures[..., :half], pictures[..., -half:]]) - 128
        residuals = functional.conv2d(
            halves, self.filters.repeat(_COLOURS, 1, 1, 1) / _FILTER_SCALE, groups=_COLOURS
        )
        both = self.blocks(residuals).mean((2, 3)).unflatten(0, (2, -1))
        distance = functional.pairwise_distance(both[0], both[1])
        fused = [both.amax(0), both.mean(0), both.amin(0), both.var(0), distance[:, None]]
        return self.head(torch.cat(fused, dim=1))[:, 0], distance

    def forward(self, pictures: Tensor) -> Tensor:
        return self._judge(pictures)[0]

    def loss(self, inputs: Tensor, marked: Tensor) -> Tensor:
        """A clean picture's halves are drawn together, and a marked one's apart."""
        odds, distance = self._judge(inputs)
        contrastive = torch.where(marked > 0, (_MARGIN - distance).relu(), distance).square().mean() / 2
        return functional.binary_cross_entropy_with_logits(odds, marked) + _CONTRASTIVE_WEIGHT * contrastive
