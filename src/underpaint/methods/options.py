"""Each option that a method may take, declared once. The API and the command line are built from these.

The readers import on use, so that `--help` does not wait for NumPy.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from underpaint.errors import BadInputError

if TYPE_CHECKING:
    from PIL.Image import Image

    from underpaint.channels import Channel


@dataclass(frozen=True)
class Option:
    metavar: str
    help: str
    read: Callable[[Any], Any]
    verbs: tuple[str, ...] = ("hide", "reveal")
    repeats: bool = False
    choices: Callable[[], list[str]] | None = None  # for the shell's completion


def _option(*arguments: Any, **more: Any) -> Any:
    return field(default=() if more.get("repeats") else None, metadata={"option": Option(*arguments, **more)})


def services() -> list[str]:
    from underpaint.channels import LEVELS, SERVICES

    return [*SERVICES, *LEVELS]


def _channels(names: str | Sequence[str]) -> tuple["Channel", ...]:
    from underpaint.channels import Channel

    return tuple(map(Channel.parse, [names] if isinstance(names, str) else names))


def _picture(source: Any) -> "Image":
    from underpaint.pictures import read_picture

    return read_picture(source)


def _size(size: int | str | tuple[int, int]) -> tuple[int, int]:
    written = "x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)
    if not (found := re.fullmatch(r"([0-9]{1,9})(?: *[x\xd7] *([0-9]{1,9}))?", written.strip().lower())):
        raise BadInputError(
            f"a size is a side, or a width and a height as in 768x512, not {size!r}", about="size"
        )
    return int(found[1]), int(found[2] or found[1])


@dataclass(frozen=True, kw_only=True)
class Options:
    """Whatever a method needs besides the pictures and the key. Each method names those it takes."""

    survive: tuple["Channel", ...] = _option(
        "CHANNEL",
        "What it must survive: edits, forwarding, a service or a channel. May be repeated.",
        _channels,
        ("hide", "capacity"),
        repeats=True,
        choices=services,
    )
    level: str | None = None  # the protection that `survive` demanded; see `with_level`
    room: int | None = None  # for a packed secret, if `capacity` has measured this cover already
    # `hide` and `capacity` fill this from their own cover, for a method that generates.
    cover: "Image | None" = _option("PHOTO", "The original photo, if it is needed.", _picture, ("reveal",))
    key_image: "Image | None" = _option("PHOTO", "A picture that both sides hold.", _picture)
    weights: Path | None = _option(
        "PATH", "From `underpaint train`: a file; for generated pictures, a folder.", Path
    )
    size: tuple[int, int] | None = _option(
        "WxH",
        "That a generated picture is made at: 256 to 1024, in steps of 64. Default: 512.",
        _size,
        ("hide", "reveal", "capacity"),
    )
    backbone: str | None = _option("MODEL", "A Stable Diffusion 1 or 2 name or folder.", str)
    prompt: str | None = _option("TEXT", "With a backbone: what the picture shows.", str)
    style: Path | None = _option("FOLDER", "Reference photos for a generated picture.", Path)
    device: str | None = _option(
        "NAME",
        "For generated pictures: cpu, cuda or mps. Default: the best present.",
        str,
        choices=lambda: ["cpu", "cuda", "mps"],
    )

    @classmethod
    def of(cls, verb: str) -> dict[str, Option]:
        declared = {each.name: each.metadata["option"] for each in fields(cls) if each.metadata}
        return {name: option for name, option in declared.items() if verb in option.verbs}

    @classmethod
    def read(cls, verb: str, given: dict[str, Any]) -> "Options":
        declared = cls.of(verb)
        if unknown := given.keys() - declared.keys():
            raise TypeError(f"{verb}() got an unexpected keyword argument {min(unknown)!r}")
        return cls(**{name: declared[name].read(value) for name, value in given.items() if value is not None})

    def given(self) -> list[str]:
        return [each.name for each in fields(self) if each.metadata and getattr(self, each.name)]

    def with_level(self, levels: Sequence[str]) -> "Options":
        """Moves a method's `levels` out of `survive`, and makes the toughest one named the `level`."""
        names = [channel.name for channel in self.survive]
        rest = tuple(channel for channel in self.survive if channel.name not in levels)
        return replace(self, survive=rest, level=next((each for each in levels if each in names), self.level))

    def only(self, names: frozenset[str]) -> "Options":
        return replace(Options(), **{name: getattr(self, name) for name in self.given() if name in names})
