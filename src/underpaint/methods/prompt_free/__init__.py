"""`prompt-free`: the secret becomes the noise that a new picture grows from (Cai et al.)."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from PIL import Image

from underpaint.carriers.diffusion.angles import CARRYING
from underpaint.errors import BadInputError, NothingFoundError, Remedy, UnderpaintError, UnreadableError
from underpaint.methods.base import Capacity, Hidden, Options, finds
from underpaint.methods.digital import Embedder, NoRoomError, secret_bytes
from underpaint.methods.generated import (
    LARGEST_SEARCHED,
    GeneratedMethod,
    can_generate,
    sizes_like,
    value_count,
)
from underpaint.methods.prompt_free import glance
from underpaint.methods.prompt_free.header import BYTES
from underpaint.metrics import psnr
from underpaint.payload.fit import Refit, flat_picture
from underpaint.payload.keys import Key
from underpaint.payload.pack import pack, unpack
from underpaint.payload.seal import NONCE_BYTES, TAG_BYTES, fresh_nonce
from underpaint.payload.secret import Secret
from underpaint.pictures import FileFormat, Photo, format_named, read_photo

if TYPE_CHECKING:
    from underpaint.methods.prompt_free.sender import Sender
    from underpaint.methods.prompt_free.transceiver import Reading, Transceiver

_BITS_PER_VALUE, _SPARED_VALUES = 0.33, 1280
_PICTURE_SNR = -0.3  # dB, after the worst channel. More would sharpen the secret, and deform the photo.
_CAPACITY_MARGIN = 0.7  # dB, for another passphrase's luck
_LONGEST_SIDE = 65535
# Scores of a glance. A cover is doubted sooner than a picture is searched, so no old secret slips between.
_DOUBTFUL, _LIKELY, _CERTAIN = 5.0, 5.5, 6.3


class PromptFree(GeneratedMethod):
    name = "prompt-free"
    title = "Repaint my photo"
    summary = (
        "Repaints your photo, or a shipped one; a secret picture comes back roughly, and all else exactly."
    )
    paper = 'Cai, Xiao, Deng and Gao, "No Prompt, No Leaks"'
    carries = frozenset({"bytes", "picture"})
    options = frozenset({"survive", "cover", "weights", "size", "backbone", "style", "device"})
    searched_last = takes_references = True
    receiver_needs_own_cover = False
    repainting = CARRYING
    default_channels = ("jpeg:50",)

    def worth_searching(self, picture: Photo, options: Options) -> bool:
        """A style folder is as good as the method's name."""
        return options.style is not None or (not options.backbone and bool(_likely_sizes(picture, options)))

    def may_hold(self, picture: Photo, key: Key, options: Options) -> bool:
        least = _LIKELY if find_spec("torch") else _CERTAIN
        return options.style is not None or bool(self._glanced_sizes(picture, key, options, least))

    def holds_secret(self, picture: Photo, key: Key, options: Options) -> bool:
        if not find_spec("torch"):
            return bool(self._glanced_sizes(picture, key, options, _CERTAIN))
        for size in self._glanced_sizes(picture, key, options, _DOUBTFUL):
            with self._transceiver(key.derive(self.name), options) as transceiver:
                if finds(lambda: transceiver.receive(picture.image, size)):  # noqa: B023
                    return True
        return False

    def _glanced_sizes(
        self, picture: Photo, key: Key, options: Options, least: float
    ) -> list[tuple[int, int]]:
        return [
            size
            for size in _likely_sizes(picture, options)
            if glance.salt_score(picture.image, size, key.derive(self.name)) > least
            or glance.shows_shipped_scene(picture.image, size)
        ]

    @contextmanager
    def _transceiver(self, key: Key, options: Options) -> Iterator["Transceiver"]:
        with self.running(options) as backbone:
            from underpaint.methods.prompt_free.transceiver import Transceiver

            yield Transceiver(backbone, options, key)

    @contextmanager
    def sender(
        self, secret: bytes | Image.Image, size: tuple[int, int], key: Key, nonce: bytes, options: Options
    ) -> Iterator["Sender"]:
        if options.cover and (options.style or options.backbone):
            raise BadInputError(
                "a photo to repaint takes the place of a style folder and of a backbone",
                remedies=[Remedy("leave those out", {"style": None, "backbone": None})],
            )
        with self._transceiver(key, options) as transceiver:
            from underpaint.methods.prompt_free.sender import Sender

            yield Sender(transceiver, secret, size, nonce)

    def sealed_bits(self, size: tuple[int, int]) -> float:
        return _BITS_PER_VALUE * (value_count(size) - _SPARED_VALUES)

    def capacity(self, cover: Photo, options: Options) -> Capacity:
        """A photo is repainted on trial, under a fixed key."""
        if not options.cover:
            return super().capacity(cover, options)
        size, channels = cover.image.size, self.channels(options)
        most = room = self.room(size)
        with self.sender(bytes(most), size, Key(bytes(32)), bytes(NONCE_BYTES), options) as sender:
            header, layout, _ = sender.start
            for _ in sender.paintings(channels, layout.needed_snr(header) + _CAPACITY_MARGIN):
                if (room := _room_at(sender)) >= most:
                    break
        return Capacity(self.name, secret_bytes(min(room, most)), tuple(each.name for each in channels))

    def hide(
        self, secret: Secret, cover: Photo, key: Key, output: FileFormat, options: Options, *, fit: bool
    ) -> Hidden:
        size, original = cover.image.size, None
        if not secret.is_text:
            with suppress(BadInputError):
                original = read_photo(secret.data)
        # A picture's file that is small enough comes back exactly, as any other file does.
        if original is None or (len(secret.data) < 1 << 20 and len(pack(secret)) <= self.room(size)):
            return super().hide(secret, cover, key, output, options, fit=fit)
        picture, flattened = flat_picture(original, self.name, fit)
        if max(picture.size) > _LONGEST_SIDE:
            raise BadInputError(f"{self.name} takes pictures of up to {_LONGEST_SIDE} pixels on a side")
        hidden = self._send(picture, size, key.derive(self.name), output, options)
        return replace(hidden, refit=Refit.of_flat(original, picture.size) if flattened else None)

    def embedder(self, cover: Photo, output: FileFormat, options: Options) -> Embedder:
        def embed(packed: bytes, key: Key) -> Hidden:
            if len(packed) > self.room(cover.image.size):
                raise NoRoomError(self.room(cover.image.size))
            return self._send(packed, cover.image.size, key, output, options)

        return embed

    def _send(
        self,
        secret: bytes | Image.Image,
        size: tuple[int, int],
        key: Key,
        output: FileFormat,
        options: Options,
    ) -> Hidden:
        with self.sender(secret, size, key, fresh_nonce(), options) as sender:
            from underpaint.methods.prompt_free.sender import PAINTINGS

            transceiver, (header, layout, _), readings = sender.transceiver, sender.start, []
            wanted = layout.needed_snr(header)
            if not isinstance(secret, bytes):
                wanted = max(wanted, _PICTURE_SNR)

            def reads_back(picture: Image.Image) -> bool:
                """As the receiver will, who does not have the cover and may not name the method."""
                if options.cover and glance.salt_score(picture, size, key) < _CERTAIN:
                    return False
                readings.append(transceiver.receive(picture, size))
                return not isinstance(secret, bytes) or transceiver.to_bytes(readings[-1]) == secret

            attempts = (
                output.encode(picture)
                for number, picture in enumerate(sender.paintings(self.channels(options), wanted), 1)
                if isinstance(secret, bytes) or sender.snr >= wanted - 0.5 or number == PAINTINGS
            )
            try:
                hidden = self.first_to_survive(attempts, options, reads_back)
            except UnderpaintError:
                if options.cover and isinstance(secret, bytes) and _room_at(sender) < len(secret):
                    raise NoRoomError(_room_at(sender), "repainting it leaves too little texture") from None
                raise
            if isinstance(secret, bytes):
                return hidden
            return replace(hidden, secret_psnr=psnr(secret, transceiver.to_picture(readings[-1])))

    def reveal(self, picture: Photo, key: Key, options: Options) -> Secret:
        if options.size:
            self.check_size(options.size)
        with self._transceiver(key.derive(self.name), options) as transceiver:
            reading = _search(transceiver, picture.image, options)
            if reading.header.kind != BYTES:
                return Secret(format_named("png").encode(transceiver.to_picture(reading)), "secret.png")
            try:
                return unpack(transceiver.to_bytes(reading))
            except NothingFoundError:
                if not reading.knew_prior:
                    raise BadInputError(
                        "this secret needs the sender's photos",
                        remedies=[Remedy("name their folder", supply="style")],
                    ) from None
                raise UnreadableError("this picture has a secret, but is too damaged to read") from None


def _room_at(sender: "Sender") -> int:
    return max(sender.start.layout.sealed_bytes_at(sender.snr - _CAPACITY_MARGIN) - TAG_BYTES, 0)


def _likely_sizes(picture: Photo, options: Options) -> list[tuple[int, int]]:
    if options.size:
        return [options.size] if can_generate(options.size) else []
    return sizes_like(picture.image.size) if max(picture.image.size) <= LARGEST_SEARCHED else []


def _candidate_sizes(picture: Image.Image, key: Key) -> Iterator[tuple[int, int]]:
    """A resized picture no longer tells the size it was made at, but a glance at each of its shape does."""
    yield from (usual := sizes_like(picture.size))
    for size in sizes_like(picture.size, unusual=True):
        if size not in usual and glance.salt_score(picture, size, key) > _DOUBTFUL:
            yield size


def _search(transceiver: "Transceiver", picture: Image.Image, options: Options) -> "Reading":
    for size in [options.size] if options.size else _candidate_sizes(picture, transceiver.key):
        with suppress(NothingFoundError):
            return transceiver.receive(picture, size)
    hint = Remedy("if it was made from a folder of style photos, name that", supply="style")
    raise NothingFoundError(remedies=[] if options.style else [hint])


METHOD = PromptFree()
