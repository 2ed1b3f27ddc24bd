"""The Cascaded Affine Coupling Module (Cai et al., Eqs. 1-6): a picture to a few numbers, and back."""

import itertools
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from underpaint.carriers.diffusion.unet import Outlet, convolution
from underpaint.neural.cosines import dct_matrix
from underpaint.neural.weights import Network

CELL = 8  # pixels on a side
KEPT = 16  # of a cell's numbers
_ALL = 3 * CELL**2
_COLOUR_SHARES = (1, 0.3, 0.14)  # of a photo's amplitude, along brightness and the two colour differences
_LOWEST_FREQUENCY = 0.03


@lru_cache(maxsize=16)
def _cosines(count: int, device: torch.device) -> Tensor:
    return dct_matrix(count).to(device)


@lru_cache(maxsize=2)
def _cell_basis(device: torch.device) -> tuple[Tensor, Tensor]:
    """A cell's cosines, strongest in photos first, each scaled as suits a noisy channel; and the inverse."""
    places = itertools.product(_COLOUR_SHARES, range(CELL), range(CELL))
    amplitudes = torch.tensor(
        [share / (np.hypot(row, column) + 0.35) ** 1.3 for share, row, column in places]
    )
    amplitudes, order = amplitudes.float().to(device).sort(descending=True, stable=True)
    along = _cosines(CELL, device)
    basis = torch.kron(_cosines(3, device).contiguous(), torch.kron(along.contiguous(), along.contiguous()))[
        order
    ]
    scale = 1 / (200 * amplitudes.sqrt()[:, None])
    return basis * scale, (basis / scale).T


class _Dense(nn.Module):
    def __init__(self, inputs: int, outputs: int, growth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(convolution(width, growth) for width in (inputs, growth, growth, growth))
        self.leave = Outlet(inputs + 4 * growth, outputs, 1)

    def forward(self, planes: Tensor) -> Tensor:
        features = [planes]
        for layer in self.layers:
            features.append(functional.leaky_relu(layer(features[-1]), 0.2))
        return self.leave(torch.cat(features, dim=1))


class _Coupling(nn.Module):
    def __init__(self, growth: int) -> None:
        super().__init__()
        self.update = _Dense(_ALL - KEPT, KEPT, growth)
        self.scale, self.shift = _Dense(KEPT, _ALL - KEPT, growth), _Dense(KEPT, _ALL - KEPT, growth)

    def _gain(self, kept: Tensor) -> Tensor:
        return (self.scale(kept).sigmoid() - 0.5).exp()

    def forward(self, kept: Tensor, rest: Tensor) -> tuple[Tensor, Tensor]:
        kept = kept + self.update(rest)
        return kept, rest * self._gain(kept) + self.shift(kept)

    def inverse(self, kept: Tensor, rest: Tensor) -> tuple[Tensor, Tensor]:
        rest = (rest - self.shift(kept)) / self._gain(kept)
        return kept - self.update(rest), rest


def _mixed(planes: Tensor, matrix: Tensor) -> Tensor:
    with torch.autocast(planes.device.type, enabled=False):
        return (planes.movedim(1, -1) @ matrix.T).movedim(-1, 1)


def _spectrum(planes: Tensor, *, inverse: bool = False) -> Tensor:
    down, across = (_cosines(count, planes.device) for count in planes.shape[2:])
    with torch.autocast(planes.device.type, enabled=False):
        return down.T @ planes @ across if inverse else down @ planes @ across.T


def _frequency_power(like: Tensor, exponent: Tensor) -> Tensor:
    down, across = (torch.arange(count, device=like.device) / count for count in like.shape[2:])
    return (torch.hypot(down[:, None], across) + _LOWEST_FREQUENCY) ** exponent[:, None, None]


class Cacm(Network):
    name = "cacm"

    def __init__(self, growths: list[int]) -> None:
        """One coupling block for each growth rate above 0."""
        super().__init__()
        self.config = {"growths": growths}
        self.blocks = nn.ModuleList(_Coupling(growth) for growth in growths if growth)
        self.loudness, self.emphasis, self.slope = (nn.Parameter(torch.zeros(KEPT)) for _ in range(3))

    def couple(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        cells = _mixed(functional.pixel_unshuffle(pictures - 118, CELL), _cell_basis(pictures.device)[0])
        kept, rest = cells.tensor_split([KEPT], dim=1)
        for block in self.blocks:
            kept, rest = block(kept, rest)
        return kept, rest

    def uncouple(self, kept: Tensor, rest: Tensor) -> Tensor:
        """The exact inverse of `couple`."""
        for block in reversed(self.blocks):
            kept, rest = block.inverse(kept, rest)  # type: ignore[operator]
        cells = _mixed(torch.cat([kept, rest], dim=1), _cell_basis(kept.device)[1])
        return functional.pixel_shuffle(cells, CELL) + 118

    def _gains(self, like: Tensor) -> Tensor:
        return self.loudness.exp()[:, None, None] * _frequency_power(like, self.emphasis)

    def encode(self, pictures: Tensor) -> Tensor:
        """The paper's `Down` drops the rest."""
        kept = self.couple(pictures)[0]
        return _spectrum(kept) * self._gains(kept)

    def denoise(self, received: Tensor, noise_variance: Tensor) -> Tensor:
        """A Wiener filter, on each channel's measured power and its learned fall with frequency."""
        noise, shape = noise_variance[:, None, None, None], _frequency_power(received, self.slope)
        power = torch.maximum(received.square().mean((2, 3), keepdim=True) - noise, noise / 20)
        signal = power * shape / shape.mean((1, 2), keepdim=True)
        return received * signal / (signal + noise + 1e-12)

    def without_grid(self, pictures: Tensor) -> Tensor:
        """The mean of its round trips on each other grid of cells (Coifman and Donoho's cycle spinning)."""
        height, width = pictures.shape[2:]
        padded, total = functional.pad(pictures, (CELL,) * 4, mode="replicate"), torch.zeros_like(pictures)
        for top in range(1, CELL):
            left = 3 * top % CELL
            again = self.decode(
                self.encode(padded[..., top : top + height + CELL, left : left + width + CELL])
            )
            total += again[..., CELL - top : -top, CELL - left : -left]
        return total / (CELL - 1)

    def decode(self, values: Tensor) -> Tensor:
        kept = _spectrum(values / self._gains(values), inverse=True).contiguous(
            memory_format=torch.channels_last
        )
        return self.uncouple(kept, torch.zeros_like(kept[:, :1]).expand(-1, _ALL - KEPT, -1, -1))
