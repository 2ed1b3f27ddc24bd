"""Methods that make their own picture."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from PIL import Image

from underpaint.carriers.diffusion.angles import Angles
from underpaint.channels import Channel
from underpaint.errors import (
    BadInputError,
    NothingFoundError,
    OtherWeightsError,
    Remedy,
    UnderpaintError,
    needs_neural_extra,
)
from underpaint.methods.base import Capacity, Hidden, Options
from underpaint.methods.digital import PackingMethod, secret_bytes
from underpaint.neural import hub
from underpaint.payload.keys import Key
from underpaint.payload.seal import TAG_BYTES
from underpaint.pictures import FORMATS, Photo, read_photo, read_picture
from underpaint.progress import tracked

if TYPE_CHECKING:
    from underpaint.carriers.diffusion.backbone import Backbone

DEFAULT_SIZE = 512, 512
SIDE_STEP = 64
LARGEST_SEARCHED = 2048  # pixels on a side, where no method is named
_SIDES = range(256, 1024 + 1, SIDE_STEP)
_SHIPPED_SCENE = (
    "This picture shows one of a few scenes that ship with underpaint, and they can be recognised. "
    "To repaint a photo of your own, give it as the cover (--cover)."
)
_PIXELS_PER_VALUE = 16  # four latent values for each 8x8 pixels


def can_generate(size: tuple[int, int]) -> bool:
    return all(side in _SIDES for side in size)


def value_count(size: tuple[int, int]) -> int:
    return size[0] * size[1] // _PIXELS_PER_VALUE


def choice_of(key: Key) -> int:
    return int(key.derive("prior").words(1)[0])


def _size_for(shape: float) -> tuple[int, int]:
    """With about the default's area. `shape` is the width over the height."""
    width, height = (
        min(_SIDES, key=lambda side: abs(side - DEFAULT_SIZE[0] * x)) for x in (shape**0.5, shape**-0.5)
    )
    return width, height


_USUAL_SIZES = sorted({_size_for(1.02**power) for power in range(-80, 81)})


def sizes_like(size: tuple[int, int], *, unusual: bool = False) -> list[tuple[int, int]]:
    """The sizes that a picture may have been made at, its own first. An `unusual` one was asked for."""
    width, height = size
    known = product(_SIDES, _SIDES) if unusual else _USUAL_SIZES
    alike = [(w, h) for w, h in known if abs(w * height - h * width) <= 1.5 * max(w, h)]
    return list(filter(can_generate, dict.fromkeys([size, *alike])))


def other_weights(options: Options) -> BadInputError:
    if not options.backbone:
        return OtherWeightsError()
    return BadInputError(
        f"this picture was made with another model than {options.backbone} is now, or with other weights",
        remedies=[Remedy("name the sender's copy of the model", supply="backbone")],
    )


class GeneratedMethod(PackingMethod):
    generates = needs_networks = survives_sharing = True
    formats = FORMATS
    downloads = (hub.AUTOENCODER,)
    default_channels: ClassVar[tuple[str, ...]]
    takes_references: ClassVar[bool]
    receiver_needs_own_cover: ClassVar[bool] = True  # the photo that was given as the cover
    repainting: ClassVar[Angles]

    @classmethod
    def description(cls) -> dict[str, Any]:
        return super().description() | {"receiver_needs_own_cover": cls.receiver_needs_own_cover}

    @abstractmethod
    def sealed_bits(self, size: tuple[int, int]) -> float:
        """The most that a picture of this size carries through the default channels."""

    def room(self, size: tuple[int, int]) -> int:
        return int(self.sealed_bits(size)) // 8 - TAG_BYTES

    def blank(self, options: Options) -> Photo:
        size = options.size or (
            _size_for(options.cover.width / options.cover.height) if options.cover else DEFAULT_SIZE
        )
        self.check_size(size)
        return read_photo(Image.new("RGB", size))

    def check_size(self, size: tuple[int, int]) -> None:
        if not can_generate(size):
            raise BadInputError(
                f"a size has sides from {_SIDES[0]} to {_SIDES[-1]} that are multiples of {SIDE_STEP}",
                about="size",
            )

    def channels(self, options: Options) -> tuple[Channel, ...]:
        return options.survive or tuple(map(Channel.parse, self.default_channels))

    def capacity(self, cover: Photo, options: Options) -> Capacity:
        if options.survive:
            raise BadInputError(
                f"{self.name} has one capacity for each size, and only hide takes a channel to survive",
                about="survive",
            )
        return Capacity(self.name, secret_bytes(self.room(cover.image.size)), self.default_channels)

    def quick_capacity(self, cover: Photo, options: Options) -> Capacity:
        return GeneratedMethod.capacity(self, cover, replace(options, survive=()))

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
        notes = () if options.cover or options.style or options.backbone else (_SHIPPED_SCENE,)
        for data in attempts:
            if (lost := self._first_loss(data, options, reads_back)) is None:
                survives = tuple(each.name for each in self.channels(options))
                return Hidden(data, self.name, None, survives, notes=notes)
        remedies = [Remedy("use a shorter secret"), Remedy("make a larger picture", supply="size")]
        if options.cover:
            remedies.append(Remedy("repaint a photo with more texture", supply="cover"))
        if options.survive:
            remedies.append(Remedy("ask for a milder channel", supply="survive"))
        raise UnderpaintError(f"the secret did not come back after the channel {lost}", remedies=remedies)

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
