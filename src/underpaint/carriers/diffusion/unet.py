"""A residual U-Net over latents, with spatial attention at its coarsest level."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional

_HEAD_WIDTH = 32
_DAMPING = 0.125
Layer = TypeVar("Layer", bound=nn.Module)


def convolution(inputs: int, outputs: int, side: int = 3) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, side, padding=side // 2)


def zeroed(layer: Layer) -> Layer:
    """So that a residual branch starts as nothing."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Outlet(nn.Conv2d):
    """A last layer that starts as zero. It is damped, or each step of training would jolt the output."""

    def __init__(self, inputs: int, outputs: int, side: int = 3) -> None:
        super().__init__(inputs, outputs, side, padding=side // 2)
        zeroed(self)

    def forward(self, planes: Tensor) -> Tensor:
        return super().forward(planes).float() * _DAMPING


def normalised(planes: Tensor) -> Tensor:
    """At each place alone, so that a network works the same at any size."""
    return planes * (planes.square().mean(1, keepdim=True) + 1e-4).rsqrt().to(planes.dtype)


class _Block(nn.Module):
    def __init__(self, width: int, condition: int, attends: bool) -> None:
        super().__init__()
        self.first, self.second = convolution(width, width), zeroed(convolution(width, width))
        self.modulation = zeroed(nn.Linear(condition, 2 * width))
        self.attention = _Attention(width) if attends else nn.Identity()

    def forward(self, planes: Tensor, condition: Tensor) -> Tensor:
        scale, shift = self.modulation(condition)[..., None, None].chunk(2, dim=1)
        hidden = self.first(functional.silu(normalised(planes))) * (1 + scale) + shift
        return self.attention(planes + self.second(functional.silu(hidden)))


class _Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.heads = max(width // _HEAD_WIDTH, 1)
        self.split, self.join = nn.Linear(width, 3 * width), zeroed(nn.Linear(width, width))

    def forward(self, planes: Tensor) -> Tensor:
        tokens = self.split(normalised(planes).flatten(2).mT).unflatten(2, (3, self.heads, -1))
        query, key, value = tokens.permute(2, 0, 3, 1, 4)
        # Bounded logits, which a fast optimiser would otherwise blow up.
        query, key = (functional.rms_norm(x, x.shape[-1:], eps=1e-4).to(value.dtype) for x in (query, key))
        mixed = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        return planes + self.join(mixed).mT.view_as(planes)


class LatentUNet(nn.Module):
    """`depths` counts the blocks of each level. The way down gets the smaller half. It starts as zero."""

    def __init__(
        self, inputs: int, outputs: int, condition: int, widths: Sequence[int], depths: Sequence[int]
    ) -> None:
        super().__init__()
        self.enter, self.leave = convolution(inputs, widths[0]), Outlet(widths[0], outputs)
        self.before, self.after = nn.ModuleList(), nn.ModuleList()
        for level, (width, depth) in enumerate(zip(widths, depths, strict=True), 1):
            blocks = [_Block(width, condition, level == len(widths) and i % 2 == 0) for i in range(depth)]
            self.before.append(nn.ModuleList(blocks[: depth // 2]))
            self.after.append(nn.ModuleList(blocks[depth // 2 :]))
        self.down = nn.ModuleList(nn.Conv2d(fine, coarse, 2, 2) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(convolution(coarse, 4 * fine, 1) for fine, coarse in pairwise(widths))

    def forward(self, planes: Tensor, condition: Tensor) -> Tensor:
        planes = self.enter(planes.contiguous(memory_format=torch.channels_last))
        return self.leave(self._level(0, planes, condition))

    def _level(self, level: int, planes: Tensor, condition: Tensor) -> Tensor:
        for block in self.before[level].children():
            planes = block(planes, condition)
        if level < len(self.down):
            coarse = self._level(level + 1, self.down[level](planes), condition)
            planes = planes + functional.pixel_shuffle(self.up[level](coarse), 2)
        for block in self.after[level].children():
            planes = block(planes, condition)
        return planes
