"""The failures a caller can act on, each with the exit status that the command line gives it."""

from collections.abc import Iterator
from contextlib import contextmanager

_NEURAL_EXTRA = ("accelerate", "diffusers", "huggingface_hub", "safetensors", "torch", "transformers")


class UnderpaintError(Exception):
    """Base class. The message is one line that names the cause."""

    exit_status = 2


class NothingFoundError(UnderpaintError):
    """A wrong key and a picture with nothing in it are deliberately the same error."""

    exit_status = 1

    def __init__(self, message: str = "nothing found in this picture under this passphrase") -> None:
        super().__init__(message)


class UnreadableError(NothingFoundError):
    """A header opened under this key, but the secret beside it did not."""


class BadInputError(UnderpaintError):
    """The call, or a file it names, cannot be used."""


class NewerFormatError(UnderpaintError):
    """The key is right, but the picture names a format that this version does not know."""

    def __init__(self) -> None:
        super().__init__("this picture was made by a newer underpaint; upgrade to open it")


class OtherWeightsError(BadInputError):
    def __init__(self) -> None:
        super().__init__("this picture was made with other weights; name them with --weights")


class DoesNotFitError(UnderpaintError):
    """The secret is too large for this cover. `capacity` is the room in bytes, where bytes apply."""

    exit_status = 3

    def __init__(self, message: str, capacity: int | None = None) -> None:
        super().__init__(message)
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
