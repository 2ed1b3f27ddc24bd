"""A folder of the user's own reference photos."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from random import SystemRandom

import numpy as np
from PIL import Image, ImageOps

from underpaint.errors import BadInputError
from underpaint.neural.photos import opaque_photo
from underpaint.payload.keys import Key
from underpaint.pictures import MAX_FILE_BYTES, luma, pictures_in
from underpaint.progress import tracked
from underpaint.support.arrays import Floats
from underpaint.support.files import read_file

_OUTLINE = 32, 32
_SAME_SCENE = 0.8


def name_of(path: Path, key: Key) -> bytes:
    """By content, so that the receiver's folder may have other names and other photos. Never zeros."""
    first, second = key.derive("reference", read_file(path, MAX_FILE_BYTES)).material[:2]
    return bytes([first, second or 1])


def _outline(picture: Image.Image, shape: tuple[int, int]) -> Floats:
    small = ImageOps.fit(luma(picture), shape, Image.Resampling.BOX).resize(_OUTLINE)
    levels = np.asarray(small, float).ravel()
    return (levels - levels.mean()) / (np.linalg.norm(levels - levels.mean()) + 1e-9)


def _likenesses(
    paths: Iterable[Path], picture: Image.Image, size: tuple[int, int]
) -> Iterator[tuple[float, Path]]:
    """Each readable photo's correlation with `picture`, both cut to the shape of `size`."""
    shape = size[0] // 4, size[1] // 4
    outline = _outline(picture, shape)
    for path in paths:
        if photo := opaque_photo(path):
            yield float(outline @ _outline(photo, shape)), path


def pick(folder: Path, secret: Image.Image | None, size: tuple[int, int]) -> Path:
    """Never the secret itself or a near copy, since the photo shows in the picture."""
    paths = pictures_in(folder)
    for likeness, path in _likenesses(
        SystemRandom().sample(paths, len(paths)), secret or Image.new("L", size), size
    ):
        if likeness < _SAME_SCENE:
            return path
    raise BadInputError(
        f"{folder} has no photo that can be read{', other than the secret' if secret else ''}"
    )


def named(folder: Path, name: bytes, key: Key) -> list[Path]:
    """In a large folder, more than one photo may answer to so short a name."""
    return [path for path in pictures_in(folder) if name_of(path, key) == name and opaque_photo(path)]


def lookalikes(folder: Path, picture: Image.Image) -> list[Path]:
    """The photo that `picture` seems to be repainted from, if there is one."""
    likenesses = _likenesses(tracked(pictures_in(folder), "Looking for its photo"), picture, picture.size)
    likeness, path = max(likenesses, default=(0, folder))
    return [path] if likeness >= _SAME_SCENE else []
