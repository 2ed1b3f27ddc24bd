"""`stealth`: steps of one, where a detector is least likely to see them, in a file that travels untouched."""

from functools import cache
from typing import NoReturn

import numpy as np

from underpaint.errors import BadInputError, NothingFoundError, Remedy
from underpaint.methods.base import Capacity, Hidden, Options
from underpaint.methods.digital import DigitalMethod, Embedder, NoRoomError, secret_bytes
from underpaint.methods.stealth import embedding
from underpaint.methods.stealth.covers import Cover, cover_of
from underpaint.metrics import psnr
from underpaint.payload.keys import Key
from underpaint.payload.seal import TAG_BYTES
from underpaint.payload.secret import MAX_SECRET_BYTES
from underpaint.pictures import LOSSLESS_FORMATS, FileFormat, Photo
from underpaint.pictures.coefficients import UnusualJpegError
from underpaint.support.arrays import Floats

_PALETTE_COLOURS = 256
_ATTEMPTS = 8


def _open(photo: Photo) -> Cover:
    if photo.is_jpeg and photo.data is None:
        raise BadInputError("stealth needs a JPEG's own file, as a path or bytes, not its decoded image")
    if photo.palette:
        _refuse_palette()
    return cover_of(photo)


def _refuse_palette() -> NoReturn:
    raise BadInputError(
        f"this cover has a palette of at most {_PALETTE_COLOURS} colours, and stealth's changes would add"
        " new ones, which gives it away",
        remedies=[Remedy("use a full-colour photo", supply="cover")],
        about="cover",
    )


def _had_a_palette(photo: Photo) -> bool:
    """As a GIF that was saved again as a full-colour PNG. A grey picture never has more colours."""
    if photo.is_jpeg or not photo.image.mode.startswith("RGB"):
        return False
    colours = photo.image.getcolors(_PALETTE_COLOURS) or []
    return any(len(set(np.array(colour)[:3])) > 1 for _, colour in colours)


def _room(photo: Photo, costs: Floats, bits: int) -> int:
    if not (bits and embedding.holds_header(costs)):
        return 0
    if _had_a_palette(photo):
        _refuse_palette()
    return min(bits // 8 - TAG_BYTES, MAX_SECRET_BYTES + 1)


class Stealth(DigitalMethod):
    name = "stealth"
    title = "Hardest to detect"
    summary = "Changes as little as it can, and only in texture."
    formats = (*LOSSLESS_FORMATS, "jpg")
    more_room = "use a larger photo"

    def capacity(self, cover: Photo, options: Options) -> Capacity:
        return Capacity(self.name, secret_bytes(_room(cover, *_open(cover).costs())))

    def embedder(self, cover: Photo, output: FileFormat, options: Options) -> Embedder:
        if not cover.is_jpeg:
            self.check_lossless(output, cover.image)
        elif output.name != "JPEG":
            raise BadInputError(
                f"a JPEG changed and saved as {output.name} is trivially detected; save it as .jpg"
            )
        source = _open(cover)
        costs = cache(source.costs)
        room = _room(cover, *costs())

        def embed(packed: bytes, key: Key) -> Hidden:
            for _ in range(_ATTEMPTS if len(packed) <= room else 0):
                if (samples := embedding.embed(source.samples, costs()[0], packed, key)) is not None:
                    costs.cache_clear()  # the largest array, and reading back needs as much again
                    data = source.encode(samples, output)
                    del samples
                    return Hidden(data, self.name, psnr(cover.image, self.read_back(data, packed, key).image))
            reason = "it has too little texture; use a more detailed photo"
            raise NoRoomError(room if len(packed) > room else 0, reason)

        return embed

    def extract(self, picture: Photo, key: Key) -> bytes:
        try:
            return embedding.extract(cover_of(picture).samples, key)
        except UnusualJpegError:
            raise NothingFoundError from None


METHOD = Stealth()
