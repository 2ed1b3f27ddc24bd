"""From samples of more than 8 bits to levels. Pillow's own conversion clips at 255 where it should scale."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base

from underpaint.support.arrays import Bytes

_KINDS = {1: "u", 2: "i", 3: "f"}  # TIFF's sample formats


@dataclass(frozen=True)
class Samples:
    depth: int
    kind: str = "u"  # as in NumPy
    white_is_zero: bool = False
    limits: tuple[int, int] | None = None  # black and white, if not those of the depth

    @classmethod
    def of_tiff(cls, tags: Mapping[int, Any]) -> "Samples":
        kind = _KINDS.get(tags.get(Base.SampleFormat, (1,))[0], "u")
        return cls(
            max(tags.get(Base.BitsPerSample, (1,))), kind, tags.get(Base.PhotometricInterpretation) == 0
        )

    def ranged_for(self, parts: Iterable[np.ndarray]) -> "Samples":
        """Signed samples start at 0 unless one is negative, and Pillow saves 16-bit levels in 32 bits."""
        if self.kind != "i":
            return self
        extremes = np.array([(numbers.min(), numbers.max()) for numbers in map(self._numbers, parts)])
        half = 1 << self.depth - 1
        if extremes.min() < 0:
            return replace(self, limits=(-half, half - 1))
        return replace(self, limits=(0, min(half - 1, 65535) if extremes.max() <= 65535 else half - 1))

    def levels(self, samples: np.ndarray) -> Bytes:
        black, white = self.limits or (0, 1 if self.kind == "f" else (1 << self.depth) - 1)
        scaled = np.multiply(self._numbers(samples), 255 / (white - black), dtype=np.float32)
        scaled -= 255 * black / (white - black)
        levels: Bytes = np.nan_to_num(scaled, copy=False).round().clip(0, 255).astype(np.uint8)
        return ~levels if self.white_is_zero else levels

    def _numbers(self, samples: np.ndarray) -> np.ndarray:
        same_width = samples.itemsize * 8 == self.depth and samples.dtype.isnative
        return samples.view(f"{self.kind}{samples.itemsize}") if same_width else samples


def from_deep_grey(image: Image.Image, opened: Image.Image) -> Image.Image:
    """`opened` is the decoder's own image, whose tags tell what a TIFF's samples mean."""
    numbers, tags = np.asarray(image), getattr(opened, "tag_v2", None)
    samples = Samples(32, "f") if image.mode == "F" else Samples(16)
    if tags and Samples.of_tiff(tags).depth > 8:
        samples = Samples.of_tiff(tags).ranged_for([numbers])
    grey = Image.fromarray(samples.levels(numbers))
    grey.info = dict(image.info)
    if (transparent := grey.info.pop("transparency", None)) is not None:
        grey.putalpha(Image.fromarray(numbers != transparent))
    return grey
