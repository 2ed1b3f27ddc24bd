"""hide, reveal, capacity and degrade. The command line is a thin front over these."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from underpaint.channels import Channel
from underpaint.errors import BadInputError, NothingFoundError, UnreadableError
from underpaint.methods import DEFAULT, MethodLike, built_in_methods, method_named
from underpaint.methods.base import Capacity, Hidden, Method, Options
from underpaint.payload.keys import Key
from underpaint.payload.secret import MAX_SECRET_BYTES, Secret
from underpaint.pictures import Photo, PictureSource, format_for, format_named, read_photo, read_picture
from underpaint.support.files import PathLike, check_writable, read_file, write_file


def hide(
    secret: Secret | PictureSource | None = None,
    cover: PictureSource | None = None,
    *,
    passphrase: str | Key,
    text: str | None = None,
    output: PathLike | None = None,
    format: str | None = None,
    method: MethodLike = DEFAULT,
    fit: bool = False,
    force: bool = False,
    **options: Any,
) -> Hidden:
    """Hide `text`, or a `secret` (a file's path, bytes, or a picture), in `cover` or a generated picture.

    The result has been read back from its encoded file. It is also written to `output`, if given, whose
    suffix picks the `format`; the default is PNG, or JPEG where the method needs it.
    `options` are the fields of `Options`.
    """
    chosen = method_named(method)
    file_format = format_named(format) if format else None if output is None else format_for(output)
    if output is not None:
        check_writable(output, force=force)
    photo, settings = _prepare(chosen, cover, Options.read("hide", options))
    payload, key = as_secret(secret, text), as_key(passphrase)
    if cover is not None:
        _check_unused(Photo(settings.cover) if settings.cover else photo, key, chosen)
    hidden = chosen.hide(payload, photo, key, file_format or chosen.default_format(photo), settings, fit=fit)
    if output is not None:
        hidden.save(output, force=force)
    return replace(hidden, first_frame_only=photo.animated)


def reveal(
    picture: PictureSource | Hidden,
    *,
    passphrase: str | Key,
    method: "MethodLike | None" = None,
    **options: Any,
) -> Secret:
    """The secret, or `NothingFoundError`. Without `method`, tries each one whose inputs are at hand."""
    photo = read_photo(picture.data if isinstance(picture, Hidden) else picture)
    settings = Options.read("reveal", options)
    if method:
        chosen = method_named(method)
        chosen.check_options(settings)
        _check_cover_given([chosen], settings)
        return chosen.reveal(photo, as_key(passphrase), settings)
    for name in settings.given():
        _check_cover_given([each for each in built_in_methods() if name in each.options], settings)
    key, miss = as_key(passphrase), NothingFoundError()
    for candidate in _search_order(photo, settings):
        try:
            return candidate.reveal(photo, key, settings.only(candidate.options))
        except NothingFoundError as error:
            miss = error if isinstance(error, UnreadableError) else miss
    raise miss


def capacity(cover: PictureSource | None = None, *, method: MethodLike = DEFAULT, **options: Any) -> Capacity:
    """How much `hide` accepts for this cover, under any passphrase."""
    chosen = method_named(method)
    return chosen.capacity(*_prepare(chosen, cover, Options.read("capacity", options)))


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
    return sorted(candidates, key=lambda each: each.survives_sharing != photo.is_jpeg)


def _prepare(method: Method, cover: PictureSource | None, options: Options) -> tuple[Photo, Options]:
    if cover is not None and method.generates:
        options = replace(options, cover=read_picture(cover))
    method.check_options(options)
    return method.blank(options) if cover is None or method.generates else read_photo(cover), options


def _check_cover_given(methods: list[Method], options: Options) -> None:
    if options.cover is None and all("cover" in each.receiver_needs for each in methods):
        raise BadInputError(f"{methods[0].name} needs the original photo to reveal; name it with --cover")


def _check_unused(cover: Photo, key: Key, method: Method) -> None:
    """An older secret could outlast the new one, and `reveal` would then give it in its place."""
    for other in _search_order(cover, Options()):
        # A fragile secret is wiped out by a lasting one, and by another of its own method.
        wiped_out = not other.survives_sharing and (method.survives_sharing or other.name == method.name)
        if not wiped_out and other.holds_secret(cover, key, Options()):
            raise BadInputError(
                "this cover already holds a secret under this passphrase; use the original photo"
            )


def as_key(passphrase: str | Key) -> Key:
    return passphrase if isinstance(passphrase, Key) else Key.from_passphrase(passphrase)


def as_secret(secret: Secret | PictureSource | None, text: str | None) -> Secret:
    if text is not None and secret is None:
        return Secret.from_text(text)
    if secret is None or text is not None:
        raise BadInputError("give one secret: a file, or a text with --text")
    if isinstance(secret, Secret):
        return secret
    if isinstance(secret, str | os.PathLike):
        return Secret(read_file(secret, MAX_SECRET_BYTES), Path(secret).name)
    if isinstance(secret, bytes):
        return Secret(secret)
    return Secret(format_named("png").encode(read_picture(secret)), "secret.png")
