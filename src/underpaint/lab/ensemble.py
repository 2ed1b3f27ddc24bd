"""Kodovský, Fridrich and Holub, "Ensemble Classifiers for Steganalysis of Digital Media".

The members' projections are averaged in place of their votes, so the whole is one linear function.
"""

from dataclasses import dataclass

import numpy as np

from underpaint.support.arrays import Floats

_MEMBERS = 40
_SUBSPACES = (16, 96, 320)
_RIDGE = 1e-3  # of each feature's variance


@dataclass(frozen=True)
class Linear:
    weights: Floats
    bias: float
    margins: Floats  # each training picture's score by the members that did not see it; above zero is right

    def __call__(self, features: Floats) -> Floats:
        """Above zero means that something is hidden."""
        return features @ self.weights + self.bias


def _discriminant(covers: Floats, stegos: Floats) -> tuple[Floats, float]:
    cover_mean, stego_mean = covers.mean(axis=0), stegos.mean(axis=0)
    centred = np.concatenate([covers - cover_mean, stegos - stego_mean])
    scatter = centred.T @ centred / len(centred) + _RIDGE * np.eye(len(cover_mean))
    weights = np.linalg.solve(scatter, stego_mean - cover_mean)
    return weights, -weights @ (cover_mean + stego_mean) / 2


def _bagged(covers: Floats, stegos: Floats, width: int, rng: np.random.Generator) -> Linear:
    """A pair is drawn or left out together."""
    count, features = covers.shape
    weights, bias, scores, judges = np.zeros(features), 0.0, np.zeros((2, count)), np.zeros(count)
    for _ in range(_MEMBERS):
        columns, drawn = rng.permutation(features)[:width], rng.integers(count, size=count)
        views, unseen = np.array([covers[:, columns], stegos[:, columns]]), ~np.isin(np.arange(count), drawn)
        direction, offset = _discriminant(*views[:, drawn])
        weights[columns] += direction
        bias += offset
        scores += (views @ direction + offset) * unseen
        judges += unseen
    return Linear(weights / _MEMBERS, bias / _MEMBERS, (scores * [[-1], [1]] / judges.clip(1)).ravel())


def fit_ensemble(covers: Floats, stegos: Floats, rng: np.random.Generator) -> Linear:
    """From feature rows, where row i of both comes from one photo."""
    scale = np.concatenate([covers, stegos]).std(axis=0) + 1e-9
    widths = sorted({min(width, covers.shape[1], len(covers)) for width in _SUBSPACES})
    fits = [_bagged(covers / scale, stegos / scale, width, rng) for width in widths]
    best = min(fits, key=lambda fit: np.mean(fit.margins <= 0))
    return Linear(best.weights / scale, best.bias, best.margins)
