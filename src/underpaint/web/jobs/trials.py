"""Will it survive? Copies of finished pictures are damaged, and read again."""

from contextlib import suppress

from PIL import Image

from underpaint import api
from underpaint.channels import SERVICES
from underpaint.errors import NothingFoundError, Remedy
from underpaint.methods import DEFAULT, method_named
from underpaint.methods.base import Method, Options
from underpaint.payload.addresses import Address
from underpaint.payload.keys import Key
from underpaint.payload.parts import Part, gather
from underpaint.payload.secret import Secret
from underpaint.pictures import read_photo, read_picture
from underpaint.progress import tracked
from underpaint.web.jobs.revealing import shown
from underpaint.web.messages import Fields, remedy_fields
from underpaint.web.previews import preview

_SAVED_AGAIN = "jpeg:80"  # as an editor or a phone does after an edit
_EDITS, _LIGHT_EDITS = "edits", "light-edits"  # the levels that cover a crop, and a screenshot or a caption


def trial(
    pictures: list[bytes],
    method: str,
    protection: str | None = None,
    channel: str | None = None,
    crop: list[float] | None = None,
    passphrase: str | None = None,
    to: str | None = None,
    cover: bytes | None = None,
    key_image: bytes | None = None,
    size: str | None = None,
) -> Fields:
    """`crop` is the left, top, right and bottom that are kept, as shares of the sides."""
    # An address's key finds and checks the sealed secret, which is all that its sender can do.
    key = Key.from_passphrase(passphrase or "") if to is None else Address.parse(to).key
    chosen = method_named(method)
    options = Options.read("reveal", {"cover": cover, "key_image": key_image, "size": size})
    found: list[Secret] = []
    for picture in tracked(pictures, "Reading the copies"):
        copy = _damaged(read_picture(picture), channel, crop)
        with suppress(NothingFoundError):
            found.append(chosen.reveal(read_photo(copy), key, options))
    survived, secret = bool(found), next(iter(found), None)
    for album in gather(filter(None, (Part.from_bytes(each.data, key) for each in found))):
        survived = not album.missing
        secret = album.open() if survived and to is None else None
    return {
        "survived": survived,
        "secret": shown(secret) if secret and to is None else None,
        "copy": preview(copy, small=True),
        "size": copy.size,
        "note": f"{len(found)} of {len(pictures)} copies were read." if len(pictures) > 1 else None,
        "remedies": [] if survived else list(map(remedy_fields, _stronger(chosen, protection, channel))),
    }


def _damaged(image: Image.Image, channel: str | None, crop: list[float] | None) -> Image.Image:
    if crop:
        left, top, right, bottom = (
            round(share * side) for share, side in zip(crop, image.size * 2, strict=True)
        )
        image = image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
    steps = [channel] if channel in SERVICES else [channel, _SAVED_AGAIN]
    return api.degrade(image, "+".join(filter(None, steps)))


def _stronger(method: Method, protection: str | None, channel: str | None) -> list[Remedy]:
    """The mildest demand that covers this damage and is more than the picture already has."""
    default = method_named(DEFAULT)
    if method.generates or (channel not in SERVICES and protection == _EDITS):
        return []
    survive = (
        channel if channel in SERVICES else _LIGHT_EDITS if channel and protection != _LIGHT_EDITS else _EDITS
    )
    advice = "hide it more strongly" if method is default else f"hide it with “{default.title}”"
    return [Remedy(advice, {"method": DEFAULT, "survive": survive, "format": None})]
