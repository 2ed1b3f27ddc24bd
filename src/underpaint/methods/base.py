"""What every method offers to the API."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from PIL import Image

from underpaint.errors import BadInputError, NewerFormatError, NothingFoundError, Remedy, UnreadableError
from underpaint.methods.options import Options
from underpaint.payload.fit import Refit
from underpaint.payload.keys import Key
from underpaint.payload.secret import Secret
from underpaint.pictures import (
    LOSSLESS_FORMATS,
    FileFormat,
    Photo,
    format_for,
    format_named,
    format_of,
    read_photo,
    read_picture,
)
from underpaint.pictures.folders import PICTURE_SUFFIXES
from underpaint.support.files import PathLike, write_file

__all__ = ["Capacity", "Hidden", "Method", "Options", "Protection", "Room", "finds"]


@dataclass(frozen=True)
class Protection:
    """What a picture outlasts, in words that anyone knows. Each phrase follows "It survives" or "not"."""

    name: str  # also a value of `survive`, which demands it
    survives: str
    fails: str


@dataclass(frozen=True)
class Room:
    protection: Protection
    bytes: int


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
    protection: Protection | None = None  # set by a method that chooses among levels
    dropped: tuple[str, ...] = ()  # what the cover had and a person would miss
    notes: tuple[str, ...] = ()  # sentences for the person who hid it

    @property
    def format(self) -> FileFormat:
        return format_of(self.data) or format_named("png")

    @property
    def is_fragile(self) -> bool:
        """Whether it has to travel untouched."""
        return not (self.survives or self.protection)

    @property
    def image(self) -> Image.Image:
        return read_picture(self.data)

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """A picture's suffix gives that format, if the secret is sure to outlast the conversion."""
        named = Path(path).suffix.lower() in PICTURE_SUFFIXES
        write_file(path, self._converted(format_for(path)) if named else self.data, force=force)

    def _converted(self, wanted: FileFormat) -> bytes:
        if wanted.name == self.format.name:
            return self.data
        saved = read_photo(self.data)
        in_pixels = self.format.lossless or not self.is_fragile  # and not in a JPEG's coefficients
        if not (in_pixels and wanted.lossless and wanted.keeps_samples(saved.image)):
            raise BadInputError(
                f"this picture is a {self.format.name}, and as {wanted.name} it could lose the secret; "
                f'save it as .{self.format.suffix}, or hide again with format="{wanted.suffix}"'
            )
        metadata = saved.metadata if wanted.holds_metadata else wanted.metadata
        return replace(wanted, metadata=metadata).encode(saved.image)

    def _repr_png_(self) -> bytes:
        return format_named("png").encode(self.image)


@dataclass(frozen=True)
class Capacity:
    method: str
    bytes: int  # the longest incompressible secret; a file's name counts, plus one
    survives: tuple[str, ...] = ()
    picture_size: tuple[int, int] | None = None  # for methods that carry a picture, not bytes
    levels: tuple[Room, ...] = ()  # toughest first, for a method that chooses among them

    def less(self, overhead: int) -> Self:
        levels = tuple(replace(room, bytes=max(room.bytes - overhead, 0)) for room in self.levels)
        return replace(self, bytes=max(self.bytes - overhead, 0), levels=levels)


def finds(search: Callable[[], object]) -> bool:
    try:
        search()
    except (UnreadableError, NewerFormatError):
        return True
    except NothingFoundError:
        return False
    return True


class Method(ABC):
    """The attributes tell the API, the lab, the command line and the page all that they need to know."""

    name: ClassVar[str]
    title: ClassVar[str] = ""  # what a person would choose it for, in a few words
    summary: ClassVar[str] = ""  # one plain sentence
    paper: ClassVar[str] = ""  # the publication that it implements, if any
    carries: ClassVar[frozenset[str]] = frozenset({"bytes"})  # exact "bytes", or a scrambled "picture"
    survives_sharing: ClassVar[bool] = False
    levels: ClassVar[tuple[str, ...]] = ()  # the names of its protections, toughest first
    needs_networks: ClassVar[bool] = False
    generates: ClassVar[bool] = False  # it makes its own picture
    searched_last: ClassVar[bool] = False  # a miss is slow, so `reveal` tries it after the rest
    formats: ClassVar[tuple[str, ...]] = LOSSLESS_FORMATS
    receiver_needs: ClassVar[tuple[str, ...]] = ()  # arguments of `reveal`, besides the passphrase
    options: ClassVar[frozenset[str]] = frozenset()
    usual_payload: ClassVar[float] = 0.1  # bits a pixel, in the lab

    @classmethod
    def description(cls) -> dict[str, Any]:
        values = {name: getattr(cls, name) for name in Method.__annotations__}
        return {name: sorted(x) if isinstance(x, frozenset) else x for name, x in values.items()}

    def worth_searching(self, picture: Photo, options: Options) -> bool:
        """Whether a `reveal` that names no method should try this one."""
        possible = "jpg" in self.formats or not picture.is_jpeg
        return possible and set(self.receiver_needs) <= set(options.given())

    def may_hold(self, picture: Photo, key: Key, options: Options) -> bool:
        """A quick look, which spares a `reveal` that names no method a slow search."""
        return True

    def holds_secret(self, picture: Photo, key: Key, options: Options) -> bool:
        """Override this where a header tells sooner than the whole secret."""
        return finds(lambda: self.reveal(picture, key, options))

    def check_options(self, options: Options) -> None:
        for name in options.given():
            if name not in self.options:
                raise BadInputError(
                    f"the option {name.replace('_', '-')} does not apply to {self.name}",
                    remedies=[Remedy("leave it out", {name: None})],
                    about=name,
                )

    def blank(self, options: Options) -> Photo:
        """For a method that generates: a blank of the picture's size, which stands in for the cover."""
        raise BadInputError(
            f"{self.name} needs a photo to hide in",
            remedies=[Remedy("choose one", supply="cover")],
            about="cover",
        )

    def quick_capacity(self, cover: Photo, options: Options) -> Capacity:
        """For planning albums and advice. Override this where `capacity` is slow, and err on the low side."""
        return self.capacity(cover, options)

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
