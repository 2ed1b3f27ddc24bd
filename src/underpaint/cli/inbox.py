"""`reveal` with many pictures: single secrets as they come, and albums once all their parts are in."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from underpaint.albums import Gathered, Part, find_many, gather
from underpaint.batch import Failure, listed
from underpaint.cli import reports, terminal
from underpaint.cli.many import Fields, Tally
from underpaint.errors import BadInputError, NothingFoundError, UnderpaintError
from underpaint.payload.secret import Secret
from underpaint.support.files import Names, check_folder_free, inodes_of, make_folder

_ALBUM = "album"


class Inbox:
    def __init__(
        self, pictures: list[str], folder: str | None, force: bool, skip_existing: bool, as_json: bool
    ) -> None:
        self._pictures, self._prints_texts = listed(pictures), folder is None
        check_folder_free(folder or ".", force=True)
        self._names, self._tally, self._originals = (
            Names(Path(folder or "")),
            Tally(),
            inodes_of(self._pictures),
        )
        self._force, self._skip_existing, self._as_json = force, skip_existing, as_json
        self._opened: dict[Secret, Fields] = {}
        self._complaint = ""

    def fill(self, arguments: dict[str, Any]) -> int:
        """Returns the exit status."""
        parts: dict[Part, list[Fields]] = {}
        failures = []
        for outcome in find_many(self._pictures, **arguments):
            entry = self._tally.entry(outcome.path)
            if outcome.failure:
                failures.append((entry, outcome.failure))
            elif isinstance(outcome.result, Part):
                parts.setdefault(outcome.result, []).append(entry)
            elif outcome.result:
                self._tally.deliver(entry, partial(self._single, outcome.path, outcome.result))
        albums = sorted(gather(parts), key=lambda album: album.missing)
        has_whole = any(not album.missing for album in albums)
        # An album arrives among other photos, and its spares are there for the damaged ones.
        for entry, failure in failures:
            ordinary = bool(albums) and failure.error.startswith(NothingFoundError.OPENING)
            self._tally.fail(entry, failure, counts=not albums, quietly=ordinary)
        told = [
            self._album(number, album, [entry for part in album.parts for entry in parts[part]], has_whole)
            for number, album in enumerate(albums)
        ]
        return self._tally.finish(self._as_json, {"albums": told} if told else {}, self._complaint)

    def _single(self, path: Path, secret: Secret) -> Fields:
        # The picture's name comes first, so a sender cannot choose where a file lands or what it replaces.
        return self._keep(secret, str(path), self._pictures[path].parent / f"{path.stem}{_ending(secret)}")

    def _album(self, number: int, album: Gathered, entries: list[Fields], has_whole: bool) -> Fields:
        for entry in entries:
            entry["album"] = number
        fields = {
            "pictures": [each["path"] for each in entries],
            "needed": album.needed,
            "missing": album.missing,
        }
        try:
            secret = album.open()
            if secret not in self._opened:  # the same file may have been sent twice
                name = secret.name if secret.name and secret.has_harmless_name else _ALBUM + _ending(secret)
                self._opened[secret] = self._keep(secret, _ALBUM, Path(name))
            return fields | self._opened[secret]
        except UnderpaintError as error:
            others = f" and {reports.counted(len(entries) - 1, 'other')}" * (len(entries) > 1)
            terminal.tell(f"underpaint: {entries[0]['path']}{others}: {error}")
            stray = has_whole and album.missing > 0
            for entry in entries:
                self._tally.fail(entry, Failure.of(error), counts=not stray, quietly=True)
            self._complaint = self._complaint or str(error) * (not stray)
            return fields | reports.failure_fields(str(error), error.exit_status)

    def _keep(self, secret: Secret, origin: str, name: Path) -> Fields:
        if secret.is_text and self._prints_texts:
            if not self._as_json:
                terminal.say(f"{origin}: {secret.data.decode(errors='replace')}")
            return reports.secret_fields(secret)
        target = self._names.claim(name)
        if inodes_of([target]) & self._originals:
            raise BadInputError(f"{target} is one of these pictures; name another folder with -o")
        if not (skipped := self._skip_existing and os.path.lexists(target)):
            make_folder(target.parent)
            secret.save(target, force=self._force)
        terminal.tell(reports.of_saved(secret, target, skipped))
        return reports.secret_fields(secret, target, skipped)


def _ending(secret: Secret) -> str:
    return f"-{secret.name}" if secret.name else ".txt" if secret.is_text else ".bin"
