"""How well a detector tells pictures from their covers, and whether that can be believed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.stats import rankdata

from underpaint.lab import features
from underpaint.lab.ensemble import fit_ensemble
from underpaint.lab.inspection import inspect
from underpaint.lab.jpeg_features import jpeg_features
from underpaint.lab.pairs import Pairs
from underpaint.lab.workers import Starmap
from underpaint.pictures import MAX_FILE_BYTES, read_picture
from underpaint.pictures.coefficients import Coefficients
from underpaint.progress import tracked
from underpaint.support.arrays import Floats
from underpaint.support.files import read_file

LEAST_TO_LEARN = 40  # pairs
CONTROL_LIMIT = 0.25  # the whole interval of a control's error must be below this
_FOLDS = 5
_RESAMPLES = 1000
_Z = 1.96
_ROC_POINTS = 200


@dataclass(frozen=True)
class Detection:
    pairs: int
    error: float  # the mean of false alarms and misses at the detector's own threshold; 0.5 is a coin
    error_interval: tuple[float, float]  # 95%
    auc: float
    auc_interval: tuple[float, float]
    roc: list[tuple[float, float]]  # false alarms and hits

    @property
    def passes_as_control(self) -> bool:
        return self.error_interval[1] < CONTROL_LIMIT


def _auc(covers: Floats, stegos: Floats) -> Floats:
    count = covers.shape[-1]
    ranks = rankdata(np.concatenate([covers, stegos], axis=-1), axis=-1)
    return (ranks[..., count:].mean(axis=-1) - (count + 1) / 2) / count


def _interval(value: float, resampled: Floats, count: int) -> tuple[float, float]:
    """Resampling gives no width when every pair agrees, so Wilson's bound for that case is the least."""
    low, high = np.quantile(resampled, [0.025, 0.975])
    least = _Z**2 / (2 * count + _Z**2)
    return max(float(min(low, value - least)), 0), min(float(max(high, value + least)), 1)


def judge(covers: Floats, stegos: Floats) -> Detection:
    """From held-out scores, where above zero accuses. The intervals resample source photos."""
    count = len(covers)
    errors = np.mean([covers > 0, stegos <= 0], axis=0)
    drawn = np.random.default_rng(0).integers(count, size=(_RESAMPLES, count))
    thresholds = np.unique([covers, stegos])[::-1]
    thresholds = thresholds[np.unique(np.linspace(0, len(thresholds) - 1, _ROC_POINTS).astype(int))]
    roc = [(float(np.mean(covers >= level)), float(np.mean(stegos >= level))) for level in thresholds]
    error, auc = float(errors.mean()), float(_auc(covers, stegos))
    error_interval = _interval(error, errors[drawn].mean(axis=1), count)
    auc_interval = _interval(auc, _auc(covers[drawn], stegos[drawn]), count)
    return Detection(count, error, error_interval, auc, auc_interval, [(0, 0), *roc])


def cross_validate(covers: Floats, stegos: Floats, seed: int = 0) -> Detection:
    """Each pair is scored by an ensemble that saw neither of its pictures."""
    rng, scores = np.random.default_rng(seed), np.empty((2, len(covers)))
    folds = rng.permutation(len(covers)) % _FOLDS
    for held_out in folds == np.arange(_FOLDS)[:, None]:
        detector = fit_ensemble(covers[~held_out], stegos[~held_out], rng)
        scores[:, held_out] = detector(covers[held_out]), detector(stegos[held_out])
    return judge(*scores)


def _inspection_margin(picture: bytes) -> Floats:
    found = inspect(picture)
    margin = found.score - found.threshold
    return np.array(1.0 if found.suspect and margin <= 0 else margin)


def _coefficient_features(picture: bytes) -> Floats:
    file = Coefficients(picture)
    return jpeg_features(file.split(file.values), file.tables)


def inverted(image: Image.Image) -> Floats:
    from underpaint.carriers.diffusion.inversion import inverted_noise

    return inverted_noise([image.convert("RGB")])[0].double().numpy()


DESCRIBERS: dict[str, Callable[[Image.Image], Floats]] = {
    "spam": features.spam,
    "rich": features.rich,
    "ns-dser": lambda image: features.noise_statistics(inverted(image)),
}
_FILE_DESCRIBERS = {"inspect": _inspection_margin, "jpeg": _coefficient_features}


@dataclass(frozen=True)
class Verdict:
    detector: str
    detection: Detection
    control_name: str
    control: Detection

    @property
    def trusted(self) -> bool:
        return self.control.passes_as_control

    def in_words(self) -> list[str]:
        """The detector, the pairs, the error, the AUC and the control."""
        found = self.detection
        figures = [
            f"{value:.3f} [{low:.2f}, {high:.2f}]"
            for value, (low, high) in ((found.error, found.error_interval), (found.auc, found.auc_interval))
        ]
        outcome = "passed" if self.trusted else "failed, so a miss says nothing"
        return [
            self.detector,
            str(found.pairs),
            *figures,
            f"{self.control_name} {self.control.error:.3f}: {outcome}",
        ]


def _describe(detectors: Sequence[str], picture: bytes) -> dict[str, Floats]:
    image = read_picture(picture)
    return {
        name: _FILE_DESCRIBERS[name](picture) if name in _FILE_DESCRIBERS else DESCRIBERS[name](image)
        for name in detectors
    }


class Panel:
    """Detectors that judge sets of picture files. A file that several sets share is read once."""

    def __init__(self, starmap: Starmap[dict[str, Floats]], seed: int = 0) -> None:
        self._starmap, self._seed = starmap, seed
        self._described: dict[Path, dict[str, Floats]] = {}

    def verdicts(self, detectors: Sequence[str], pairs: Pairs) -> list[Verdict]:
        """With too few pairs to learn from, only `inspect` takes part."""
        clean, marked, control = pairs.clean, pairs.marked, pairs.control
        names = [name for name in detectors if len(clean) >= (1 if name == "inspect" else LEAST_TO_LEARN)]
        new = [
            path
            for path in dict.fromkeys([*clean, *marked, *control])
            if not self._described.get(path, {}).keys() >= set(names)
        ]
        found = self._starmap(_describe, ((names, read_file(path, MAX_FILE_BYTES)) for path in new))
        self._described |= zip(tracked(new, "detecting"), found, strict=True)
        return [
            Verdict(
                name,
                self._detect(name, clean, marked),
                pairs.control_name,
                self._detect(name, clean, control),
            )
            for name in names
        ]

    def _detect(self, name: str, *sets: Sequence[Path]) -> Detection:
        covers, stegos = (np.array([self._described[path][name] for path in paths]) for paths in sets)
        return judge(covers, stegos) if name == "inspect" else cross_validate(covers, stegos, self._seed)
