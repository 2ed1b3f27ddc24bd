"""The backbone that ships: the small denoiser, steered by the priors of reference photos."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch
from PIL import Image, ImageOps
from torch import Tensor

from underpaint.diffusion.backbone import Backbone, Condition
from underpaint.diffusion.denoiser import Denoiser, Prior, describe
from underpaint.diffusion.sampler import Level, Predictor, from_v_prediction
from underpaint.errors import BadInputError

_STEPS = 16
_LAST_ANGLE = 0.1  # the noise left here is faint, and keeps smooth areas readable
_REFERENCE_SIZE = 512, 512


class BundledBackbone(Backbone):
    def __init__(self, weights: Path | None, device: torch.device) -> None:
        super().__init__(weights, device)
        self.denoiser = Denoiser.load(weights, device)
        self.fingerprint = self.denoiser.fingerprint
        angles = [
            _LAST_ANGLE + (math.pi / 2 - _LAST_ANGLE) * (i / _STEPS) ** 1.3 for i in range(_STEPS, -1, -1)
        ]
        self.levels = [Level(angle, math.cos(angle), math.sin(angle)) for angle in angles]

    def predictor(self, condition: Condition) -> Predictor:
        if isinstance(condition, str):
            raise BadInputError("the bundled model reads no prompt; name one that does with --backbone")
        if isinstance(condition, Image.Image):
            square = self.planes(ImageOps.fit(condition, _REFERENCE_SIZE))
            return self.predictor_for(self.denoiser.summarise(*describe(square)))
        prior = self.priors([condition or 0])
        return self.predictor_for(Prior(*map(torch.zeros_like, prior)) if condition is None else prior)

    def priors(self, choices: Sequence[int]) -> Prior:
        chosen = [choice % len(self.denoiser.layouts) for choice in choices]
        return Prior(self.denoiser.embeddings[chosen], self.denoiser.layouts[chosen])

    def predictor_for(self, prior: Prior) -> Predictor:
        def predict(state: Tensor, level: Level) -> Tensor:
            each = Prior(*(part.expand(len(state), *part.shape[1:]) for part in prior))
            angle = state.new_full((len(state),), level.time)
            return from_v_prediction(state, level, self.denoiser(state, angle, each))

        return predict
