"""What is hidden and what comes back."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from PIL import Image

from underpaint.errors import BadInputError
from underpaint.pictures import format_named, read_picture
from underpaint.support.files import PathLike, read_file, write_file
from underpaint.support.text import is_control

MAX_SECRET_BYTES = 64 << 20
MAX_NAME_BYTES = 255
_BINARY = re.compile("[\0-\x08\x0e-\x1a\x1c-\x1f\udc80-\udcff]")


@dataclass(frozen=True)
class Secret:
    """A text, a named file, or bare bytes."""

    data: bytes = field(repr=False)
    name: str | None = None
    is_text: bool = False

    def __post_init__(self) -> None:
        if len(self.data) > MAX_SECRET_BYTES:
            raise BadInputError(f"the secret is larger than the limit of {MAX_SECRET_BYTES >> 20} MiB")
        name = self.name
        if name is None:
            return
        if name in ("", ".", "..") or any(map(_unfit_for_a_name, name)):
            raise BadInputError(f"the secret's file name {name!r} has a path or control characters in it")
        if len(name.encode()) > MAX_NAME_BYTES:
            raise BadInputError(f"the secret's file name is longer than {MAX_NAME_BYTES} bytes")

    @classmethod
    def from_text(cls, text: str) -> "Secret":
        try:
            return cls(text.encode(), is_text=True)
        except UnicodeEncodeError as error:
            raise BadInputError("the text is not valid Unicode; hide it as a file") from error

    @classmethod
    def from_file(cls, path: PathLike) -> "Secret":
        """What a name may hold here but not on its way, such as a byte that is not UTF-8, becomes `_`."""
        name = "".join("_" if _unfit_for_a_name(letter) else letter for letter in Path(path).name)
        return cls(read_file(path, MAX_SECRET_BYTES), name)

    @property
    def reads_as_text(self) -> bool:
        """It was sent as a text, or is nameless UTF-8 that could be printed."""
        nameless = self.name is None
        return self.is_text or (nameless and not _BINARY.search(self.data.decode(errors="surrogateescape")))

    @property
    def has_harmless_name(self) -> bool:
        """The sender chose the name. It must not plant a start-up file or reach another drive."""
        return bool(self.name and self.name[0] not in ".-" and not PureWindowsPath(self.name).drive)

    @property
    def text(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            raise BadInputError("the secret is not UTF-8 text") from error

    @property
    def image(self) -> Image.Image:
        return read_picture(self.data)

    def _repr_png_(self) -> bytes | None:
        """Encoded again, so that a notebook never shows a stranger's file as it came."""
        with suppress(BadInputError):
            return format_named("png").encode(self.image)
        return None

    def save(self, path: PathLike | None = None, *, force: bool = False) -> Path:
        """Write to `path`, or under the sender's file name in the current folder."""
        if path is None:
            if self.name is None:
                raise BadInputError("the secret has no file name; say where to save it with -o")
            if not self.has_harmless_name:
                raise BadInputError(f"the secret is named {self.name!r}; say where to save it with -o")
            path = self.name
        write_file(path, self.data, force=force, private=True)
        return Path(path)


def _unfit_for_a_name(letter: str) -> bool:
    return is_control(letter) or letter in "/\\"
