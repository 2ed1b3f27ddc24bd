"""3x3 convolution with a quarter of the multiplications (Lavin and Gray's F(4x4, 3x3)).

torch's CPU kernels multiply it all out, and wide convolutions are nearly the whole cost of the autoencoder.
"""

import torch
from torch import Tensor
from torch.nn import functional

_OUT, _IN = 4, 6  # a tile's side
_TILES_AT_ONCE = 256
_INPUT = [
    [4, 0, -5, 0, 1, 0],
    [0, -4, -4, 1, 1, 0],
    [0, 4, -4, -1, 1, 0],
    [0, -2, -1, 2, 1, 0],
    [0, 2, -1, -2, 1, 0],
    [0, 4, 0, -5, 0, 1],
]
_KERNEL_24THS = [[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]
_OUTPUT = [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]]


def _on_both_axes(rows: list[list[int]]) -> Tensor:
    matrix = torch.tensor(rows, dtype=torch.float32)
    return torch.kron(matrix, matrix)


def convolve(planes: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """As `conv2d` with a padding of 1, for sides that are multiples of 4. The result is channels-last."""
    count, channels, height, width = planes.shape
    to_tiles, from_tiles = _on_both_axes(_INPUT), _on_both_axes(_OUTPUT)
    kernel = (_on_both_axes(_KERNEL_24THS) / 24**2) @ weight.permute(2, 3, 1, 0).reshape(9, -1)
    kernel = kernel.view(_IN**2, channels, -1)
    result = planes.new_empty(count, height, width, len(weight))
    rows = _OUT * max(_TILES_AT_ONCE * _OUT // width, 1)
    for source, target in zip(planes.permute(0, 2, 3, 1), result, strict=True):
        for top in range(0, height, rows):
            margins = 0, 0, 1, 1, int(top == 0), int(top + rows >= height)
            strip = functional.pad(source[max(top - 1, 0) : top + rows + 1], margins)
            tiles = strip.unfold(0, _IN, _OUT).unfold(1, _IN, _OUT).permute(3, 4, 0, 1, 2)
            products = (to_tiles @ tiles.reshape(_IN**2, -1)).view(_IN**2, -1, channels) @ kernel
            done = (from_tiles @ products.flatten(1)).view(_OUT, _OUT, -1, width // _OUT, len(weight))
            into = target[top : top + rows].view(-1, _OUT, width // _OUT, _OUT, len(weight))
            torch.add(done.permute(2, 0, 3, 1, 4), bias, out=into)
    return result.permute(0, 3, 1, 2)
