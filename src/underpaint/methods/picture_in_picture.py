"""Methods that carry the secret picture itself, through trained networks."""

from abc import abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from PIL import Image

from underpaint.carriers.analog.header import HEADER_SAMPLES, Header, read_header, symbol_places, write_header
from underpaint.carriers.analog.link import Modem, Plan
from underpaint.errors import (
    BadInputError,
    DoesNotFitError,
    NothingFoundError,
    OtherWeightsError,
    Remedy,
    needs_neural_extra,
)
from underpaint.methods.base import Capacity, Hidden, Method, Options, finds
from underpaint.metrics import psnr
from underpaint.payload.fit import Refit, flat_picture, secret_picture
from underpaint.payload.keys import Key
from underpaint.payload.seal import fresh_nonce
from underpaint.payload.secret import Secret
from underpaint.pictures import (
    FileFormat,
    Photo,
    colour_samples,
    digest,
    format_named,
    read_picture,
    to_rgb,
    with_samples,
)
from underpaint.support.arrays import Bytes

if TYPE_CHECKING:
    from underpaint.carriers.analog.coder import BodyFactory
    from underpaint.carriers.analog.loading import Weights

_SMALLEST_COVER = 32 * 32
_REVEALED_NAME = "secret.png"


def _samples(image: Image.Image) -> Bytes:
    return colour_samples(to_rgb(image)).reshape(-1)


class PictureInPictureMethod(Method):
    carries = frozenset({"picture"})
    needs_networks = True
    keyed: ClassVar[bool] = False  # whether the networks see a key image
    modem: ClassVar[Modem]

    @abstractmethod
    def body(self) -> "BodyFactory":
        """The paper's network. Calling this imports torch."""

    def load(self, path: Path | None) -> "Weights":
        with needs_neural_extra(self.name):
            from underpaint.carriers.analog.loading import load_weights
        return load_weights(path, self.name, self.body(), keyed=self.keyed)

    def capacity(self, cover: Photo, options: Options) -> Capacity:
        self._check_cover(cover.image)
        return Capacity(self.name, 0, picture_size=cover.image.size)

    def hide(
        self, secret: Secret, cover: Photo, key: Key, output: FileFormat, options: Options, *, fit: bool
    ) -> Hidden:
        background = to_rgb(cover.image)
        self.check_lossless(output, background)
        self._check_cover(background)
        picture, refit = self._sized(secret, background.size, fit)
        weights = self.load(options.weights)
        if weights.key_image and weights.key_image != (options.key_image and digest(options.key_image).hex()):
            raise BadInputError(
                f"{options.weights} was fitted to a key image",
                remedies=[Remedy("name that one", supply="key_image")],
            )
        from underpaint.carriers.analog.inference import encode

        nonce, bound = fresh_nonce(), self._bind(key, cover.image, options.key_image)
        room = 3 * background.width * background.height - HEADER_SAMPLES
        signal, plan = encode(weights.coder, picture.convert("RGB"), options.key_image, room, self.modem)
        symbols, stage_levels = plan.send(signal, bound.derive("link", nonce))
        del signal
        samples = _samples(background)
        places = symbol_places(bound, nonce, len(symbols), len(samples))
        samples[places] = self.modem.write(samples[places], symbols, bound.derive("modem", nonce))
        grey = picture.mode == "L"
        levels = (each.tobytes() for each in (stage_levels, plan.strength, plan.importance))
        header = Header(weights.fingerprint, picture.size, grey, *levels, nonce=nonce)
        write_header(samples, header, bound)
        del symbols, places
        data = output.encode(with_samples(background, samples))
        del samples

        saved = read_picture(data)
        revealed = self._reveal_picture(saved, background, bound, options)
        return Hidden(
            data, self.name, psnr(background, saved), refit=refit, secret_psnr=psnr(picture, revealed)
        )

    def reveal(self, picture: Photo, key: Key, options: Options) -> Secret:
        cover = options.cover or picture.image
        if cover.size != picture.image.size:
            raise NothingFoundError
        bound = self._bind(key, cover, options.key_image)
        revealed = self._reveal_picture(picture.image, cover, bound, options)
        return Secret(format_named("png").encode(revealed), _REVEALED_NAME)

    def holds_secret(self, picture: Photo, key: Key, options: Options) -> bool:
        return finds(lambda: read_header(_samples(picture.image), self._bind(key, picture.image, None)))

    def _reveal_picture(
        self, container: Image.Image, cover: Image.Image, key: Key, options: Options
    ) -> Image.Image:
        samples = _samples(container)
        header = read_header(samples, key)  # before torch is imported, which a miss need not wait for
        weights = self.load(options.weights)
        if header.weights != weights.fingerprint:
            raise OtherWeightsError
        from underpaint.carriers.analog.inference import decode, grid_of

        channels, grid = weights.coder.skip.channels, grid_of(header.size, weights.coder.config.patch)
        room = len(samples) - HEADER_SAMPLES
        stage_levels, strength, importance = (
            np.frombuffer(each, np.uint8)
            for each in (header.stage_levels, header.strength, header.importance)
        )
        plan = Plan(strength[:channels], importance[:channels], grid, room, self.modem)
        places = symbol_places(key, header.nonce, plan.symbol_count, len(samples))
        samples = samples[places]
        reference = _samples(cover)[places] if "cover" in self.receiver_needs else samples
        symbols = self.modem.read(samples, reference, header.key_for(key, "modem"))
        del places, samples, reference
        received = plan.receive(symbols, stage_levels, header.key_for(key, "link"))
        del symbols
        revealed = decode(weights.coder, received, plan, options.key_image, header.size)
        return revealed.convert("L") if header.grey else revealed

    def _bind(self, key: Key, cover: Image.Image, key_image: Image.Image | None) -> Key:
        """Mix into the key every picture the receiver must have, so that a wrong one finds nothing."""
        shared = [cover if "cover" in self.receiver_needs else None, key_image]
        return key.derive(self.name, b"".join(digest(picture) for picture in shared if picture))

    def _check_cover(self, cover: Image.Image) -> None:
        if cover.width * cover.height < _SMALLEST_COVER:
            raise DoesNotFitError(f"{self.name} needs a cover of at least 32x32 pixels")

    def _sized(self, secret: Secret, size: tuple[int, int], fit: bool) -> tuple[Image.Image, Refit | None]:
        original = secret_picture(secret, f"{self.name} hides pictures only; robust hides texts and files")
        too_large = original.image.width * original.image.height > size[0] * size[1]
        if too_large and not fit:
            raise DoesNotFitError(
                f"the secret is {original.image.width}x{original.image.height} and the cover holds "
                f"{size[0]}x{size[1]}",
                remedies=[Remedy("shrink it", {"fit": True}), Remedy("use a larger cover", supply="cover")],
            )
        picture, lossy = flat_picture(original, self.name, fit)
        if too_large:
            scale = (size[0] * size[1] / (picture.width * picture.height)) ** 0.5
            width, height = (min(max(int(side * scale), 1), size[0] * size[1]) for side in picture.size)
            picture = picture.resize((width, height), Image.Resampling.LANCZOS)
        return picture, Refit.of_flat(original, picture.size) if too_large or lossy else None
