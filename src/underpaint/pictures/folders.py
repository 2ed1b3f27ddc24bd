"""Finding the pictures in a folder."""

import os
from pathlib import Path

from underpaint.errors import BadInputError

JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif")
PICTURE_SUFFIXES = (
    *JPEG_SUFFIXES,
    ".png",
    ".webp",
    ".avif",
    ".heic",
    ".heif",
    ".tif",
    ".tiff",
    ".bmp",
    ".gif",
)


def pictures_in(folder: Path) -> list[Path]:
    """At any depth, by suffix, in order. Hidden files and folders hold thumbnails and the like."""

    def refuse(error: OSError) -> None:
        raise BadInputError(f"cannot read {error.filename}: {error.strerror}") from error

    if not os.path.isdir(folder):  # noqa: PTH112, since Path.is_dir raises on a name that is too long
        raise BadInputError(f"{folder} is not a folder")
    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [
            Path(parent, name) for name in names if name[0] != "." and name.lower().endswith(PICTURE_SUFFIXES)
        ]
    return sorted(found)
