"""`dense`: the most bytes for the least squared error, in a file that travels untouched."""

import numpy as np
from PIL import Image

from underpaint.carriers.remainders import nearest_with_remainder
from underpaint.carriers.trellis import frame
from underpaint.carriers.trellis.choices import LeastSquares
from underpaint.errors import NothingFoundError
from underpaint.methods.base import Capacity, Hidden, Options
from underpaint.methods.digital import DigitalMethod, Embedder, NoRoomError, secret_bytes
from underpaint.metrics import psnr
from underpaint.payload.keys import Key
from underpaint.payload.seal import TAG_BYTES, fresh_nonce
from underpaint.payload.secret import MAX_SECRET_BYTES
from underpaint.pictures import FileFormat, Photo, colour_samples, with_samples
from underpaint.support.arrays import Bytes, Mask

_HEADER_SAMPLES = 4 * frame.HEADER_BITS
_MAX_RATE = 2.25  # bits in each sample beside the header's, which keeps the lowest plane under one
_THREE_PLANE_RATE = 1.3  # below this a step of two is too rare to be worth a third pass
_FIT_SHARE = 0.95  # of the room; cover and secret then lose about equally


def _room(image: Image.Image) -> int:
    sample_count = image.width * image.height * len(image.mode.removesuffix("A"))
    bits = min(2 * sample_count + 8 * (TAG_BYTES + 1), int(_MAX_RATE * (sample_count - _HEADER_SAMPLES)))
    return min(max(bits // 8 - TAG_BYTES, 0), MAX_SECRET_BYTES + 1)


def _header_places(key: Key, total: int) -> Mask:
    return key.derive("header places").scatter(_HEADER_SAMPLES, total)


def _body_places(key: Key, nonce: bytes, bits: int, total: int) -> Mask:
    count = min(frame.SAMPLES_PER_BIT * bits, total - _HEADER_SAMPLES)
    return key.derive("body places", nonce).scatter_among(count, ~_header_places(key, total))


def _embed(samples: Bytes, packed: bytes, key: Key) -> None:
    nonce, bits = fresh_nonce(), frame.body_bits(len(packed))
    places = _body_places(key, nonce, bits, len(samples))
    body = samples[places]
    choices = LeastSquares(body, 3 if bits > _THREE_PLANE_RATE * len(body) else 2)
    header, price = frame.plan_body(
        choices, bits, frame.height_for(len(body), states=1 << 28, least=5), nonce
    )
    samples[places] = body + frame.body_changes(choices, len(body), price, header, packed, key).view(np.uint8)

    places = _header_places(key, len(samples))
    parities = samples[places] & 1
    flips = frame.header_flips(parities, np.ones(len(parities), np.float32), header, key)
    samples[places] = nearest_with_remainder(samples[places], parities ^ flips, 2)


def _extract(image: Image.Image, key: Key) -> bytes:
    if not _room(image):
        raise NothingFoundError
    samples = colour_samples(image).ravel()
    header = frame.read_header(samples[_header_places(key, len(samples))] & 1, key, len(samples))
    return frame.read_body(
        lambda bits: samples[_body_places(key, header.nonce, bits, len(samples))], header, key
    )


class Dense(DigitalMethod):
    name = "dense"
    title = "Most room"
    summary = "Holds megabytes in a camera photo, and is easy to detect."
    usual_payload = 3.0
    more_room = "use a larger photo"
    fit_share = _FIT_SHARE

    def capacity(self, cover: Photo, options: Options) -> Capacity:
        return Capacity(self.name, secret_bytes(_room(cover.image)))

    def embedder(self, cover: Photo, output: FileFormat, options: Options) -> Embedder:
        self.check_lossless(output, cover.image)
        room = _room(cover.image)

        def embed(packed: bytes, key: Key) -> Hidden:
            if len(packed) > room:
                raise NoRoomError(room, "it is too small; use one of at least 32x32 pixels")
            samples = colour_samples(cover.image)
            _embed(samples.reshape(-1), packed, key)
            data = output.encode(with_samples(cover.image, samples))
            del samples
            return Hidden(data, self.name, psnr(cover.image, self.read_back(data, packed, key).image))

        return embed

    def extract(self, picture: Photo, key: Key) -> bytes:
        return _extract(picture.image, key)


METHOD = Dense()
