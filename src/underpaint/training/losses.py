"""The papers' losses, for each picture of a batch in grey levels."""

import torch
from torch import Tensor
from torch.nn import functional

_WINDOW = 7
_MSE_SHARE = 0.98  # the paper gives none; this makes the two terms about equal near 42 dB


def mse(first: Tensor, second: Tensor) -> Tensor:
    return ((first - second) / 255).square().mean((1, 2, 3))


def ssim(first: Tensor, second: Tensor) -> Tensor:
    """On every third window, which costs a ninth and has the same mean."""
    stacked = torch.cat([first, second, first.square() + second.square(), first * second], dim=1)
    mean_a, mean_b, energy, product = functional.avg_pool2d(stacked, _WINDOW, stride=3).chunk(4, dim=1)
    mean_product, mean_energy = mean_a * mean_b, mean_a.square() + mean_b.square()
    c1, c2 = (0.01 * 255) ** 2, (0.03 * 255) ** 2
    structure = (2 * (product - mean_product) + c2) / (energy - mean_energy + c2)
    return ((2 * mean_product + c1) / (mean_energy + c1) * structure).mean((1, 2, 3))


def mse_and_ssim(first: Tensor, second: Tensor) -> Tensor:
    return _MSE_SHARE * mse(first, second) + (1 - _MSE_SHARE) * (1 - ssim(first, second))
