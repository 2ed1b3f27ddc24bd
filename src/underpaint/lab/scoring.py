"""The metrics that need a model, over a method's saved pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from underpaint.errors import BadInputError, needs_neural_extra
from underpaint.lab import niqe
from underpaint.lab.results import mean
from underpaint.metrics import frechet_distance
from underpaint.pictures import read_picture
from underpaint.progress import tracked
from underpaint.support.arrays import Floats

METRICS = ("lpips", "niqe", "fid", "fd-dinov2")
INCEPTION = "timm/inception_v3.tv_in1k"


@dataclass(frozen=True)
class Scorer:
    title: str
    note: str
    score: Callable[[Sequence[Path], Sequence[Path] | None], float | None]  # pictures, and their covers


def _each(paths: Sequence[Path], label: str) -> "map[Image.Image]":
    return map(read_picture, tracked(paths, label))


def _lpips(weights: str | None, photos: Sequence[Path]) -> Scorer:
    if weights is None:
        raise BadInputError("lpips needs --lpips-weights; docs/lab.md says how to make the file")
    with needs_neural_extra("lpips"):
        from underpaint.lab.pretrained import Lpips
    distance = Lpips(weights)
    distance(*[read_picture(photos[0])] * 2)

    def score(pictures: Sequence[Path], covers: Sequence[Path] | None) -> float | None:
        return mean(map(distance, _each(pictures, "LPIPS"), map(read_picture, covers or ())))

    return Scorer("LPIPS", f"LPIPS is on {distance.network}, from {Path(weights).name}.", score)


def _niqe(photos: Sequence[Path]) -> Scorer:
    def large_enough(paths: Sequence[Path]) -> list[Path]:
        return [path for path in paths if min(read_picture(path).size) >= niqe.LEAST_SIDE]

    if not (pristine := large_enough(photos)):
        raise BadInputError(f"niqe needs photos and a --size of at least {niqe.LEAST_SIDE} pixels")
    model = niqe.Niqe.fit(_each(pristine, "NIQE"), f"this run's {len(pristine)} clean photos")

    def score(pictures: Sequence[Path], covers: Sequence[Path] | None) -> float | None:
        return mean(map(model, _each(large_enough(pictures), "NIQE")))

    note = (
        f"NIQE's model was fitted on {model.fitted_on}, which score {score(pristine, None):.2f} themselves."
    )
    return Scorer("NIQE", f"{note} It does not compare with NIQE under another model.", score)


def _frechet(
    title: str, note: str, describe: Callable[[Image.Image], Floats], photos: Sequence[Path]
) -> Scorer:
    describe(read_picture(photos[0]))

    @cache
    def features(paths: tuple[Path, ...]) -> Floats:
        return np.array([describe(image) for image in _each(paths, title)])

    def score(pictures: Sequence[Path], covers: Sequence[Path] | None) -> float | None:
        if len(pictures) < 2:
            return None
        return frechet_distance(features(tuple(pictures)), features(tuple(covers or photos)))

    return Scorer(
        title, f"{note} It is against the clean photos, and compares only at an equal count.", score
    )


def _inception(weights: str | None, photos: Sequence[Path]) -> Scorer:
    with needs_neural_extra("fid"):
        from underpaint.lab.pretrained import Inception
    network = Inception(weights or INCEPTION)
    if network.is_standard:
        return _frechet(
            "FID", f"FID is on the standard weights, from {Path(network.source).name}.", network, photos
        )
    note = f"FD (Inception) is on {Path(network.source).name}, not on the weights that define FID."
    return _frechet("FD (Inception)", note, network, photos)


def _dinov2(photos: Sequence[Path]) -> Scorer:
    with needs_neural_extra("fd-dinov2"):
        from underpaint.lab.pretrained import dinov2_features
    return _frechet(
        "FD (DINOv2)", "FD (DINOv2) is a Fréchet distance on DINOv2-small.", dinov2_features, photos
    )


@dataclass(frozen=True)
class Metrics:
    names: tuple[str, ...] = ()
    lpips_weights: str | None = None
    inception_weights: str | None = None

    def __post_init__(self) -> None:
        if unknown := [name for name in self.names if name not in METRICS]:
            raise BadInputError(f"unknown metric {unknown[0]!r}; choose from {', '.join(METRICS)}")

    def scorers(self, photos: Sequence[Path]) -> list[Scorer]:
        """Tries each model once, so that a missing or wrong one is reported before the long work."""
        makers: dict[str, Callable[[], Scorer]] = {
            "lpips": lambda: _lpips(self.lpips_weights, photos),
            "niqe": lambda: _niqe(photos),
            "fid": lambda: _inception(self.inception_weights, photos),
            "fd-dinov2": lambda: _dinov2(photos),
        }
        implied = {"lpips": self.lpips_weights, "fid": self.inception_weights}
        return [make() for name, make in makers.items() if name in self.names or implied.get(name)]
