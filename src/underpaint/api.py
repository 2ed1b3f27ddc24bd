"""hide, reveal, capacity and degrade. The command line is a thin front over these."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from underpaint.arguments import (
    AddressLike,
    Identities,
    as_readers,
    as_recipient,
    as_secret,
    check_carries_bytes,
    key_of,
)
from underpaint.channels import Channel
from underpaint.errors import BadInputError, DoesNotFitError, NothingFoundError, Remedy, UnreadableError
from underpaint.methods import DEFAULT, MethodLike, built_in_methods, method_named
from underpaint.methods.base import Capacity, Hidden, Method, Options
from underpaint.methods.digital import PackingMethod
from underpaint.payload.addresses import LETTER_BYTES, Address, Identity, Letter
from underpaint.payload.keys import Key
from underpaint.payload.pack import FLAG_BYTES, Parcel
from underpaint.payload.parts import Gathered, Part, Reader, opened
from underpaint.payload.secret import Secret
from underpaint.pictures import (
    FileFormat,
    Photo,
    PictureSource,
    dropped,
    format_for,
    format_named,
    output_for,
    read_photo,
    read_picture,
)
from underpaint.pictures.folders import PICTURE_SUFFIXES
from underpaint.remedies import Refused
from underpaint.support.files import PathLike, check_writable, write_file


def hide(
    secret: Secret | PictureSource | None = None,
    cover: PictureSource | None = None,
    *,
    passphrase: str | Key | None = None,
    to: AddressLike | None = None,
    text: str | None = None,
    output: PathLike | None = None,
    format: str | None = None,
    quality: int | None = None,
    keep_metadata: bool = False,
    method: MethodLike = DEFAULT,
    fit: bool = False,
    measured: Capacity | None = None,
    force: bool = False,
    **options: Any,
) -> Hidden:
    """Hide `text`, or a `secret` (a file's path, bytes, or a picture), in `cover` or a generated picture.

    It is for whoever knows the `passphrase`, or else for the owner of the address `to`.
    The result has been read back from its encoded file. It is also written to `output`, if given, whose
    suffix picks the `format`; the default is the cover's own where the method allows it, and else PNG.
    `measured` is what `capacity` gave for this cover and these options, which saves measuring again.
    `options` are the fields of `Options`.
    """
    chosen, named = method_named(method), named_format(format, output)
    if output is not None:
        check_writable(output, force=force)
    photo, settings = prepare(chosen, cover, Options.read("hide", options))
    file_format = output_for(
        photo,
        chosen.formats,
        lossy=chosen.survives_sharing,
        named=named,
        quality=quality,
        keep_metadata=keep_metadata,
    )
    payload, recipient = as_secret(secret, text), as_recipient(passphrase, to, chosen)
    is_part, key = isinstance(payload, Parcel), key_of(recipient)
    if isinstance(recipient, Address) and not is_part:
        payload = Letter.of(payload, recipient)
    if measured is not None:
        settings = replace(
            settings, room=measured.bytes + FLAG_BYTES + LETTER_BYTES * isinstance(payload, Letter)
        )
    if cover is not None:
        _check_unused(Photo(settings.cover) if settings.cover else photo, recipient, chosen)
    try:
        hidden = chosen.hide(payload, photo, key, file_format, settings, fit=fit)
    except DoesNotFitError as error:
        if error.capacity is not None and not is_part:
            refused = Refused(chosen, payload, photo, settings, file_format, output, quality)
            # What can be done at once comes before what needs another photo.
            remedies = *error.remedies, *refused.remedies(error.capacity)
            error.remedies = tuple(sorted(remedies, key=lambda each: not each.change))
        raise
    if output is not None:
        hidden.save(output, force=force)
    return replace(hidden, first_frame_only=photo.animated, dropped=dropped(photo, file_format))


def reveal(
    picture: PictureSource | Hidden,
    *,
    passphrase: str | Key | None = None,
    identity: Identities | None = None,
    method: "MethodLike | None" = None,
    **options: Any,
) -> Secret:
    """The secret, or `NothingFoundError`. Without `method`, tries each one whose inputs are at hand.

    `identity` is one or several, as objects or files. A `passphrase` beside it unlocks those files.
    """
    found = find(picture, passphrase=passphrase, identity=identity, method=method, **options)
    return Gathered((found,)).open() if isinstance(found, Part) else found


def find(
    picture: PictureSource | Hidden,
    *,
    passphrase: str | Key | None = None,
    identity: Identities | None = None,
    method: "MethodLike | None" = None,
    **options: Any,
) -> Secret | Part:
    """As `reveal`, but a picture of an album gives its part."""
    photo = read_photo(picture.data if isinstance(picture, Hidden) else picture)
    settings = Options.read("reveal", options)
    if method:
        candidates = [method_named(method)]
        candidates[0].check_options(settings)
        _check_cover_given(candidates, settings)
        if identity is not None:
            check_carries_bytes(candidates[0], "for an address")
    else:
        for name in settings.given():
            _check_cover_given([each for each in built_in_methods() if name in each.options], settings)
        candidates = [
            each for each in _search_order(photo, settings) if not identity or "bytes" in each.carries
        ]
    return _first_found(photo, candidates, as_readers(passphrase, identity), settings, named=bool(method))


def capacity(
    cover: PictureSource | None = None,
    *,
    method: MethodLike = DEFAULT,
    to: AddressLike | None = None,
    **options: Any,
) -> Capacity:
    """How much `hide` accepts for this cover, under any passphrase or else for the address `to`."""
    chosen = method_named(method)
    if to is not None:
        as_recipient(None, to, chosen)
    room = chosen.capacity(*prepare(chosen, cover, Options.read("capacity", options)))
    return room if to is None else room.less(LETTER_BYTES)


def degrade(
    picture: PictureSource | Hidden,
    channel: str,
    *,
    output: PathLike | None = None,
    seed: int = 0,
    force: bool = False,
) -> Image.Image:
    """The picture after `channel`: steps joined by `+`, or a service's name."""
    parsed = Channel.parse(channel)
    if seed < 0:
        raise BadInputError("the seed must not be negative")
    file_format = None if output is None else format_for(output)
    if output is not None:
        check_writable(output, force=force)
    image = read_picture(picture.data if isinstance(picture, Hidden) else picture)
    rng = np.random.default_rng(seed)
    if output is None or file_format is None:
        return parsed.apply(image, rng)
    data = parsed.to_file(image, file_format, rng)
    write_file(output, data, force=force)
    return read_picture(data)


def _search_order(photo: Photo, options: Options) -> list[Method]:
    """A fragile secret goes first: if a lasting one lies under it, that came with the cover.

    In a JPEG it goes last, because coefficients are slow to read.
    """
    candidates = [each for each in built_in_methods() if each.worth_searching(photo, options)]
    return sorted(candidates, key=lambda each: (each.searched_last, each.survives_sharing != photo.is_jpeg))


def prepare(method: Method, cover: PictureSource | None, options: Options) -> tuple[Photo, Options]:
    if cover is not None and method.generates:
        options = replace(options, cover=read_picture(cover))
    method.check_options(options)
    options = options.with_level(method.levels)
    return method.blank(options) if cover is None or method.generates else read_photo(cover), options


def _check_cover_given(methods: list[Method], options: Options) -> None:
    if options.cover is None and all("cover" in each.receiver_needs for each in methods):
        raise BadInputError(
            f"{methods[0].name} needs the original photo to reveal",
            remedies=[Remedy("name it", supply="cover")],
            about="cover",
        )


def _check_unused(cover: Photo, recipient: Key | Address, method: Method) -> None:
    """An older secret could outlast the new one, and `reveal` would then give it in its place."""
    for other in _search_order(cover, Options()):
        # A fragile secret is wiped out by a lasting one, and by another of its own method.
        wiped_out = not other.survives_sharing and (method.survives_sharing or other.name == method.name)
        if not wiped_out and other.holds_secret(cover, key_of(recipient), Options()):
            whose = "for this address" if isinstance(recipient, Address) else "under this passphrase"
            raise BadInputError(
                f"this cover already holds a secret {whose}; use the original photo", about="cover"
            )


def named_format(format: str | None, output: PathLike | None) -> FileFormat | None:
    if not format:
        return None if output is None else format_for(output)
    named = format_named(format)
    is_picture = output is not None and Path(output).suffix.lower() in PICTURE_SUFFIXES
    if output is not None and is_picture and format_for(output).name != named.name:
        raise BadInputError(
            f"{output} is no name for a {named.name}; end it in .{named.suffix}", about="format"
        )
    return named


def _first_found(
    photo: Photo, methods: Sequence[Method], readers: Sequence[Reader], options: Options, named: bool
) -> Secret | Part:
    miss = NothingFoundError()
    for method, reader in itertools.product(methods, readers):
        key, own = key_of(reader), options.only(method.options)
        if not named and not method.may_hold(photo, key, own):
            continue
        try:
            found = method.reveal(photo, key, own)
            # A method that does its own packing gives a part back as bare bytes.
            may_be_part = isinstance(found, Parcel) or not isinstance(method, PackingMethod)
            return (may_be_part and Part.from_bytes(found.data, reader)) or opened(found, reader)
        except NothingFoundError as error:
            if not isinstance(miss, UnreadableError) and (isinstance(error, UnreadableError) or named):
                miss = error
    if isinstance(readers[0], Identity) and not isinstance(miss, UnreadableError):
        whose = "this identity" if len(readers) == 1 else "these identities"
        raise NothingFoundError(f"{NothingFoundError.OPENING} for {whose}", remedies=miss.remedies)
    raise miss
