"""`stealth`: steps of one, where a detector is least likely to see them, in a file that travels untouched."""

from functools import cache

from underpaint.errors import BadInputError
from underpaint.methods.base import Capacity, Hidden, Options
from underpaint.methods.digital import DigitalMethod, Embedder, NoRoomError, secret_bytes
from underpaint.methods.stealth import embedding
from underpaint.methods.stealth.covers import Cover, cover_of
from underpaint.metrics import psnr
from underpaint.payload.keys import Key
from underpaint.payload.seal import TAG_BYTES
from underpaint.pictures import LOSSLESS_FORMATS, FileFormat, Photo, format_named
from underpaint.support.arrays import Floats

_MAX_RATE = 0.4  # bits for each textured pixel, or each non-zero AC coefficient
_LEAST_TEXTURE = 2000  # pixels or coefficients; with fewer the header alone is too dense
_ATTEMPTS = 8


def _open(photo: Photo) -> Cover:
    if photo.is_jpeg and photo.data is None:
        raise BadInputError("stealth needs a JPEG's own file, as a path or bytes, not its decoded image")
    return cover_of(photo)


def _room(costs: Floats, usable: float) -> int:
    enough = usable >= _LEAST_TEXTURE and embedding.holds_header(costs)
    return int(_MAX_RATE * usable) // 8 - TAG_BYTES if enough else 0


class Stealth(DigitalMethod):
    name = "stealth"
    title = "Hardest to detect"
    summary = "Changes as little as it can, and only in texture."
    formats = (*LOSSLESS_FORMATS, "jpg")
    more_room = "use a larger photo, or --method dense, which holds far more but is easy to detect"

    def default_format(self, cover: Photo) -> FileFormat:
        return format_named("jpeg" if cover.is_jpeg else "png")

    def capacity(self, cover: Photo, options: Options) -> Capacity:
        return Capacity(self.name, secret_bytes(_room(*_open(cover).costs())))

    def embedder(self, cover: Photo, output: FileFormat, options: Options) -> Embedder:
        if not cover.is_jpeg:
            self.check_lossless(output, cover.image)
        elif output.name != "JPEG":
            raise BadInputError(
                f"a JPEG changed and saved as {output.name} is trivially detected; save it as .jpg"
            )
        source = _open(cover)
        costs = cache(source.costs)
        room = _room(*costs())

        def embed(packed: bytes, key: Key) -> Hidden:
            for _ in range(_ATTEMPTS if len(packed) <= room else 0):
                if (samples := embedding.embed(source.samples, costs()[0], packed, key)) is not None:
                    costs.cache_clear()  # the largest array, and reading back needs as much again
                    data = source.encode(samples, output)
                    del samples
                    return Hidden(data, self.name, psnr(cover.image, self.read_back(data, packed, key).image))
            reason = "it has too little texture; use a more detailed photo, or --method dense"
            raise NoRoomError(room if len(packed) > room else 0, reason)

        return embed

    def extract(self, picture: Photo, key: Key) -> bytes:
        return embedding.extract(cover_of(picture).samples, key)


METHOD = Stealth()
