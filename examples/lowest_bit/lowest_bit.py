"""A method of your own: encrypted bytes in the lowest bits of keyed samples. `inspect` finds it at once."""

import numpy as np

from underpaint.errors import NothingFoundError
from underpaint.methods.base import Capacity, Hidden
from underpaint.methods.digital import DigitalMethod, NoRoomError, secret_bytes
from underpaint.metrics import psnr
from underpaint.payload.seal import TAG_BYTES, seal, unseal
from underpaint.pictures import colour_samples, with_samples

LENGTH_BYTES = 4


class LowestBit(DigitalMethod):
    name = "lowest-bit"
    more_room = "use a larger photo"

    def room(self, cover):
        return colour_samples(cover.image).size // 8 - LENGTH_BYTES - TAG_BYTES

    def capacity(self, cover, options):
        return Capacity(self.name, secret_bytes(self.room(cover)))

    def embedder(self, cover, output, options):
        self.check_lossless(output, cover.image)

        def embed(packed, key):
            if len(packed) > self.room(cover):
                raise NoRoomError(self.room(cover), "it is too small")
            sealed, samples = seal(key, packed, b""), colour_samples(cover.image).flatten()
            message = key.derive("length").mask(len(sealed).to_bytes(LENGTH_BYTES)) + sealed
            bits = np.unpackbits(np.frombuffer(message, np.uint8))
            places = key.derive("places").permutation(samples.size)[: bits.size]
            samples[places] = samples[places] & 254 | bits
            data = output.encode(with_samples(cover.image, samples))
            return Hidden(data, self.name, psnr(cover.image, self.read_back(data, packed, key).image))

        return embed

    def extract(self, picture, key):
        samples = colour_samples(picture.image).ravel()
        message = np.packbits(samples[key.derive("places").permutation(samples.size)] & 1).tobytes()
        length = int.from_bytes(key.derive("length").mask(message[:LENGTH_BYTES]))
        if not TAG_BYTES <= length <= len(message):
            raise NothingFoundError
        return unseal(key, message[LENGTH_BYTES : LENGTH_BYTES + length], b"")
