"""What the commands share when they are given many pictures or a folder."""

import itertools
import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from underpaint.cli import reports, terminal
from underpaint.errors import BadInputError, UnderpaintError

if TYPE_CHECKING:
    from underpaint.batch import Outcome

Result = TypeVar("Result")


def asked_for(pictures: Sequence[str], output: str | None = None) -> bool:
    if len(pictures) < 2 and not any(map(os.path.isdir, set(pictures) - {terminal.PIPE})):
        return False
    if terminal.PIPE in (*pictures, output):
        raise BadInputError("a pipe carries one picture; name files and folders")
    return True


class Names:
    """Gives each result a path of its own, though two pictures may share a stem."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._taken = folder, set[str]()

    def claim(self, name: Path) -> Path:
        numbered = (name.with_stem(f"{name.stem}-{number}") for number in itertools.count(2))
        # Case is folded, as some file systems fold it.
        free = next(n for n in itertools.chain([name], numbered) if str(n).casefold() not in self._taken)
        self._taken.add(str(free).casefold())
        return self._folder / free


def conclude(
    outcomes: "Iterable[Outcome[Result]]",
    deliver: Callable[[Path, Result], dict[str, Any]],
    as_json: bool,
    blank: dict[str, Any] | None = None,
) -> int:
    """Save and tell each result as it comes. Returns the highest exit status.

    `deliver` gives a result's JSON fields, and `blank` holds those that a failed picture has too.
    """
    from underpaint.batch import Failure

    pictures, statuses = [], []
    for outcome in outcomes:
        fields, failure = blank or {}, outcome.failure
        try:
            if outcome.result is not None:
                fields = deliver(outcome.path, outcome.result)
        except UnderpaintError as error:
            failure = Failure.of(error)
        if failure:
            where = "" if str(outcome.path) in failure.error else f"{outcome.path}: "
            terminal.tell(f"underpaint: {where}{failure.error}")
            fields = fields | reports.failure_fields(failure.error, failure.status, failure.capacity)
            statuses.append(failure.status)
        pictures.append({"path": outcome.path} | fields)
    status, summary = max(statuses, default=0), f"no result for {len(statuses)} of {len(pictures)} pictures"
    if status and len(pictures) > 1:
        terminal.tell(f"underpaint: {summary}")
    if as_json:
        terminal.print_json(
            {"pictures": pictures} | (reports.failure_fields(summary, status) if status else {})
        )
    return status
