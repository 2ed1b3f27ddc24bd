"""Fits the restorer to the pictures that `ris-moe` paints, with Hide and Reveal frozen."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from underpaint.carriers.diffusion.encoder import Encoder
from underpaint.carriers.diffusion.restorer import Restorer
from underpaint.methods.ris_moe.networks import RisMoe
from underpaint.training.latent.base import LatentRecipe, log_error, rms_error
from underpaint.training.latent.damage import damaged, random_kinds
from underpaint.training.latent.pictures import Painter
from underpaint.training.latent.restorer import labels_of
from underpaint.training.photos import PhotoSet
from underpaint.training.recipe import Recipe
from underpaint.training.settings import Settings


class RestorerTuningRecipe(LatentRecipe):
    kind, rate, gpu_batch = Restorer, 5e-4, 24

    def __init__(self, settings: Settings) -> None:
        Recipe.__init__(self)
        self.settings = settings
        self.network = self.trainable(Restorer)

    def gather(self, photos: PhotoSet, rng: np.random.Generator) -> None:
        painter, weights = Painter(self.device), self.settings.start_from
        networks = RisMoe.load(weights, self.device)
        self.reveal, self.encode = networks.reveal, Encoder.load(weights, self.device).forward
        covers = painter.cover_latents(photos, self.affordable(40_000), weights, rng)
        signs, strength = torch.randn_like(covers).sign(), torch.rand(len(covers), device=self.device)
        parts = zip(covers.split(16), signs.split(16), strength.split(16), strict=True)
        stego = torch.cat([networks.hide(*part) for part in parts])
        self.sent, self.held_out = (
            (covers, signs, strength, stego, painter.decode(stego)),
            len(covers) // 20 + 1,
        )

    def forward(self, rng: np.random.Generator, done: float) -> Tensor:
        chosen, kinds = (
            self.held_out + self.pick(self.batch, len(self.sent[0]) - self.held_out),
            random_kinds(rng),
        )
        covers, signs, strength, stego, pictures = (part[chosen] for part in self.sent)
        received = self.encode(damaged(pictures, kinds, rng))
        restored = self.network(received)
        recovery = functional.softplus(-self.reveal(restored, covers, strength) * signs).mean()
        routing = functional.binary_cross_entropy_with_logits(
            self.network.router(received), labels_of(kinds, self.batch, self.device)
        )
        return recovery + 0.1 * (log_error(restored, stego) + routing)

    def validate(self, rng: np.random.Generator) -> dict[str, float]:
        stego, pictures = (part[: self.held_out] for part in self.sent[3:])
        received = self.encode(damaged(pictures, ["jpeg"], rng))
        return {
            "error_before": rms_error(received, stego),
            "error_after": rms_error(self.network(received), stego),
        }


RECIPE = RestorerTuningRecipe
