"""The methods, each imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

from underpaint.errors import BadInputError

if TYPE_CHECKING:
    from underpaint.methods.base import Method

NAMES = ("robust", "stealth", "dense", "unet", "digdh")


def method_named(name: str) -> "Method":
    if name not in NAMES:
        raise BadInputError(f"unknown method {name!r}; choose from {', '.join(NAMES)}")
    return import_module(f"{__name__}.{name.replace('-', '_')}").METHOD
