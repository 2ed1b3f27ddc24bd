"""How well a detector tells pictures from their covers, and whether that can be believed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.stats import rankdata

from underpaint.arrays import Floats
from underpaint.lab import features
from underpaint.lab.ensemble import fit_ensemble
from underpaint.lab.inspection import inspect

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


def _interval(resampled: Floats, count: int) -> tuple[float, float]:
    """Resampling gives no width when every pair agrees, so Wilson's bound for that case is the least."""
    low, high = np.quantile(resampled, [0.025, 0.975])
    unseen = _Z**2 / (2 * count + _Z**2)
    return float(min(low, 1 - unseen)), float(max(high, unseen))


def judge(covers: Floats, stegos: Floats) -> Detection:
    """From held-out scores, where above zero accuses. The intervals resample source photos."""
    count = len(covers)
    errors = np.mean([covers > 0, stegos <= 0], axis=0)
    drawn = np.random.default_rng(0).integers(count, size=(_RESAMPLES, count))
    thresholds = np.unique([covers, stegos])[::-1]
    thresholds = thresholds[np.unique(np.linspace(0, len(thresholds) - 1, _ROC_POINTS).astype(int))]
    roc = [(float(np.mean(covers >= level)), float(np.mean(stegos >= level))) for level in thresholds]
    return Detection(
        count,
        float(errors.mean()),
        _interval(errors[drawn].mean(axis=1), count),
        float(_auc(covers, stegos)),
        _interval(_auc(covers[drawn], stegos[drawn]), count),
        [(0, 0), *roc],
    )


def cross_validate(covers: Floats, stegos: Floats, seed: int = 0) -> Detection:
    """Each pair is scored by an ensemble that saw neither of its pictures."""
    rng, scores = np.random.default_rng(seed), np.empty((2, len(covers)))
    folds = rng.permutation(len(covers)) % _FOLDS
    for held_out in folds == np.arange(_FOLDS)[:, None]:
        detector = fit_ensemble(covers[~held_out], stegos[~held_out], rng)
        scores[:, held_out] = detector(covers[held_out]), detector(stegos[held_out])
    return judge(*scores)


def _inspection_margin(image: Image.Image) -> Floats:
    found = inspect(image)
    return np.array([found.score - found.threshold])


def _noise_statistics(image: Image.Image) -> Floats:
    from underpaint.diffusion.inversion import inverted_noise

    return features.noise_statistics(inverted_noise([image.convert("RGB")])[0].double().cpu().numpy())


DESCRIBERS = {
    "inspect": _inspection_margin,
    "spam": features.spam,
    "rich": features.rich,
    "ns-dser": _noise_statistics,
}


def detect(
    detector: str, covers: Sequence[Floats], stegos: Sequence[Floats], seed: int = 0
) -> Detection | None:
    """From what `DESCRIBERS[detector]` gave for each pair. None if there are too few to learn from."""
    if detector == "inspect":
        return judge(np.ravel(covers), np.ravel(stegos)) if covers else None
    return cross_validate(np.array(covers), np.array(stegos), seed) if len(covers) >= LEAST_TO_LEARN else None
