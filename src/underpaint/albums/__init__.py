"""One secret over several pictures, of which some may be lost."""

from underpaint.albums.hiding import Album, AlbumPicture, hide_album
from underpaint.albums.revealing import find_many, reveal_album
from underpaint.albums.survey import AlbumCapacity, album_capacity
from underpaint.payload.parts import Gathered, Part, gather

__all__ = [
    "Album",
    "AlbumCapacity",
    "AlbumPicture",
    "Gathered",
    "Part",
    "album_capacity",
    "find_many",
    "gather",
    "hide_album",
    "reveal_album",
]
