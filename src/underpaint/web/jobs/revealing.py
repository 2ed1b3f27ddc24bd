"""The Reveal tab's work: the secrets and the albums in any heap of pictures."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from underpaint import api
from underpaint.errors import (
    BadInputError,
    IncompleteAlbumError,
    NothingFoundError,
    Remedy,
    UnderpaintError,
    UnreadableError,
)
from underpaint.methods import built_in_methods, method_named
from underpaint.payload.addresses import Identity
from underpaint.payload.keys import Key
from underpaint.payload.parts import Part, gather
from underpaint.payload.secret import Secret
from underpaint.pictures import format_of
from underpaint.progress import tracked
from underpaint.web.messages import Fields
from underpaint.web.previews import preview

Outcome = tuple[list[int], Secret | UnderpaintError]  # the pictures that it came from, and what they gave

_EXTRAS = {"cover": "the original photo", "key_image": "a key image"}


def reveal(
    pictures: list[bytes],
    passphrase: str | None = None,
    identity: bytes | None = None,
    method: str | None = None,
    cover: bytes | None = None,
    key_image: bytes | None = None,
    size: str | None = None,
) -> Fields:
    """Fails only if there is no secret at all, and then with the failure that tells most."""
    settings: dict[str, Any] = {"method": method, "cover": cover, "key_image": key_image, "size": size}
    if identity is None:
        settings["passphrase"] = Key.from_passphrase(passphrase or "")
    else:
        settings["identity"] = Identity.parse(identity, passphrase)
    outcomes = list(_outcomes(pictures, settings))
    secrets = [
        shown(found) | {"sources": sources} for sources, found in outcomes if isinstance(found, Secret)
    ]
    failures = [(sources, found) for sources, found in outcomes if isinstance(found, UnderpaintError)]
    if not secrets:
        raise _with_hints(min((error for _, error in failures), key=_vagueness), pictures, settings)
    misses: dict[str, list[int]] = {}
    for sources, error in failures:
        misses.setdefault(error.reason, []).extend(sources)
    return {"secrets": secrets, "misses": [{"reason": why, "sources": each} for why, each in misses.items()]}


def shown(secret: Secret) -> Fields:
    fields: Fields = {"data": secret.data, "name": secret.name, "is_text": secret.reads_as_text}
    if not fields["is_text"]:
        with suppress(BadInputError):
            fields["preview"] = preview(
                secret.image
            )  # encoded again, so no stranger's file is shown as it came
    return fields


def _outcomes(pictures: list[bytes], settings: Fields) -> Iterator[Outcome]:
    parts: dict[int, Part] = {}
    for index, picture in enumerate(tracked(pictures, "Looking for a secret")):
        try:
            found = api.find(picture, **settings)
        except UnderpaintError as error:
            yield [index], error
        else:
            if isinstance(found, Part):
                parts[index] = found
            else:
                yield [index], found
    for album in gather(parts.values()):
        sources = [index for index, part in parts.items() if part in album.parts]
        try:
            yield sources, album.open()
        except UnderpaintError as error:
            yield sources, error


def _vagueness(error: UnderpaintError) -> int:
    return 0 if isinstance(error, IncompleteAlbumError) else 2 if type(error) is NothingFoundError else 1


def _with_hints(error: UnderpaintError, pictures: list[bytes], settings: Fields) -> UnderpaintError:
    hints: list[Remedy] = []
    if isinstance(error, IncompleteAlbumError):
        hints = [Remedy("add more of its pictures", supply="pictures")]
    elif isinstance(error, UnreadableError):
        hints = [Remedy("choose another original photo", supply="cover")] if settings["cover"] else []
    elif isinstance(error, NothingFoundError):
        hints = list(_what_else(pictures, settings))
    known = {(each.supply, str(each.change)) for each in error.remedies}
    error.remedies += tuple(each for each in hints if (each.supply, str(each.change)) not in known)
    return error


def _what_else(pictures: list[bytes], settings: Fields) -> Iterator[Remedy]:
    """A miss looks the same whatever its cause, so this names all that the methods could lack."""
    addressed, named = "identity" in settings, settings["method"]
    if not addressed:
        yield Remedy("check the passphrase", supply="passphrase")
    suffixes = {getattr(format_of(picture), "suffix", None) for picture in pictures}
    methods = [method_named(named)] if named else built_in_methods()
    methods = [each for each in methods if suffixes & set(each.formats)]
    methods = [each for each in methods if not addressed or "bytes" in each.carries]
    for method in methods:
        if method.searched_last and not named:
            yield Remedy(f"look harder, if the sender used {method.name}", {"method": method.name})
        if method.searched_last and named and "size" in method.options:
            yield Remedy("give the size that it had before it was resized", supply="size")
    for name, what in _EXTRAS.items():
        # Only a method that cannot tell its secret without an extra leaves room for doubt.
        takers = [each.name for each in methods if name in each.options and not each.survives_sharing]
        if takers and settings[name]:
            yield Remedy(f"choose {what} again: it has to be the sender's very file", supply=name)
        elif takers:
            yield Remedy(f"add {what}, if the sender used {' or '.join(takers)}", supply=name)
    if named:
        yield Remedy("try every method", dict.fromkeys(("method", *_EXTRAS)))
