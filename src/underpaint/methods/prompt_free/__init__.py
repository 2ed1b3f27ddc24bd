"""`prompt-free`: the secret becomes the noise that a new picture grows from (Cai et al.)."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from PIL import Image

from underpaint.carriers.diffusion.angles import CARRYING
from underpaint.errors import BadInputError, NothingFoundError, UnreadableError
from underpaint.methods.base import Hidden, Options
from underpaint.methods.digital import Embedder, NoRoomError
from underpaint.methods.generated import DEFAULT_SIZE, GeneratedMethod, can_generate, value_count
from underpaint.methods.prompt_free.header import BYTES
from underpaint.methods.prompt_free.noise import HEADER_VALUES
from underpaint.metrics import psnr
from underpaint.payload.fit import Refit, flat_picture
from underpaint.payload.keys import Key
from underpaint.payload.pack import pack, unpack
from underpaint.payload.secret import Secret
from underpaint.pictures import FileFormat, Photo, format_named, read_photo

if TYPE_CHECKING:
    from underpaint.methods.prompt_free.transceiver import Reading, Transceiver

_HIGHEST_RATE = 0.33
_ATTEMPTS = 3  # each with another prior, and some hold more than others
_LONGEST_SIDE = 65535


class PromptFree(GeneratedMethod):
    name = "prompt-free"
    title = "Picture in a painted one"
    summary = "Paints a new picture that gives back a secret picture roughly, and all else exactly."
    carries = frozenset({"bytes", "picture"})
    receiver_needs = ("method",)
    options = frozenset({"survive", "weights", "size", "backbone", "style", "device"})
    takes_references = True
    repainting = CARRYING
    default_channels = ("jpeg:50",)

    def worth_searching(self, picture: Photo, options: Options) -> bool:
        """Even a miss needs networks. A style folder is as good as the method's name."""
        return options.style is not None

    def sealed_bits(self, size: tuple[int, int]) -> float:
        return _HIGHEST_RATE * (value_count(size) - HEADER_VALUES)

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
        return replace(hidden, refit=Refit(picture.size, picture.size) if flattened else None)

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
        with self.running(options) as backbone:
            from underpaint.methods.prompt_free.transceiver import Transceiver

            transceiver, figures = Transceiver(backbone, options, key), []

            def reads_back(picture: Image.Image) -> bool:
                reading = transceiver.receive(picture, size)
                if isinstance(secret, bytes):
                    return transceiver.to_bytes(reading) == secret
                figures.append(psnr(secret, transceiver.to_picture(reading)))
                return True

            attempts = (output.encode(transceiver.send(secret, size)) for _ in range(_ATTEMPTS))
            hidden = self.first_to_survive(attempts, options, reads_back)
        return replace(hidden, secret_psnr=figures[-1] if figures else None)

    def reveal(self, picture: Photo, key: Key, options: Options) -> Secret:
        if options.size:
            self.check_size(options.size)
        with self.running(options) as backbone:
            from underpaint.methods.prompt_free.transceiver import Transceiver

            transceiver = Transceiver(backbone, options, key.derive(self.name))
            reading = _search(transceiver, picture.image, options)
            if reading.header.kind != BYTES:
                return Secret(format_named("png").encode(transceiver.to_picture(reading)), "secret.png")
            try:
                return unpack(transceiver.to_bytes(reading))
            except NothingFoundError:
                if not reading.knew_prior:
                    raise BadInputError(
                        "this secret needs the sender's photos; name their folder with --style"
                    ) from None
                raise UnreadableError("this picture has a secret, but is too damaged to read") from None


def _search(transceiver: "Transceiver", picture: Image.Image, options: Options) -> "Reading":
    """A resized picture no longer tells the size it was made at."""
    likely = [picture.size, DEFAULT_SIZE] if abs(picture.width - picture.height) <= 1 else [picture.size]
    for candidate in [options.size] if options.size else filter(can_generate, dict.fromkeys(likely)):
        with suppress(NothingFoundError):
            return transceiver.receive(picture, candidate)
    hint = "" if options.style else "; if it was made with --style, name that folder"
    raise NothingFoundError(f"{NothingFoundError()}{hint}")


METHOD = PromptFree()
