"""A method of your own: encrypted bytes in the lowest bits of keyed samples. `inspect` finds it at once."""

from underpaint.methods.base import Capacity, Hidden
from underpaint.methods.digital import DigitalMethod, NoRoomError, secret_bytes
from underpaint.metrics import psnr
from underpaint.payload.slots import read_slots, room_in, write_slots
from underpaint.pictures import colour_samples, with_samples


class LowestBit(DigitalMethod):
    name = "lowest-bit"
    summary = "Replaces the lowest bits of some pixels, which is easy to detect."
    more_room = "use a larger photo"

    def room(self, cover):
        return room_in(colour_samples(cover.image).size)

    def capacity(self, cover, options):
        return Capacity(self.name, secret_bytes(self.room(cover)))

    def embedder(self, cover, output, options):
        self.check_lossless(output, cover.image)

        def embed(packed, key):
            if len(packed) > self.room(cover):
                raise NoRoomError(self.room(cover), "it is too small")
            samples = colour_samples(cover.image).ravel()
            samples = samples & 254 | write_slots(samples & 1, packed, key)
            data = output.encode(with_samples(cover.image, samples))
            return Hidden(data, self.name, psnr(cover.image, self.read_back(data, packed, key).image))

        return embed

    def extract(self, picture, key):
        return read_slots(colour_samples(picture.image).ravel() & 1, key)
