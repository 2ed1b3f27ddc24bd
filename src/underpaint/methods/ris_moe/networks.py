"""RIS-MoE's orthogonal transform and mapping model (Eqs. 8-12)."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from underpaint.carriers.diffusion.autoencoder import LATENT_CHANNELS
from underpaint.carriers.diffusion.unet import LatentUNet, convolution, zeroed
from underpaint.neural.weights import Network
from underpaint.payload.keys import Key

BLOCK = 8  # latents on a side, over which one bit is spread
GENTLEST_PSNR, STRONGEST_PSNR = 33.0, 25.0  # to the plain picture, at strengths 0 and 1
_BLOCK_VALUES = LATENT_CHANNELS * BLOCK**2
_CONDITION = 16
_GENTLEST_OFFSET = 0.06
_QUIETEST, _MOST_BOOST = 1.45, 2


@cache
def _gram_schmidt(device: torch.device) -> Tensor:
    gaussian = Key(bytes(32)).derive("ris-moe transform").gaussian(_BLOCK_VALUES**2)
    basis, triangle = np.linalg.qr(gaussian.reshape(_BLOCK_VALUES, -1))
    return torch.from_numpy(basis * np.sign(triangle.diagonal())).float().to(device)


class OrthogonalTransform(nn.Module):
    """A fixed basis times a learned rotation. Cayley's map keeps it orthogonal, however it is rounded."""

    def __init__(self) -> None:
        super().__init__()
        self.turn = nn.Parameter(torch.zeros(_BLOCK_VALUES, _BLOCK_VALUES))

    def matrix(self) -> Tensor:
        skew, identity = self.turn - self.turn.T, torch.eye(_BLOCK_VALUES, device=self.turn.device)
        return _gram_schmidt(self.turn.device) @ torch.linalg.solve_ex(identity + skew, identity - skew)[0]

    def forward(self, planes: Tensor, *, inverse: bool = False) -> Tensor:
        with torch.autocast(planes.device.type, enabled=False):
            matrix, blocks = self.matrix(), functional.pixel_unshuffle(planes, BLOCK).movedim(1, -1)
            return functional.pixel_shuffle(
                (blocks @ (matrix if inverse else matrix.T)).movedim(-1, 1), BLOCK
            )


def _offset(strength: Tensor) -> Tensor:
    return (_GENTLEST_OFFSET * 10 ** (strength * (GENTLEST_PSNR - STRONGEST_PSNR) / 20))[:, None, None, None]


class _Mapping(nn.Module):
    """A U-Net that scales and shifts a filtered copy of the signal, so that it works from the first step."""

    def __init__(self, inputs: int, extra: int, widths: Sequence[int], depths: Sequence[int]) -> None:
        super().__init__()
        self.condition = nn.Sequential(nn.Linear(1, _CONDITION), nn.SiLU())
        self.filter = zeroed(convolution(LATENT_CHANNELS, LATENT_CHANNELS, 5))
        self.body = LatentUNet(inputs, 2 * LATENT_CHANNELS + extra, _CONDITION, widths, depths)

    def forward(self, signal: Tensor, context: Tensor, strength: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self.body(torch.cat([signal, context], dim=1), self.condition(4 * strength[:, None] - 2))
        gain, shift, extra = outputs.tensor_split([LATENT_CHANNELS, 2 * LATENT_CHANNELS], dim=1)
        return 4 * torch.sigmoid(gain - 1.1) * (signal + self.filter(signal)) + shift, extra


class RisMoe(Network):
    """Signs are +1 or -1, one for each latent value. `strength` runs from 0 to 1."""

    name = "ris-moe"

    def __init__(self, hide_widths: Sequence[int], reveal_widths: Sequence[int], depth: int) -> None:
        super().__init__()
        self.config = {"hide_widths": hide_widths, "reveal_widths": reveal_widths, "depth": depth}
        self.transform = OrthogonalTransform()
        self.hiding = _Mapping(2 * LATENT_CHANNELS, 0, hide_widths, [2] * len(hide_widths))
        self.revealing = _Mapping(3 * LATENT_CHANNELS, 1, reveal_widths, [depth] * len(reveal_widths))

    def boost(self, cover: Tensor, signs: Tensor, strength: Tensor) -> float:
        """Hide is too timid with some photos. This lifts its change to a floor, for any random `signs`."""
        return (
            (_QUIETEST / self.hiding(self.transform(signs), cover, strength)[0].std())
            .clamp(1, _MOST_BOOST)
            .item()
        )

    def hide(self, cover: Tensor, signs: Tensor, strength: Tensor, boost: float = 1) -> Tensor:
        return cover + boost * _offset(strength) * self.hiding(self.transform(signs), cover, strength)[0]

    def reveal(self, received: Tensor, cover: Tensor, strength: Tensor, boost: float = 1) -> Tensor:
        """log(P(+1) / P(-1)) for each sign."""
        difference = (received - cover) / (boost * _offset(strength))
        spread, sureness = self.revealing(
            difference, torch.cat([cover, cover.lerp(received, 1 / boost)], dim=1), strength
        )
        sureness = functional.softplus(2 + 4 * functional.avg_pool2d(sureness, BLOCK))
        return self.transform(spread, inverse=True) * functional.interpolate(sureness, scale_factor=BLOCK)
