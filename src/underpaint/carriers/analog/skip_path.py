"""The closed-form path around the networks: a block transform and a learned compander.

Rounding adds the same noise everywhere, so the least error for a given power comes from sending each
coefficient divided by the square root of its local strength. The compander does that without side
information: the receiver reads the strength off the neighbouring coefficients.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from underpaint.neural.cosines import dct_matrix

_SOLVER_STEPS = 4  # leaves an error below -60 dB
_DAMPING = 0.72


def _mix(matrix: Tensor, planes: Tensor) -> Tensor:
    return (planes.movedim(1, -1) @ matrix.T).movedim(-1, 1)


class SkipPath(nn.Module):
    """Pictures are N x 3 x H x W in grey levels; signals have `channels` planes, one position a patch."""

    basis: Tensor

    def __init__(self, patch: int) -> None:
        super().__init__()
        self.patch, self.channels = patch, 3 * patch**2
        spatial = dct_matrix(patch, np.float32)
        basis = torch.kron(dct_matrix(3, np.float32), torch.kron(spatial, spatial))
        self.register_buffer("basis", basis, persistent=False)
        index = torch.arange(self.channels)
        places = torch.stack([index // patch**2 * 1.7, index // patch % patch, index % patch], dim=1)
        closeness = -torch.cdist(places, places).square() / 4
        closeness[:, :: patch**2] = -20  # a patch's mean colour says nothing about its texture
        self.log_pool = nn.Parameter((closeness.softmax(dim=1) + 2e-4).log())
        self.log_floor = nn.Parameter(torch.full((self.channels, 1, 1), -0.5))
        with torch.no_grad():
            self.log_floor[:: patch**2] = 3
            self.log_pool[:: patch**2] -= 2

    def analyse(self, pictures: Tensor) -> Tensor:
        return _mix(self.basis, functional.pixel_unshuffle(pictures - 128, self.patch))

    def synthesise(self, coefficients: Tensor) -> Tensor:
        return functional.pixel_shuffle(_mix(self.basis.T, coefficients), self.patch) + 128

    def scale(self, signal: Tensor) -> Tensor:
        """What each value of a signal is multiplied by to become a coefficient again."""
        return self.log_floor.exp() + _mix(self.log_pool.exp(), signal.abs())

    def solve_scale(self, coefficients: Tensor) -> Tensor:
        """The fixed point `s = scale(coefficients / s)`. Undamped, the iteration would swing for ever."""
        floor, pool, size = self.log_floor.exp(), self.log_pool.exp(), coefficients.abs()
        scale = (floor.square() + _mix(pool, size)).sqrt()
        for _ in range(_SOLVER_STEPS):
            scale = scale.lerp(floor + _mix(pool, size / scale), _DAMPING)
        return scale
