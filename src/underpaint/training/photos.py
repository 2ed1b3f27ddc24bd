"""A folder of photos as seeded batches of crops."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from torch import Tensor

from underpaint.errors import BadInputError
from underpaint.neural.photos import opaque_photo, to_batch
from underpaint.pictures import pictures_in

_SHORTER_SIDE = 256
_MAX_HELD_OUT = 24


@lru_cache(maxsize=4096)
def _load(path: Path) -> Image.Image | None:
    if not (photo := opaque_photo(path)):
        return None
    widest = 2 * min(photo.size)
    photo = ImageOps.fit(photo, (min(photo.width, widest), min(photo.height, widest)))
    return ImageOps.cover(photo, (_SHORTER_SIDE, _SHORTER_SIDE), Image.Resampling.LANCZOS)


class PhotoSet:
    """One photo in twelve, and at most 24, is held out for validation. Unreadable files are skipped."""

    def __init__(self, folders: Iterable[Path]) -> None:
        paths = [path for folder in folders for path in pictures_in(folder)]
        self.count = len(paths)
        candidates = paths[:: max(12, len(paths) // _MAX_HELD_OUT)] + paths
        wanted = min(-(-len(paths) // 12), _MAX_HELD_OUT)
        self.held_out: dict[Path, Image.Image] = {}
        for path in candidates:
            if len(self.held_out) < wanted and (photo := _load(path)):
                self.held_out[path] = photo
        self.training = [path for path in paths if path not in self.held_out]
        if not any(_load(path) for path in self.training):
            raise BadInputError("training needs a folder with at least two readable photos")

    def batch(self, count: int, side: int, rng: np.random.Generator) -> Tensor:
        crops: list[Image.Image] = []
        while len(crops) < count:
            if photo := _load(self.training[rng.integers(len(self.training))]):
                # A random scale also wipes out the JPEG grid, which a network would learn to exploit.
                extent = rng.uniform(side, min(photo.size))
                left, top = rng.uniform(0, photo.width - extent), rng.uniform(0, photo.height - extent)
                crop = photo.resize(
                    (side, side), Image.Resampling.LANCZOS, (left, top, left + extent, top + extent)
                )
                turn = int(rng.integers(len(Image.Transpose) + 3))  # upright a little more often
                crops.append(crop.transpose(Image.Transpose(turn)) if turn < len(Image.Transpose) else crop)
        return to_batch(crops).float()

    def validation(self) -> Tensor:
        side = _SHORTER_SIDE - 8  # cut off the JPEG grid too
        return to_batch([photo.crop((3, 3, 3 + side, 3 + side)) for photo in self.held_out.values()]).float()
