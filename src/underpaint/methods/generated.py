"""Methods that make their own picture."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from PIL import Image

from underpaint.carriers.diffusion.angles import Angles
from underpaint.channels import Channel
from underpaint.errors import BadInputError, NothingFoundError, UnderpaintError, needs_neural_extra
from underpaint.methods.base import Capacity, Hidden, Options
from underpaint.methods.digital import PackingMethod, secret_bytes
from underpaint.payload.keys import Key
from underpaint.payload.seal import TAG_BYTES
from underpaint.pictures import FORMATS, Photo, read_photo, read_picture
from underpaint.progress import tracked

if TYPE_CHECKING:
    from underpaint.carriers.diffusion.backbone import Backbone

DEFAULT_SIZE = 512, 512
SIDE_STEP = 64
_SIDES = range(256, 1024 + 1, SIDE_STEP)
_PIXELS_PER_VALUE = 16  # four latent values for each 8x8 pixels


def can_generate(size: tuple[int, int]) -> bool:
    return all(side in _SIDES for side in size)


def value_count(size: tuple[int, int]) -> int:
    return size[0] * size[1] // _PIXELS_PER_VALUE


def choice_of(key: Key) -> int:
    return int(key.derive("prior").words(1)[0])


def _size_like(photo: Image.Image) -> tuple[int, int]:
    stretch = (photo.width / photo.height) ** 0.5
    width, height = (
        min(_SIDES, key=lambda side: abs(side - DEFAULT_SIZE[0] * x)) for x in (stretch, 1 / stretch)
    )
    return width, height


class GeneratedMethod(PackingMethod):
    generates = needs_networks = survives_sharing = True
    formats = FORMATS
    more_room = "use a larger --size"
    default_channels: ClassVar[tuple[str, ...]]
    takes_references: ClassVar[bool]
    repainting: ClassVar[Angles]

    @abstractmethod
    def sealed_bits(self, size: tuple[int, int]) -> float:
        """The most that a picture of this size carries through the default channels."""

    def room(self, size: tuple[int, int]) -> int:
        return int(self.sealed_bits(size)) // 8 - TAG_BYTES

    def blank(self, options: Options) -> Photo:
        size = options.size or (_size_like(options.cover) if options.cover else DEFAULT_SIZE)
        self.check_size(size)
        return read_photo(Image.new("RGB", size))

    def check_size(self, size: tuple[int, int]) -> None:
        if not can_generate(size):
            raise BadInputError(
                f"--size takes sides from {_SIDES[0]} to {_SIDES[-1]} that are multiples of {SIDE_STEP}"
            )

    def channels(self, options: Options) -> tuple[Channel, ...]:
        return options.survive or tuple(map(Channel.parse, self.default_channels))

    def capacity(self, cover: Photo, options: Options) -> Capacity:
        if options.survive:
            raise BadInputError(f"{self.name} has one capacity for each size; only hide takes --survive")
        return Capacity(self.name, secret_bytes(self.room(cover.image.size)), self.default_channels)

    @contextmanager
    def running(self, options: Options) -> Iterator["Backbone"]:
        """Entering this imports torch."""
        with needs_neural_extra(self.name):
            import torch

            from underpaint.carriers.diffusion.bundled import BundledBackbone
            from underpaint.carriers.diffusion.stable import StableBackbone
            from underpaint.neural.devices import device_named

            device = device_named(options.device)
            with torch.no_grad():
                if options.backbone:
                    yield StableBackbone(
                        options.backbone, options.weights, device, adapted=self.takes_references
                    )
                else:
                    yield BundledBackbone(options.weights, device, self.repainting)

    def first_to_survive(
        self, attempts: Iterable[bytes], options: Options, reads_back: Callable[[Image.Image], bool]
    ) -> Hidden:
        """`attempts` are finished files, made only as they are needed."""
        for data in attempts:
            if (lost := self._first_loss(data, options, reads_back)) is None:
                return Hidden(data, self.name, None, tuple(each.name for each in self.channels(options)))
        photos = ", a photo with more texture" if options.cover or options.style else ""
        raise UnderpaintError(
            f"the secret did not come back after the channel {lost}; use a shorter secret{photos}, "
            "a larger --size or a milder --survive"
        )

    def _first_loss(
        self, data: bytes, options: Options, reads_back: Callable[[Image.Image], bool]
    ) -> str | None:
        """The first channel after which the saved file does not give the secret back."""
        saved, rng = read_picture(data), np.random.default_rng(0)
        for channel in tracked([*self.channels(options), Channel.parse("none")], "Reading it back"):
            try:
                if not reads_back(channel.apply(saved, rng)):
                    return channel.name
            except NothingFoundError:
                return channel.name
        return None
