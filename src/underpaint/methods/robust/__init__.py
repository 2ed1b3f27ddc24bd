"""`robust`: bytes in the low frequencies of a photo's brightness, where sharing and editing leave them."""

from collections.abc import Iterator
from contextlib import suppress

from PIL import Image

from underpaint.carriers.spectral import receiver as spectral
from underpaint.carriers.surroundings import photo_boxes
from underpaint.carriers.tiled import receiver as tiled
from underpaint.errors import NothingFoundError
from underpaint.methods.base import Capacity, Hidden, Options, Room
from underpaint.methods.digital import DigitalMethod, Embedder, NoRoomError, secret_bytes
from underpaint.methods.robust.levels import LEVELS
from underpaint.methods.robust.milder import milder
from underpaint.methods.robust.offers import Offer, offers
from underpaint.metrics import psnr
from underpaint.payload.keys import Key
from underpaint.pictures import FORMATS, FileFormat, Photo, luma, output_for

_LEAST_SIDE = 128
_LEAST_SEARCHED_SIDE = 1000


class Robust(DigitalMethod):
    name = "robust"
    title = "Survive sharing"
    summary = (
        "Holds a few paragraphs or more through messengers, and a short text through crops and screenshots."
    )
    survives_sharing = True
    levels = tuple(level.protection.name for level in LEVELS)
    formats = FORMATS
    usual_payload = 1 / 128
    options = frozenset({"survive"})
    more_room = "use a larger or more detailed photo"

    def capacity(self, cover: Photo, options: Options) -> Capacity:
        return self._capacity(offers(cover.image, output_for(cover, FORMATS, lossy=True), options), options)

    def quick_capacity(self, cover: Photo, options: Options) -> Capacity:
        every = offers(cover.image, output_for(cover, FORMATS, lossy=True), options)
        return self._capacity([offer for offer in every if offer.quick] or every, options)

    def _capacity(self, offered: list[Offer], options: Options) -> Capacity:
        rooms, most = {}, 0
        for offer in offered:
            most = max(most, secret_bytes(offer.room()))
            rooms[offer.protection] = Room(offer.protection, most)
        levels = tuple(rooms.values()) if options.level or not options.survive else ()
        return Capacity(self.name, most, offered[-1].survives, levels=levels)

    def embedder(self, cover: Photo, output: FileFormat, options: Options) -> Embedder:
        image = output.prepare(cover.image)
        offered = offers(image, output, options)

        def embed(packed: bytes, key: Key) -> Hidden:
            for offer in offered:
                if sent := offer.send(packed, key):
                    quality = psnr(image, sent[1])
                    return Hidden(sent[0], self.name, quality, offer.survives, protection=offer.protection)
            if min(image.size) < _LEAST_SIDE:
                reason = "it is too small or too narrow; use a photo of at least 128x128 pixels"
            else:
                reason = f"it has too little texture to hide a change in; {self.more_room}"
            room = max(offer.room() for offer in offered)
            # Should every attempt within the room fail, promise clearly less.
            room = room if len(packed) > room else len(packed) * 3 // 4
            raise NoRoomError(room, reason, milder(image, output, options, len(packed), room))

        return embed

    def extract(self, picture: Photo, key: Key) -> bytes:
        try:
            return tiled.receive(picture.image, key)
        except NothingFoundError:
            for image in _framings(picture.image):
                with suppress(NothingFoundError):
                    return spectral.receive(image, key)
            raise

    def holds_secret(self, picture: Photo, key: Key, options: Options) -> bool:
        own, grey = key.derive(self.name), luma(picture.image)
        small = grey.reduce(max(max(grey.size) // _LEAST_SEARCHED_SIDE, 1))
        return tiled.has_beacon(small, own) or any(spectral.has_header(each, own) for each in _framings(grey))


def _framings(picture: Image.Image) -> Iterator[Image.Image]:
    """Format 1 needs the photo's own frame."""
    grey = luma(picture)
    yield grey
    yield from (grey.crop(box) for box in photo_boxes(grey) if box != (0, 0, *grey.size))


METHOD = Robust()
