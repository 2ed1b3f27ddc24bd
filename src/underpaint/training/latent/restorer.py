"""RIS-MoE's pre-training: the router on any mixture of damage, and each expert on its own kind.

Latents come from both the small encoder and the autoencoder's own, so that any latent method can use it.
"""

from typing import ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from underpaint.carriers.diffusion.encoder import Encoder
from underpaint.carriers.diffusion.restorer import DISTORTIONS, Restorer
from underpaint.training.latent.base import LatentRecipe, cut, log_error, rms_error, window
from underpaint.training.latent.damage import damaged, random_kinds
from underpaint.training.latent.pictures import LATENT_SIDE, Painter, marked
from underpaint.training.photos import PhotoSet

_CROP = 32
# Readings of each picture for one by the autoencoder's encoder. With as many of each, it learns to sharpen
# what the small encoder had right.
_SMALL_READINGS = 4


def labels_of(kinds: list[str], count: int, device: torch.device) -> Tensor:
    return torch.tensor([[float(kind in kinds) for kind in DISTORTIONS]] * count, device=device)


class RestorerRecipe(LatentRecipe):
    kind, rate, gpu_batch = Restorer, 3e-3, 48
    presets: ClassVar = {
        "small": {"widths": [40, 80], "depth": 1, "router_widths": [24, 32, 48], "router_depths": [1, 1, 1]},
        "paper": {
            "widths": [64, 128, 256, 512],
            "depth": 6,
            "router_widths": [64, 128, 256, 512],
            "router_depths": [3, 4, 6, 3],
        },
    }

    def gather(self, photos: PhotoSet, rng: np.random.Generator) -> None:
        painter, weights = Painter(self.device), self.settings.start_from
        latents = marked(painter.cover_latents(photos, self.affordable(600), weights, rng))
        rows = []
        for clean in latents.split(painter.batch):
            pictures = painter.decode(clean)
            for encode in [Encoder.load(weights, self.device)] * _SMALL_READINGS + [painter.encode]:
                kinds = random_kinds(rng)
                rows.append(
                    (clean, encode(damaged(pictures, kinds, rng)), labels_of(kinds, len(clean), self.device))
                )
        self.clean, self.received, self.labels = (torch.cat(column) for column in zip(*rows, strict=True))
        self.held_out = max(len(self.clean) // 50, 1)
        labels = self.labels[self.held_out :]
        # Any expert may be the fallback for a picture with no damage.
        self.lessons = [self.held_out + (labels.sum(1) == own).nonzero()[:, 0] for own in labels.T]
        self.fast_loss = self.fast(lambda expert, received, clean: log_error(expert(received), clean))

    def forward(self, rng: np.random.Generator, done: float) -> Tensor:
        corner = window(_CROP, LATENT_SIDE, rng)
        chosen = self.held_out + self.pick(self.batch, len(self.labels) - self.held_out)
        with torch.autocast("cuda", torch.bfloat16, enabled=self.on_gpu):
            loss = functional.binary_cross_entropy_with_logits(
                self.network.router(self.received[chosen]), self.labels[chosen]
            )
        for expert, lessons in zip(self.network.experts, self.lessons, strict=True):
            if len(lessons):
                chosen = lessons[self.pick(self.batch, len(lessons))]
                loss = loss + self.fast_loss(
                    expert, *(cut(x, corner, _CROP)[chosen] for x in (self.received, self.clean))
                )
        return loss

    def validate(self, rng: np.random.Generator) -> dict[str, float]:
        clean, received, labels = (x[: self.held_out] for x in (self.clean, self.received, self.labels))
        return {
            "error_before": rms_error(received, clean),
            "error_after": rms_error(self.network(received), clean),
            "routed": round(((self.network.router(received) > 0) == labels).float().mean().item(), 3),
        }


RECIPE = RestorerRecipe
