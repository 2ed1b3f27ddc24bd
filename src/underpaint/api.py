"""hide, reveal, capacity and degrade. The command line is a thin front over these."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from underpaint.channels import Channel
from underpaint.errors import BadInputError, NothingFoundError, UnreadableError
from underpaint.files import PathLike, check_writable, read_file, write_file
from underpaint.methods import NAMES, method_named
from underpaint.methods.base import Capacity, Hidden, Method, Options
from underpaint.payload.keys import Key
from underpaint.payload.secret import MAX_SECRET_BYTES, Secret
from underpaint.pictures import Photo, PictureSource, format_for, format_named, read_photo, read_picture

Survive = str | Sequence[str] | None
Size = int | str | tuple[int, int] | None


def hide(
    secret: Secret | PictureSource | None = None,
    cover: PictureSource | None = None,
    *,
    passphrase: str | Key,
    text: str | None = None,
    output: PathLike | None = None,
    format: str | None = None,
    method: str = "robust",
    survive: Survive = None,
    fit: bool = False,
    key_image: PictureSource | None = None,
    weights: PathLike | None = None,
    size: Size = None,
    backbone: str | None = None,
    prompt: str | None = None,
    style: PathLike | None = None,
    device: str | None = None,
    force: bool = False,
) -> Hidden:
    """Hide `text`, or a `secret` (a file's path, bytes, or a picture), in `cover` or a generated picture.

    The result has been read back from its encoded file. It is also written to `output`, if given, whose
    suffix picks the `format`; the default is PNG, or JPEG for `stealth` on a JPEG.
    """
    chosen = method_named(method)
    file_format = format_named(format) if format else None if output is None else format_for(output)
    if output is not None:
        check_writable(output, force=force)
    options = _options(
        survive,
        cover if chosen.generates else None,
        key_image,
        weights,
        size,
        backbone,
        prompt,
        style,
        device,
    )
    _check_options(chosen, options)
    photo = _canvas(chosen, cover, options)
    payload, key = as_secret(secret, text), as_key(passphrase)
    if method == "stealth" and photo.is_jpeg:
        _check_unused(photo, key)
    hidden = chosen.hide(payload, photo, key, file_format or chosen.default_format(photo), options, fit=fit)
    if output is not None:
        hidden.save(output, force=force)
    return replace(hidden, first_frame_only=photo.animated)


def reveal(
    picture: PictureSource | Hidden,
    *,
    passphrase: str | Key,
    method: str | None = None,
    cover: PictureSource | None = None,
    key_image: PictureSource | None = None,
    weights: PathLike | None = None,
    size: Size = None,
    backbone: str | None = None,
    prompt: str | None = None,
    style: PathLike | None = None,
    device: str | None = None,
) -> Secret:
    """The secret, or `NothingFoundError`. Without `method`, tries each one whose inputs are at hand."""
    photo = read_photo(picture.data if isinstance(picture, Hidden) else picture)
    candidates = [method_named(name) for name in ([method] if method else _search_order(photo))]
    options = _options(None, cover, key_image, weights, size, backbone, prompt, style, device)
    if method:
        _check_options(candidates[0], options)
    else:  # a style folder is as good as the method's name
        candidates = [each for each in candidates if not each.slow_to_search or options.style]
    if cover is None:
        candidates = [candidate for candidate in candidates if not candidate.needs_cover_to_reveal]
        if not candidates or key_image is not None:
            raise BadInputError("digdh needs the original photo to reveal; name it with --cover")
    key, miss = as_key(passphrase), NothingFoundError()
    for candidate in candidates:
        own = {name: value for name, value in vars(options).items() if name in candidate.options}
        try:
            return candidate.reveal(photo, key, Options(**own))
        except NothingFoundError as error:
            miss = error if method or isinstance(error, UnreadableError) else miss
    raise miss


def capacity(
    cover: PictureSource | None = None, *, method: str = "robust", survive: Survive = None, size: Size = None
) -> Capacity:
    """How much `hide` accepts for this cover, under any passphrase."""
    chosen = method_named(method)
    options = _options(survive, cover if chosen.generates else None, size=size)
    _check_options(chosen, options)
    return chosen.capacity(_canvas(chosen, cover, options), options)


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


def _search_order(photo: Photo) -> tuple[str, ...]:
    """A fragile secret goes first: if a robust one lies under it, that came with the cover.

    A JPEG's coefficients are slow to read, so there `hide` refuses such a cover instead.
    """
    lasting = ("robust", "ris-moe", "prompt-free")
    return (
        (*lasting, "stealth")
        if photo.is_jpeg
        else (*(name for name in NAMES if name not in lasting), *lasting)
    )


def _canvas(method: Method, cover: PictureSource | None, options: Options) -> Photo:
    return method.canvas(options) if cover is None or method.generates else read_photo(cover)


def _check_unused(cover: Photo, key: Key) -> None:
    with suppress(NothingFoundError):
        method_named("robust").reveal(cover, key, Options())
        raise BadInputError("this cover already holds a secret under this passphrase; use the original photo")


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


def _options(
    survive: Survive,
    cover: PictureSource | None,
    key_image: PictureSource | None = None,
    weights: PathLike | None = None,
    size: Size = None,
    backbone: str | None = None,
    prompt: str | None = None,
    style: PathLike | None = None,
    device: str | None = None,
) -> Options:
    return Options(
        tuple(map(Channel.parse, [survive] if isinstance(survive, str) else survive or ())),
        None if cover is None else read_picture(cover),
        None if key_image is None else read_picture(key_image),
        None if weights is None else Path(weights),
        None if size is None else _as_size(size),
        backbone,
        prompt,
        None if style is None else Path(style),
        device,
    )


def _as_size(size: int | str | tuple[int, int]) -> tuple[int, int]:
    written = "x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)
    if not (found := re.fullmatch(r"([0-9]{1,9})(?:x([0-9]{1,9}))?", written.strip().lower())):
        raise BadInputError(f"--size takes a side, or a width and a height as in 768x512, not {size!r}")
    return int(found[1]), int(found[2] or found[1])


def _check_options(method: Method, options: Options) -> None:
    for name, value in vars(options).items():
        if value and name not in method.options:
            raise BadInputError(f"--{name.replace('_', '-')} does not apply to {method.name}")
