"""The Hide tab's work. One cover gives a picture, and several give an album."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from underpaint import albums, api
from underpaint.albums.sources import Source
from underpaint.errors import BadInputError
from underpaint.methods.base import Capacity, Hidden
from underpaint.methods.digital import secret_bytes
from underpaint.payload.addresses import Address, Identity
from underpaint.payload.pack import pack
from underpaint.payload.secret import Secret
from underpaint.pictures import read_picture
from underpaint.web.archives import zipped
from underpaint.web.messages import Fields
from underpaint.web.previews import comparison, preview

_HIGHEST_PSNR = 99


def weigh(secret: bytes, name: str | None = None) -> Fields:
    """How much of the room a secret takes, compressed and with its name; and its size, if it is a picture."""
    weight: Fields = {"bytes": secret_bytes(len(pack(_secret(secret, name))))}
    with suppress(BadInputError):
        weight["size"] = name and read_picture(secret).size
    return weight


def capacity(
    method: str,
    covers: list[bytes],
    survive: str | None = None,
    size: str | None = None,
    spare: int = 0,
    addressed: bool = False,
) -> Fields:
    to = Identity.generate().address if addressed else None  # every address takes the same room
    settings: Fields = {"method": method, "to": to, "survive": survive, "size": size}
    room: Capacity
    if len(covers) > 1:
        room = albums.album_capacity(covers, spare=spare, **settings)
    else:
        room = api.capacity(next(iter(covers), None), **settings)
    return {"bytes": room.bytes, "picture_size": room.picture_size, "levels": list(map(asdict, room.levels))}


def hide(
    secret: bytes,
    method: str,
    covers: list[bytes],
    cover_names: list[str],
    name: str | None = None,
    passphrase: str | None = None,
    to: str | None = None,
    format: str | None = None,
    quality: int | None = None,
    keep_metadata: bool = False,
    survive: str | None = None,
    size: str | None = None,
    key_image: bytes | None = None,
    fit: bool = False,
    split: bool = False,
    spare: int = 0,
) -> Fields:
    settings: dict[str, Any] = {
        "method": method,
        "passphrase": passphrase,
        "to": None if to is None else Address.parse(to),  # a string could be taken for a path
        "format": format,
        "quality": quality,
        "keep_metadata": keep_metadata,
        "survive": survive,
        "size": size,
        "key_image": key_image,
    }
    if split or len(covers) > 1:
        album = albums.hide_album(_secret(secret, name), covers, spare=spare, **settings)
        made = {each.index: each.hidden for each in album.pictures}
        names = {Source.unnamed(index).name: each for index, each in enumerate(cover_names)}
        skipped = [(names.get(cover, cover.name), reason) for cover, reason in album.skipped]
    else:
        hidden = api.hide(_secret(secret, name), next(iter(covers), None), fit=fit, **settings)
        made, skipped = {0: hidden}, []
    pictures = [
        _described(hidden, _stem(cover_names, index), number)
        | _views(hidden, covers[index] if covers else None, small=len(made) > 1)
        for number, (index, hidden) in enumerate(made.items(), 1)
    ]
    protection = next(iter(made.values())).protection
    return {
        "pictures": pictures,
        "archive": zipped({each["name"]: each["data"] for each in pictures}) if len(made) > 1 else None,
        "needed": len(made) - spare,
        "protection": protection and asdict(protection),
        "skipped": skipped,
    }


def _secret(data: bytes, name: str | None) -> Secret:
    return Secret(data, name, is_text=name is None)


def _stem(cover_names: list[str], index: int) -> str:
    return PurePath(cover_names[index]).stem if index < len(cover_names) else "picture"


def _finite(psnr: float | None) -> float | None:
    """JSON has no infinity, which is the PSNR of an exact copy."""
    return psnr and min(psnr, _HIGHEST_PSNR)


def _described(hidden: Hidden, stem: str, number: int) -> Fields:
    return {
        # Not the original's name, which a careless save would replace, and nothing that hints at a secret.
        "name": f"{stem}-{number}.{hidden.format.suffix}",
        "suffix": hidden.format.suffix,
        "data": hidden.data,
        "psnr": _finite(hidden.psnr),
        "secret_psnr": _finite(hidden.secret_psnr),
        "refit": hidden.refit and asdict(hidden.refit) | {"psnr": _finite(hidden.refit.psnr)},
        "first_frame_only": hidden.first_frame_only,
        "dropped": hidden.dropped,
        "notes": hidden.notes,
    }


def _views(hidden: Hidden, cover: bytes | None, *, small: bool) -> Fields:
    image = hidden.image
    if small or cover is None or hidden.psnr is None:
        return {"size": image.size, "after": preview(image, small=small)}
    return {"size": image.size} | comparison(read_picture(cover), image)
