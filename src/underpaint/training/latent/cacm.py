"""CACM, with the noise of the picture's round trip in the loop."""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.optim import Optimizer

from underpaint.methods.prompt_free.cacm import Cacm
from underpaint.neural.photos import squares
from underpaint.training.latent.base import LatentRecipe, adamw, cut, groups_of, window
from underpaint.training.losses import mse
from underpaint.training.photos import PhotoSet

_SIDE, _CROP = 256, 192
_WORST_SNR, _BEST_SNR = 0, 14  # dB
_RECOVERY_WEIGHT, _TRAJECTORY_WEIGHT = 2, 1  # Eq. 15


class CacmRecipe(LatentRecipe):
    kind, rate, gpu_batch, sized_by = Cacm, 1.5e-3, 32, "growths"
    presets: ClassVar = {"small": {"growths": [40] * 4}}

    def gather(self, photos: PhotoSet, rng: np.random.Generator) -> None:
        self.photos = squares(photos.training[:20_000], _SIDE).to(self.device)
        self.held_out = photos.validation().to(self.device)

    def _round_trip(self, secrets: Tensor, snr: Tensor) -> tuple[Tensor, Tensor]:
        """The recovered secrets, and the error in the starting latent (Eq. 17)."""
        sent = self.network.encode(secrets)
        power = sent.square().mean((1, 2, 3)) + 1e-4
        variance = power * 10 ** (-snr / 10)
        received = sent + variance.sqrt()[:, None, None, None] * torch.randn_like(sent)
        # This loss trains the filter alone. The couplings would lower it by sending less of the secret.
        filtered = self.network.denoise(received.detach(), variance.detach())
        trajectory = ((filtered - sent.detach()).square().mean((1, 2, 3)) / power.detach()).mean()
        return self.network.decode(self.network.denoise(received, variance)), trajectory

    def forward(self, rng: np.random.Generator, done: float) -> Tensor:
        secrets = cut(self.photos, window(_CROP, _SIDE, rng), _CROP)[self.pick(self.batch, len(self.photos))]
        secrets = (secrets.mT if rng.random() < 0.3 else secrets).flip(
            [axis for axis in (2, 3) if rng.random() < 0.5]
        )
        # Photos of one subject would teach one palette.
        secrets, draws = secrets.float(), torch.rand(3, self.batch, 1, 1, 1, device=self.device)
        secrets = torch.where(draws[0] < 0.25, secrets.roll(int(rng.integers(3)), 1).flip(1), secrets)
        secrets = secrets.lerp(secrets.mean(1, keepdim=True), draws[1] ** 2)
        with torch.autocast("cuda", torch.bfloat16, enabled=self.on_gpu):
            recovered, trajectory = self._round_trip(
                secrets, _WORST_SNR + (_BEST_SNR - _WORST_SNR) * draws[2].flatten()
            )
        return _RECOVERY_WEIGHT * (recovered - secrets).abs().mean() / 255 + _TRAJECTORY_WEIGHT * trajectory

    def validate(self, rng: np.random.Generator) -> dict[str, float]:
        figures = {}
        for snr in 3, 10:
            recovered, _ = self._round_trip(self.held_out, self.held_out.new_full((len(self.held_out),), snr))
            figures[f"psnr_at_{snr}_db"] = round(
                -10 * mse(recovered.clamp(0, 255), self.held_out).log10().mean().item(), 2
            )
        return figures

    def optimiser(self) -> Optimizer:
        spectral = {"params": list(self.network.parameters(recurse=False)), "lr": 0.02, "weight_decay": 0}
        return adamw([*groups_of(self.network.blocks, self.rate, decay=0.1), spectral])


RECIPE = CacmRecipe
