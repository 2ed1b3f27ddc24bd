"""The pictures that an album is made of or read from."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from underpaint.batch import listed
from underpaint.methods.base import Hidden
from underpaint.pictures import PictureSource

Sources = PictureSource | Iterable[PictureSource | Hidden]


@dataclass(frozen=True, eq=False)
class Source:
    index: int
    name: Path  # its path, or a made-up name for one that is no file
    picture: PictureSource | None = field(repr=False)  # None for one that a method will generate

    @classmethod
    def unnamed(cls, index: int, picture: PictureSource | None = None) -> "Source":
        return cls(index, Path(f"picture-{index + 1}"), picture)

    @property
    def file_bytes(self) -> int:
        with suppress(OSError):
            if isinstance(self.picture, Path):
                return self.picture.stat().st_size
        return len(self.picture) if isinstance(self.picture, bytes) else 0


def sources_in(given: Sources) -> list[Source]:
    """A folder stands for the pictures in it."""
    single = isinstance(given, str | os.PathLike | bytes | Image.Image | np.ndarray)
    pictures: list[PictureSource] = []
    for each in [given] if single else given:  # type: ignore[union-attr]
        if isinstance(each, str | os.PathLike):
            pictures += listed(each)
        else:
            pictures.append(each.data if isinstance(each, Hidden) else each)  # type: ignore[arg-type]
    return [
        Source(index, each, each) if isinstance(each, Path) else Source.unnamed(index, each)
        for index, each in enumerate(pictures)
    ]
