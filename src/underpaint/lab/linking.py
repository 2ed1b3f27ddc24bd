"""What repeats in pictures that share a passphrase, and does not in pictures that each have their own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.fft import dctn
from scipy.stats import norm

from underpaint.lab.detection import inverted
from underpaint.pictures import read_picture
from underpaint.support.arrays import Floats

LEAST_TO_LINK = 80  # pictures; with fewer, not even a pair that always agrees would beat chance
_MOST_SIGNS = 4096
_FALSE_ALARMS = 0.001


@dataclass(frozen=True)
class Linkage:
    """The largest differences from the control, in standard deviations, and what chance allows."""

    view: str
    sign: float
    pair: float
    limit: float

    @property
    def links(self) -> bool:
        return max(self.sign, self.pair) > self.limit


def linkage(view: str, signs: Floats, control: Floats | None = None) -> Linkage:
    """Each row is one picture's signs. Without a control, they are compared with fair coins."""

    def sums(rows: Floats) -> Floats:
        padded = np.hstack([np.ones((len(rows), 1)), rows[:, :_MOST_SIGNS]]).astype(np.float32)
        return np.triu(padded.T @ padded, 1)

    excess = sums(signs) if control is None else (sums(signs) - sums(control)) / 2**0.5
    scores = np.abs(excess) / len(signs) ** 0.5
    return Linkage(
        view, float(scores[0].max()), float(scores[1:].max()), float(norm.isf(_FALSE_ALARMS / scores.size))
    )


def _change(picture: Image.Image, cover: Image.Image) -> Floats:
    return np.asarray(picture.convert("RGB"), float) - np.asarray(cover.convert("RGB"), float)


View = Callable[[Image.Image, Image.Image], Floats]
_PHOTO_VIEWS: dict[str, View] = {
    "lowest bits": lambda picture, cover: (np.asarray(picture) & 1) - 0.5,
    "change in each sample": _change,
    "change in the lowest frequencies": lambda *pair: dctn(_change(*pair).mean(2))[:64, :64],
}
_GENERATED_VIEWS: dict[str, View] = {"inverted noise": lambda picture, cover: inverted(picture)}


def linkages(
    shared: Sequence[Path], own: Sequence[Path], covers: Sequence[Path], generated: bool
) -> list[Linkage]:
    """Item i of each list comes from one photo. The observer has the covers, and no key."""

    def signs(view: View, paths: Sequence[Path]) -> Floats:
        pairs = zip(map(read_picture, paths), map(read_picture, covers), strict=True)
        return np.array([np.sign(view(*pair)).ravel()[:_MOST_SIGNS] for pair in pairs])

    views = _GENERATED_VIEWS if generated else _PHOTO_VIEWS
    return [linkage(name, signs(view, shared), signs(view, own)) for name, view in views.items()]
