"""The failures a caller can act on, each with the exit status that the command line gives it."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

_NEURAL_EXTRA = ("accelerate", "diffusers", "huggingface_hub", "safetensors", "torch", "transformers")


@dataclass(frozen=True)
class Remedy:
    """Something that would work. Each front offers it in its own way."""

    advice: str  # names no option, so that it reads as well on a button
    change: dict[str, Any] = field(default_factory=dict)  # to repeat the call with; None leaves one out
    supply: str | None = None  # an argument that only the person can give

    def __str__(self) -> str:
        flags = [
            flag(name) if value is True else f"{flag(name)} {shlex.quote(str(value))}"
            for name, value in self.change.items()
            if value is not None
        ]
        flags += [flag(self.supply)] if self.supply else []
        flags += [f"without {flag(name)}" for name, value in self.change.items() if value is None]
        return f"{self.advice} ({' '.join(flags)})" if flags else self.advice


def flag(argument: str) -> str:
    return f"--{argument.replace('_', '-')}"


class UnderpaintError(Exception):
    """Base class. The message is one line: the `reason`, then the `remedies`.

    `about` names the argument at fault, where a call has several that could be.
    """

    exit_status = 2

    def __init__(self, reason: str, *, remedies: Iterable[Remedy] = (), about: str | None = None) -> None:
        super().__init__(reason)
        self.reason, self.remedies, self.about = reason, tuple(remedies), about

    def __str__(self) -> str:
        return f"{self.reason}; {', or '.join(map(str, self.remedies))}" if self.remedies else self.reason


class NothingFoundError(UnderpaintError):
    """A wrong key and a picture with nothing in it are deliberately the same error."""

    exit_status = 1
    OPENING = "nothing found in this picture"

    def __init__(self, reason: str = f"{OPENING} under this passphrase", **more: Any) -> None:
        super().__init__(reason, **more)


class UnreadableError(NothingFoundError):
    """A header opened under this key, but the secret beside it did not."""


class IncompleteAlbumError(NothingFoundError):
    """Pictures of an album were found, but `missing` more are needed."""

    def __init__(self, found: int, needed: int, spare: int) -> None:
        self.missing = needed - found
        these = "this picture is" if found == 1 else f"these {found} pictures are"
        more = f"{self.missing} more of them {'is' if self.missing == 1 else 'are'} needed"
        super().__init__(f"{these} part of an album of {needed + spare} pictures, and {more}")


class BadInputError(UnderpaintError):
    """The call, or a file it names, cannot be used."""


class LockedIdentityError(BadInputError):
    """The identity has a passphrase, and none was given."""


class NewerFormatError(UnderpaintError):
    """The key is right, but the picture names a format that this version does not know."""

    def __init__(self) -> None:
        super().__init__("this picture was made by a newer underpaint; upgrade to open it")


class OtherWeightsError(BadInputError):
    def __init__(self) -> None:
        remedy = Remedy("name them", supply="weights")
        super().__init__("this picture was made with other weights", remedies=[remedy], about="weights")


class DoesNotFitError(UnderpaintError):
    """The secret is too large for this cover. `capacity` is the room in bytes, where bytes apply."""

    exit_status = 3

    def __init__(self, reason: str, capacity: int | None = None, **more: Any) -> None:
        super().__init__(reason, **more)
        self.capacity = capacity


@contextmanager
def needs_neural_extra(feature: str) -> Iterator[None]:
    """Wraps the imports that a base install lacks."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _NEURAL_EXTRA:
            raise
        raise BadInputError(
            f'{feature} needs the neural extra; in underpaint\'s folder, run: pip install ".[neural]"'
        ) from error
