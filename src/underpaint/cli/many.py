"""What the commands share when they are given many pictures or a folder."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from underpaint.cli import reports, terminal
from underpaint.errors import BadInputError, UnderpaintError
from underpaint.support.files import Names

if TYPE_CHECKING:
    from underpaint.batch import Failure, Outcome

__all__ = ["Names", "Tally", "asked_for", "check_not_both", "conclude"]

Result = TypeVar("Result")
Fields = dict[str, Any]


def asked_for(pictures: Sequence[str], output: str | None = None) -> bool:
    if len(pictures) < 2 and not any(map(os.path.isdir, set(pictures) - {terminal.PIPE})):
        return False
    if terminal.PIPE in (*pictures, output):
        raise BadInputError("a pipe carries one picture; name files and folders")
    return True


def check_not_both(force: bool, skip_existing: bool) -> None:
    if force and skip_existing:
        raise BadInputError("give --force or --skip-existing, not both")


class Tally:
    """Each picture's JSON fields, in order, and the failures that decide the exit status."""

    def __init__(self, blank: Fields | None = None) -> None:
        self._blank, self._pictures, self._statuses = blank or {}, list[Fields](), list[int]()

    def entry(self, path: Path) -> Fields:
        self._pictures.append({"path": path} | self._blank)
        return self._pictures[-1]

    def deliver(self, entry: Fields, action: Callable[[], Fields]) -> None:
        from underpaint.batch import Failure

        try:
            entry |= action()
        except UnderpaintError as error:
            self.fail(entry, Failure.of(error))

    def fail(self, entry: Fields, failure: "Failure", *, counts: bool = True, quietly: bool = False) -> None:
        if not quietly:
            terminal.tell(f"underpaint: {failure.about(entry['path'])}")
        entry |= reports.failure_fields(failure.error, failure.status, failure.capacity, failure.remedies)
        self._statuses += [failure.status] * counts

    def finish(self, as_json: bool, more: Fields | None = None, summary: str = "") -> int:
        """The highest exit status. A `summary` says what went wrong, and has been told already."""
        status, count = max(self._statuses, default=0), len(self._pictures)
        if status and not summary:
            summary = f"no result for {len(self._statuses)} of {count} pictures"
            if count > 1:
                terminal.tell(f"underpaint: {summary}")
        if as_json:
            failure = reports.failure_fields(summary, status) if status else {}
            terminal.print_json({"pictures": self._pictures} | (more or {}) | failure)
        return status


def conclude(
    outcomes: "Iterable[Outcome[Result]]",
    deliver: Callable[[Path, Result], Fields],
    as_json: bool,
    blank: Fields | None = None,
) -> int:
    """Save and tell each result as it comes. Returns the highest exit status.

    `deliver` gives a result's JSON fields, and `blank` holds those that a failed picture has too.
    """
    tally = Tally(blank)
    for outcome in outcomes:
        entry = tally.entry(outcome.path)
        if outcome.failure:
            tally.fail(entry, outcome.failure)
        elif outcome.result is not None:
            tally.deliver(entry, partial(deliver, outcome.path, outcome.result))
    return tally.finish(as_json)
