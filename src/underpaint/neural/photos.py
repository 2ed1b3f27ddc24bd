"""Between pictures and tensors of N x 3 x H x W grey levels."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from underpaint.errors import BadInputError
from underpaint.pictures import as_seen, read_picture, without_inferred_profile


def to_batch(pictures: Sequence[Image.Image]) -> Tensor:
    """RGB pictures of one size, as bytes."""
    return torch.from_numpy(np.stack([np.asarray(picture) for picture in pictures])).permute(0, 3, 1, 2)


def to_picture(planes: Tensor) -> Image.Image:
    return Image.fromarray(planes.round().clamp(0, 255).byte().permute(1, 2, 0).contiguous().cpu().numpy())


def opaque_photo(path: Path) -> Image.Image | None:
    """None if the file cannot be read."""
    try:
        return as_seen(read_picture(path))
    except BadInputError:
        return None


def shared_photo(path: Path) -> Image.Image:
    """A photo that the receiver holds too. How its colours are read is part of the format."""
    return as_seen(without_inferred_profile(read_picture(path)))


def squares(paths: Sequence[Path], side: int) -> Tensor:
    """The middle of each readable photo, as bytes."""

    def square(path: Path) -> Image.Image | None:
        photo = opaque_photo(path)
        return photo and ImageOps.fit(photo, (side, side), Image.Resampling.LANCZOS)

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        return to_batch([photo for photo in pool.map(square, paths) if photo])
