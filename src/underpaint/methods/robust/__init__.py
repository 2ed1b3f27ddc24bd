"""`robust`: bytes in the low frequencies of a photo's brightness, where sharing leaves them."""

from functools import cache

from PIL import Image

from underpaint.carriers.spectral import receiver
from underpaint.carriers.spectral.capacity import longest_payload
from underpaint.carriers.spectral.sender import Sender
from underpaint.channels import Channel
from underpaint.methods.base import Capacity, Hidden, Options
from underpaint.methods.digital import DigitalMethod, Embedder, NoRoomError, secret_bytes
from underpaint.metrics import psnr
from underpaint.payload.keys import Key
from underpaint.payload.seal import fresh_nonce
from underpaint.pictures import FORMATS, FileFormat, Photo, format_named, has_alpha, read_picture

_SHRUNK_SIDE = 1080
_SMALL_PHOTO_CHANNELS = ("webp:75", "jpeg:50", "resize:0.75+jpeg:70", "resize:0.5", "noise:5", "blur:1")
# Noise falls as the size grows, so the smallest size and a near one stand for the rest.
_LARGE_PHOTO_CHANNELS = ("shrink:1080+jpeg:70", "shrink:1280+jpeg:70")
# Damage varies with the key. These keep `capacity` true for every key, in both directions.
_SURELY_WITHIN = -2.5  # dB
_TOLERATED = 1.5  # dB
_ATTEMPTS = 4


def _channels(cover: Image.Image, options: Options) -> tuple[Channel, ...]:
    names = _LARGE_PHOTO_CHANNELS if max(cover.size) > _SHRUNK_SIDE else _SMALL_PHOTO_CHANNELS
    return options.survive or tuple(map(Channel.parse, names))


def _room(cover: Image.Image, channels: tuple[Channel, ...]) -> int:
    # Measured through a lossy file where one is possible, so that it holds for any output format.
    lossy = not has_alpha(cover) and max(cover.size) <= format_named("jpeg").longest_side
    return longest_payload(Sender(cover, channels, format_named("jpeg" if lossy else "tiff")))


class Robust(DigitalMethod):
    name = "robust"
    title = "Survive sharing"
    summary = "Holds a few paragraphs or more, through a messenger's shrinking and recompression."
    survives_sharing = True
    formats = FORMATS
    usual_payload = 1 / 128
    options = frozenset({"survive"})
    more_room = "use a larger or more detailed photo, or a milder --survive"

    def capacity(self, cover: Photo, options: Options) -> Capacity:
        channels = _channels(cover.image, options)
        room = _room(cover.image, channels)
        return Capacity(self.name, secret_bytes(room), tuple(channel.name for channel in channels))

    def embedder(self, cover: Photo, output: FileFormat, options: Options) -> Embedder:
        image = output.prepare(cover.image)
        channels = _channels(image, options)
        sender, room = Sender(image, channels, output), cache(lambda: _room(cover.image, channels))

        def embed(packed: bytes, key: Key) -> Hidden:
            plan = sender.planner.plan(len(packed))
            for _ in range(_ATTEMPTS if plan else 0):
                trial = plan and sender.gentlest(packed, key, fresh_nonce(), plan)
                if not (trial and trial.damage <= _SURELY_WITHIN) and len(packed) > room():
                    break
                if trial and trial.damage <= _TOLERATED:
                    names = tuple(channel.name for channel in channels)
                    return Hidden(trial.data, self.name, psnr(image, read_picture(trial.data)), names)
            if sender.planner.plan(1) is None:
                raise NoRoomError(0, "it is too small or too narrow; use a photo of at least 128x128 pixels")
            # Should every attempt within the measured room fail, promise clearly less.
            left = room() if len(packed) > room() else len(packed) * 3 // 4
            raise NoRoomError(left, f"it has too little texture to hide a change in; {self.more_room}")

        return embed

    def extract(self, picture: Photo, key: Key) -> bytes:
        return receiver.receive(picture.image, key)


METHOD = Robust()
