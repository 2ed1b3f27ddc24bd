"""The formats a picture can be saved in, and what each can hold."""

import io
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from PIL import Image

from underpaint.errors import BadInputError
from underpaint.pictures.colour import has_alpha, to_srgb
from underpaint.support.files import PathLike

_SMALL_PIXELS = 4_000_000  # up to here, halving the colour resolution would show


@dataclass(frozen=True)
class FileFormat:
    name: str
    suffixes: tuple[str, ...]
    lossless: bool
    options: dict[str, Any] = field(default_factory=dict)
    holds_alpha: bool = True
    holds_profile: bool = True
    modes: tuple[str, ...] = ("L", "LA", "RGB", "RGBA")
    longest_side: int = 2**31 - 1

    def check(self, image: Image.Image) -> None:
        if has_alpha(image) and not self.holds_alpha:
            raise BadInputError(f"{self.name} cannot keep this picture's transparency; save it as .png")
        if max(image.size) > self.longest_side:
            raise BadInputError(f"{self.name} holds at most {self.longest_side} px a side; save it as .png")

    def keeps_samples(self, image: Image.Image) -> bool:
        return image.mode in self.modes and (self.holds_profile or "icc_profile" not in image.info)

    def prepare(self, image: Image.Image) -> Image.Image:
        """The pixels that `encode` will store: in sRGB if the format cannot carry them as they are."""
        self.check(image)
        return image if self.keeps_samples(image) else to_srgb(image)

    def encode(self, image: Image.Image, **options: Any) -> bytes:
        """The file's bytes. The colour profile is the only metadata written."""
        image, stream = self.prepare(image), io.BytesIO()
        if not self.lossless and image.mode.startswith("RGB") and image.width * image.height <= _SMALL_PIXELS:
            options = {"subsampling": "4:4:4"} | options
        image.save(
            stream, self.name, **{"icc_profile": image.info.get("icc_profile")} | self.options | options
        )
        return stream.getvalue()


_COLOUR = ("RGB", "RGBA")
_FORMATS = (
    # On photos, run-length deflate is about as small as the default and several times faster.
    FileFormat("PNG", ("png",), True, {"compress_type": zlib.Z_RLE}),
    FileFormat("JPEG", ("jpg", "jpeg"), False, {"quality": 95}, holds_alpha=False, longest_side=65500),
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
    FileFormat("BMP", ("bmp",), True, holds_alpha=False, holds_profile=False),
)
FORMATS = tuple(each.suffixes[0] for each in _FORMATS)
LOSSLESS_FORMATS = tuple(each.suffixes[0] for each in _FORMATS if each.lossless)


def format_named(name: str) -> FileFormat:
    for candidate in _FORMATS:
        if name.lower().removeprefix(".") in candidate.suffixes:
            return candidate
    choices = ", ".join("." + suffix for suffix in FORMATS)
    raise BadInputError(f"cannot save a picture as {name!r}; use one of {choices}")


def format_for(path: PathLike) -> FileFormat:
    return format_named(Path(path).suffix or Path(path).name)
