"""A folder of the user's own reference photos."""

from pathlib import Path
from random import SystemRandom

from PIL import Image

from underpaint.errors import BadInputError
from underpaint.files import read_file
from underpaint.neural.photos import opaque_photo, photos_in
from underpaint.payload.keys import Key
from underpaint.pictures import MAX_FILE_BYTES


def _name(path: Path, key: Key) -> bytes:
    """By content, so that the receiver's folder may have other names and other photos. Never zeros."""
    first, second = key.derive("reference", read_file(path, MAX_FILE_BYTES)).material[:2]
    return bytes([first, second or 1])


def pick(folder: Path, key: Key) -> tuple[bytes, Image.Image]:
    paths = photos_in(folder)
    for path in SystemRandom().sample(paths, len(paths)):
        if photo := opaque_photo(path):
            return _name(path, key), photo
    raise BadInputError(f"{folder} has no photo that can be read")


def find(folder: Path, name: bytes, key: Key) -> list[Image.Image]:
    """In a large folder, more than one photo may answer to so short a name."""
    return [photo for path in photos_in(folder) if _name(path, key) == name and (photo := opaque_photo(path))]
