"""The backbone that ships. Its denoiser is too small to compose a picture, so it repaints a photo."""

import math
from dataclasses import replace
from pathlib import Path

import torch
from PIL import Image, ImageOps
from torch import Tensor

from underpaint.carriers.diffusion import vit
from underpaint.carriers.diffusion.angles import CARRYING, Angles
from underpaint.carriers.diffusion.backbone import Backbone, Condition, latent_shape
from underpaint.carriers.diffusion.denoiser import Denoiser
from underpaint.carriers.diffusion.references import Reference, References
from underpaint.carriers.diffusion.sampler import Level, PartWay, Predictor, from_v_prediction
from underpaint.errors import BadInputError, Remedy

_ANGLE_PER_STEP = 0.05
_REPAINTED = 0.7  # as a cosine


class BundledBackbone(Backbone):
    def __init__(self, weights: Path | None, device: torch.device, angles: Angles = CARRYING) -> None:
        super().__init__(weights, device)
        self.denoiser, self.references = Denoiser.load(weights, device), References.load(weights, device)
        self.fingerprint = self.denoiser.fingerprint + self.references.fingerprint
        between = torch.linspace(*angles, round((angles.first - angles.last) / _ANGLE_PER_STEP) + 1)
        self.levels = [Level(each, math.cos(each), math.sin(each)) for each in between.tolist()]

    def trajectory(self, condition: Condition, size: tuple[int, int]) -> PartWay:
        if isinstance(condition, str):
            raise BadInputError(
                "the bundled model reads no prompt",
                remedies=[Remedy("name one that does", supply="backbone")],
            )
        if condition is None:
            return PartWay(
                self._predictor(torch.zeros(1, vit.FEATURES, device=self.device)), self.levels, None
            )
        if isinstance(condition, Image.Image):
            photo = ImageOps.fit(condition, size, Image.Resampling.LANCZOS)
            reference = Reference(self.encode(photo), vit.embed(self.planes(photo)))
        else:
            reference = self.references.view(condition, *latent_shape(size)[2:])
        return PartWay(self._predictor(reference.embedding), self.levels, reference.latents)

    def repainting(self, photo: Image.Image, size: tuple[int, int]) -> PartWay:
        latents = self.encode(ImageOps.fit(photo, size, Image.Resampling.LANCZOS))
        return replace(self.trajectory(None, size), reference=latents)

    def lookalikes(self, latents: Tensor) -> list[int]:
        likeness, choice = self.references.nearest(latents)
        return [choice] if likeness > _REPAINTED else []

    def _predictor(self, embedding: Tensor) -> Predictor:
        def predict(state: Tensor, level: Level) -> Tensor:
            angle = state.new_full((len(state),), level.time)
            return from_v_prediction(
                state, level, self.denoiser(state, angle, embedding.expand(len(state), -1))
            )

        return predict
