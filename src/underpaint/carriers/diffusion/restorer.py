"""RIS-MoE's mixture of experts: a damaged latent in, a better one out. It knows nothing of any message."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from underpaint.carriers.diffusion.autoencoder import LATENT_CHANNELS
from underpaint.carriers.diffusion.unet import Outlet, convolution, normalised, zeroed
from underpaint.neural.weights import Network

DISTORTIONS = ("resize", "jpeg", "blur", "median", "noise")
_THRESHOLD = 0.475


def _gated(planes: Tensor) -> Tensor:
    first, second = planes.chunk(2, dim=1)
    return first * second


class _NafBlock(nn.Module):
    """Chen et al., "Simple Baselines for Image Restoration"."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.spread = nn.Sequential(
            convolution(width, 2 * width, 1), nn.Conv2d(2 * width, 2 * width, 3, padding=1, groups=2 * width)
        )
        self.attention, self.gather = convolution(width, width, 1), zeroed(convolution(width, width, 1))
        self.widen, self.narrow = convolution(width, 2 * width, 1), zeroed(convolution(width, width, 1))

    def forward(self, planes: Tensor) -> Tensor:
        hidden = _gated(self.spread(normalised(planes)))
        planes = planes + self.gather(hidden * (1 + self.attention(hidden.mean((2, 3), keepdim=True))))
        return planes + self.narrow(_gated(self.widen(normalised(planes))))


class _NafLevel(nn.Module):
    def __init__(self, widths: Sequence[int], depth: int) -> None:
        super().__init__()
        width, *coarser = widths
        self.before, self.after = (nn.Sequential(*(_NafBlock(width) for _ in range(depth))) for _ in range(2))
        self.inner = None
        if coarser:
            down, up = nn.Conv2d(width, coarser[0], 2, 2), convolution(coarser[0], 4 * width, 1)
            self.inner = nn.Sequential(down, _NafLevel(coarser, depth), up, nn.PixelShuffle(2))

    def forward(self, planes: Tensor) -> Tensor:
        planes = self.before(planes)
        return self.after(planes if self.inner is None else planes + self.inner(planes))


class Expert(nn.Module):
    def __init__(self, widths: Sequence[int], depth: int) -> None:
        super().__init__()
        self.enter, self.body = convolution(LATENT_CHANNELS, widths[0], 5), _NafLevel(widths, depth)
        self.leave = Outlet(widths[0], LATENT_CHANNELS)

    def forward(self, latents: Tensor) -> Tensor:
        return latents + self.leave(self.body(self.enter(latents)))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = convolution(width, width), zeroed(convolution(width, width))

    def forward(self, planes: Tensor) -> Tensor:
        return functional.relu(planes + self.second(functional.relu(self.first(normalised(planes)))))


def _router(widths: Sequence[int], depths: Sequence[int]) -> nn.Module:
    layers: list[nn.Module] = []
    for (inputs, width), depth in zip(pairwise([LATENT_CHANNELS, *widths]), depths, strict=True):
        layers += [
            nn.Conv2d(inputs, width, 3, 2 if layers else 1, 1),
            *(_Residual(width) for _ in range(depth)),
        ]
    return nn.Sequential(
        *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(widths[-1], len(DISTORTIONS))
    )


def fusion_weights(logits: Tensor) -> Tensor:
    """Each expert above the threshold counts by its probability. Failing any, the likeliest works alone."""
    chances = logits.float().sigmoid()
    chosen = (chances > _THRESHOLD) | (chances == chances.amax(1, keepdim=True))
    return functional.normalize(chances * chosen, p=1, eps=1e-30)


class Restorer(Network):
    name = "restorer"

    def __init__(
        self, widths: Sequence[int], depth: int, router_widths: Sequence[int], router_depths: Sequence[int]
    ) -> None:
        super().__init__()
        self.config = {"widths": widths, "depth": depth}
        self.config |= {"router_widths": router_widths, "router_depths": router_depths}
        self.router = _router(router_widths, router_depths)
        self.experts = nn.ModuleList(Expert(widths, depth) for _ in DISTORTIONS)

    def forward(self, latents: Tensor) -> Tensor:
        restored, weights = torch.zeros_like(latents), fusion_weights(self.router(latents))
        for expert, weight in zip(self.experts, weights.T, strict=True):
            if self.training or weight.any():
                restored = restored + weight[:, None, None, None] * expert(latents)
        return restored
