"""Detectors that look at fixed features. Each takes the rows that its `describe` gives."""

from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from underpaint.lab import features
from underpaint.lab.detection import DESCRIBERS, inverted
from underpaint.lab.ensemble import fit_ensemble
from underpaint.lab.pairs import Pairs
from underpaint.neural.weights import serialise
from underpaint.pictures import read_picture
from underpaint.progress import tracked
from underpaint.support.arrays import Floats
from underpaint.training.detectors.networks import Detector
from underpaint.training.detectors.recipe import DetectorRecipe
from underpaint.training.settings import Settings


class FeatureDetector(Detector):
    width: ClassVar[int]

    @staticmethod
    @abstractmethod
    def describe(image: Image.Image) -> Floats: ...

    @classmethod
    def rows(cls, pictures: Sequence[Path]) -> Tensor:
        rows = [cls.describe(read_picture(path)) for path in tracked(pictures, "describing")]
        return torch.from_numpy(np.array(rows, np.float32))

    def to_file(self, card: dict[str, Any]) -> dict[str, bytes]:
        """At full precision, since a discriminant's large terms nearly cancel."""
        return {self.name: serialise(self.state_dict(), card | {"network": self.name, "config": {}})}


class Ensemble(FeatureDetector):
    def __init__(self) -> None:
        super().__init__()
        self.discriminant = nn.Linear(self.width, 1).requires_grad_(False)
        self.log_gain = nn.Parameter(torch.zeros(()))

    def forward(self, rows: Tensor) -> Tensor:
        return self.log_gain.exp() * self.discriminant(rows)[:, 0]


class Spam(Ensemble):
    """SPAM beside a small colour rich model."""

    name = "spam"
    width = 2130

    @staticmethod
    def describe(image: Image.Image) -> Floats:
        return np.concatenate([features.spam(image), features.rich(image)])


class NsDser(Ensemble):
    name = "ns-dser"
    width = 10

    @staticmethod
    def describe(image: Image.Image) -> Floats:
        return DESCRIBERS["ns-dser"](image)


class DiMlp(FeatureDetector):
    name = "di-mlp"
    width = 4 * features.NOISE_PROFILE

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.BatchNorm1d(self.width, affine=False),
            *(nn.Linear(self.width, 128), nn.ReLU(), nn.Dropout(0.3)),
            *(nn.Linear(128, 32), nn.ReLU()),
            nn.Linear(32, 1),
        )

    @staticmethod
    def describe(image: Image.Image) -> Floats:
        return features.noise_profile(inverted(image))

    def forward(self, rows: Tensor) -> Tensor:
        return self.layers(rows)[:, 0]


class MlpRecipe(DetectorRecipe):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, DiMlp)

    def inputs(self, pictures: Sequence[Path]) -> Tensor:
        return DiMlp.rows(pictures)


class EnsembleRecipe(DetectorRecipe):
    """The ensemble has a closed form. The steps only scale its scores to log-odds, on out-of-bag pairs."""

    learning_rate = 0.1

    enough_steps = 100

    def __init__(self, settings: Settings, kind: type[Ensemble]) -> None:
        super().__init__(settings, kind)
        self.kind = kind

    def inputs(self, pictures: Sequence[Path]) -> Tensor:
        return self.kind.rows(pictures)

    def learn_from(self, pairs: Pairs, device: torch.device) -> None:
        super().learn_from(pairs, device)
        self.margins = []
        for network, sets in self.contests():
            clean, marked = self.seen[sets].double().numpy()
            fitted = fit_ensemble(clean, marked, np.random.default_rng(self.settings.seed))
            state = {"weight": torch.from_numpy(fitted.weights)[None], "bias": torch.tensor([fitted.bias])}
            network.get_submodule("discriminant").load_state_dict(state)
            self.margins.append(torch.from_numpy(fitted.margins).float().to(device))

    def forward(self, rng: np.random.Generator, done: float) -> Tensor:
        gains = [network.get_parameter("log_gain").exp() for network, _ in self.contests()]
        losses = [functional.softplus(-gain * x).mean() for gain, x in zip(gains, self.margins, strict=True)]
        return torch.stack(losses).sum()
