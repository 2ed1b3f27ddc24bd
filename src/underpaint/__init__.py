"""Hide a text, a file or a picture inside a picture, and get it back."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from underpaint.errors import (
    BadInputError,
    DoesNotFitError,
    IncompleteAlbumError,
    LockedIdentityError,
    NewerFormatError,
    NothingFoundError,
    Remedy,
    UnderpaintError,
)

if TYPE_CHECKING:
    from underpaint.albums import Album, AlbumCapacity, album_capacity, hide_album, reveal_album
    from underpaint.api import capacity, degrade, hide, reveal
    from underpaint.batch import Outcome, for_each, hide_many, reveal_many
    from underpaint.lab.inspection import Inspection, inspect
    from underpaint.methods.base import Capacity, Hidden
    from underpaint.payload.addresses import Address, Identity
    from underpaint.payload.keys import Key
    from underpaint.payload.secret import Secret
    from underpaint.showcase import Demo, demo

__all__ = [
    "Address",
    "Album",
    "AlbumCapacity",
    "BadInputError",
    "Capacity",
    "Demo",
    "DoesNotFitError",
    "Hidden",
    "Identity",
    "IncompleteAlbumError",
    "Inspection",
    "Key",
    "LockedIdentityError",
    "NewerFormatError",
    "NothingFoundError",
    "Outcome",
    "Remedy",
    "Secret",
    "UnderpaintError",
    "album_capacity",
    "capacity",
    "degrade",
    "demo",
    "for_each",
    "hide",
    "hide_album",
    "hide_many",
    "inspect",
    "reveal",
    "reveal_album",
    "reveal_many",
]

_HOMES = {
    "albums": ("Album", "AlbumCapacity", "album_capacity", "hide_album", "reveal_album"),
    "batch": ("Outcome", "hide_many", "for_each", "reveal_many"),
    "lab.inspection": ("Inspection", "inspect"),
    "payload.addresses": ("Address", "Identity"),
    "showcase": ("Demo", "demo"),
}


def __getattr__(name: str) -> Any:
    # On first use, so that `--help` does not wait for NumPy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = next((module for module, names in _HOMES.items() if name in names), "api")
    return getattr(import_module(f"{__name__}.{home}"), name)
