"""What every method offers to the API."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from PIL import Image

from underpaint.channels import Channel
from underpaint.errors import BadInputError
from underpaint.files import PathLike, write_file
from underpaint.payload.fit import Refit
from underpaint.payload.keys import Key
from underpaint.payload.secret import Secret
from underpaint.pictures import FileFormat, Photo, format_named, read_picture


@dataclass(frozen=True)
class Options:
    """Whatever a method needs besides the pictures and the key. Each method names those it takes."""

    survive: tuple[Channel, ...] = ()
    cover: Image.Image | None = None  # at the receiver, and for a method that generates
    key_image: Image.Image | None = None
    weights: Path | None = None
    size: tuple[int, int] | None = None  # of a generated picture
    backbone: str | None = None
    prompt: str | None = None
    style: Path | None = None
    device: str | None = None


@dataclass(frozen=True)
class Hidden:
    """A finished picture file that has been read back."""

    data: bytes = field(repr=False)
    method: str
    psnr: float | None  # of the decoded file against the cover, over RGB; None for a generated picture
    survives: tuple[str, ...] = ()  # the channels it was read back through
    refit: Refit | None = None  # set when `fit` changed the secret
    secret_psnr: float | None = None  # set when the secret comes back close, not exact
    first_frame_only: bool = False  # the cover was an animation

    @property
    def image(self) -> Image.Image:
        return read_picture(self.data)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        write_file(path, self.data, force=force)


@dataclass(frozen=True)
class Capacity:
    method: str
    bytes: int  # the longest incompressible secret; a file's name counts, plus one
    survives: tuple[str, ...] = ()
    picture_size: tuple[int, int] | None = None  # for methods that carry a picture, not bytes


class Method(ABC):
    name: ClassVar[str]
    options: ClassVar[frozenset[str]] = frozenset()
    needs_cover_to_reveal: ClassVar[bool] = False
    generates: ClassVar[bool] = False  # it makes its own picture
    slow_to_search: ClassVar[bool] = False  # even a miss needs networks, so reveal tries it only if named

    def canvas(self, options: Options) -> Photo:
        """For a method that generates: a blank of the picture's size, which stands in for the cover."""
        raise BadInputError(f"{self.name} needs a photo to hide in; name one with --cover")

    def default_format(self, cover: Photo) -> FileFormat:
        return format_named("png")

    def check_lossless(self, output: FileFormat, cover: Image.Image) -> None:
        if not output.lossless:
            raise BadInputError(f"{self.name} does not survive {output.name}; save the picture as .png")
        output.check(cover)
        if not output.keeps_samples(cover):
            raise BadInputError(
                f"{output.name} cannot keep this cover's colours as they are; save it as .png"
            )

    @abstractmethod
    def hide(
        self, secret: Secret, cover: Photo, key: Key, output: FileFormat, options: Options, *, fit: bool
    ) -> Hidden: ...

    @abstractmethod
    def reveal(self, picture: Photo, key: Key, options: Options) -> Secret: ...

    @abstractmethod
    def capacity(self, cover: Photo, options: Options) -> Capacity: ...
