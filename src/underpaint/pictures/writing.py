"""The formats a picture can be saved in, and what each can hold."""

import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PIL import Image

from underpaint.errors import BadInputError
from underpaint.pictures.colour import has_alpha, to_rgb, to_srgb, with_even_steps
from underpaint.pictures.decoders import identify
from underpaint.pictures.encoders import ENCODERS, SMALL_PIXELS, Settings
from underpaint.pictures.metadata import Metadata
from underpaint.support.files import PathLike


@dataclass(frozen=True)
class FileFormat:
    """A format, with the settings and the metadata that a picture will be saved with."""

    name: str
    suffixes: tuple[str, ...]
    lossless: bool
    options: Settings = field(default_factory=dict)
    holds_alpha: bool = True
    holds_metadata: bool = True  # a colour profile too
    modes: tuple[str, ...] = ("L", "LA", "RGB", "RGBA")
    longest_side: int = 2**31 - 1
    metadata: Metadata = field(default_factory=Metadata)
    evens_steps: bool = False  # for a method whose changes are large enough to see
    most_bytes: int | None = None
    smaller: tuple[Settings, ...] = ()  # tried in turn while a file is over `most_bytes`
    better: tuple[Settings, ...] = ()  # the steps of `finer`

    @property
    def suffix(self) -> str:
        return self.suffixes[0]

    @property
    def mime(self) -> str:
        return "image/heic" if self.name == "HEIF" else f"image/{self.name.lower()}"

    @property
    def quality(self) -> int | None:
        """On the encoder's own scale. None if lossless, or if a JPEG has its cover's tables."""
        return None if self.lossless else self.options.get("quality")

    def finer(self) -> "FileFormat | None":
        """The next better quality, whatever its size, for a secret that this one would erase."""
        if not self.better:
            return None
        return replace(self, options=self.options | self.better[0], smaller=(), better=self.better[1:])

    def check(self, image: Image.Image) -> None:
        if has_alpha(image) and not self.holds_alpha:
            raise BadInputError(f"{self.name} cannot keep this picture's transparency; save it as .png")
        if max(image.size) > self.longest_side:
            raise BadInputError(f"{self.name} holds at most {self.longest_side} px a side; save it as .png")

    def keeps_samples(self, image: Image.Image) -> bool:
        return image.mode in self.modes and (self.holds_metadata or "icc_profile" not in image.info)

    def prepare(self, image: Image.Image) -> Image.Image:
        """The pixels that `encode` will store: in sRGB if the format cannot carry them as they are."""
        self.check(image)
        image = with_even_steps(image) if self.evens_steps else image
        if self.keeps_samples(image):
            return image
        return to_rgb(image) if self.holds_metadata else to_srgb(image)

    def encode(self, image: Image.Image, **options: Any) -> bytes:
        """The file's bytes. Nothing but the colour space and `metadata` is written beside the pixels."""
        image, settings = self.prepare(image), self.options | options
        if not self.lossless and image.mode.startswith("RGB") and image.width * image.height <= SMALL_PIXELS:
            settings = {"subsampling": "4:4:4"} | settings
        for step in ({}, *self.smaller):
            data = ENCODERS[self.name](image, self.metadata, settings | step)
            if len(data) <= (self.most_bytes or 0):
                break
        return data


_COLOUR = ("RGB", "RGBA")
_FORMATS = (
    # On photos, run-length deflate is about as small as the default and several times faster.
    FileFormat("PNG", ("png",), True, {"compress_type": zlib.Z_RLE}),
    FileFormat(
        "JPEG", ("jpg", "jpeg", "jpe", "jfif"), False, {"quality": 95}, holds_alpha=False, longest_side=65500
    ),
    FileFormat(
        "WEBP",
        ("webp",),
        True,
        {"lossless": True, "exact": True, "quality": 0, "method": 1},
        modes=_COLOUR,
        longest_side=16383,
    ),
    FileFormat("AVIF", ("avif",), False, {"quality": 95, "speed": 9}, modes=_COLOUR, longest_side=16384),
    FileFormat("HEIF", ("heic", "heif"), False, {"quality": 85}, longest_side=16384),
    FileFormat("TIFF", ("tif", "tiff"), True),
    FileFormat("BMP", ("bmp",), True, holds_alpha=False, holds_metadata=False),
)
FORMATS = tuple(each.suffix for each in _FORMATS)
LOSSLESS_FORMATS = tuple(each.suffix for each in _FORMATS if each.lossless)
BY_NAME = {each.name: each for each in _FORMATS}


def format_named(name: str) -> FileFormat:
    for candidate in _FORMATS:
        if name.lower().removeprefix(".") in candidate.suffixes:
            return candidate
    choices = ", ".join("." + suffix for suffix in FORMATS)
    raise BadInputError(f"cannot save a picture as {name!r}; use one of {choices}")


def format_for(path: PathLike) -> FileFormat:
    return format_named(Path(path).suffix or Path(path).name)


def format_of(data: bytes) -> FileFormat | None:
    """What these bytes are, if it is a format that can be written."""
    return BY_NAME.get(identify(data) or "")
