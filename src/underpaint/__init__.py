"""Hide a text, a file or a picture inside a picture, and get it back."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from underpaint.errors import (
    BadInputError,
    DoesNotFitError,
    NewerFormatError,
    NothingFoundError,
    UnderpaintError,
)

if TYPE_CHECKING:
    from underpaint.api import capacity, degrade, hide, reveal
    from underpaint.methods.base import Capacity, Hidden
    from underpaint.payload.keys import Key
    from underpaint.payload.secret import Secret
    from underpaint.showcase import Demo, demo

__all__ = [
    "BadInputError",
    "Capacity",
    "Demo",
    "DoesNotFitError",
    "Hidden",
    "Key",
    "NewerFormatError",
    "NothingFoundError",
    "Secret",
    "UnderpaintError",
    "capacity",
    "degrade",
    "demo",
    "hide",
    "reveal",
]


def __getattr__(name: str) -> Any:
    # On first use, so that `--help` does not wait for NumPy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{'showcase' if name.lower() == 'demo' else 'api'}"), name)
