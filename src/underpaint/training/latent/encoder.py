"""The small encoder, on pictures from the real decoder that are damaged afresh at every step."""

from typing import ClassVar

import numpy as np
from torch import Tensor

from underpaint.carriers.diffusion.autoencoder import PIXELS_PER_LATENT
from underpaint.carriers.diffusion.encoder import Encoder
from underpaint.training.latent.base import LatentRecipe, cut, log_error, rms_error, window
from underpaint.training.latent.damage import jpeg, saved, variously_damaged
from underpaint.training.latent.pictures import LATENT_SIDE, Painter, marked
from underpaint.training.photos import PhotoSet

_CROP = 48  # latents


class EncoderRecipe(LatentRecipe):
    kind, rate, gpu_batch = Encoder, 1.5e-3, 24
    presets: ClassVar = {"small": {"widths": [64, 112], "depths": [2, 6]}}

    def gather(self, photos: PhotoSet, rng: np.random.Generator) -> None:
        painter = Painter(self.device)
        self.latents = marked(
            painter.cover_latents(photos, self.affordable(1000), self.settings.start_from, rng)
        )
        self.pictures = painter.decode(self.latents)
        self.fast_loss = self.fast(lambda pictures, latents: log_error(self.network(pictures), latents))

    def forward(self, rng: np.random.Generator, done: float) -> Tensor:
        chosen = self.batch + self.pick(self.batch, len(self.latents) - self.batch)  # the first are held out
        # Often at an edge, since the decoder paints differently there.
        top, left = np.clip(
            np.subtract(window(_CROP, LATENT_SIDE + 8, rng), 4), 0, LATENT_SIDE - _CROP
        ).tolist()
        pictures = variously_damaged(
            cut(self.pictures, (top, left), _CROP, PIXELS_PER_LATENT)[chosen], 4, rng
        )
        return self.fast_loss(pictures.contiguous(), cut(self.latents, (top, left), _CROP)[chosen])

    def validate(self, rng: np.random.Generator) -> dict[str, float]:
        pictures, latents = self.pictures[: self.batch].float(), self.latents[: self.batch]
        return {
            "clean_error": rms_error(self.network(pictures), latents),
            "jpeg_50_error": rms_error(self.network(saved(jpeg(pictures, 50))), latents),
        }


RECIPE = EncoderRecipe
