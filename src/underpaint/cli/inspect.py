"""The `inspect` command."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from underpaint.cli import many, options, terminal

if TYPE_CHECKING:
    from underpaint.lab.inspection import Inspection

EPILOG = "Example: underpaint inspect downloads/"


def inspect(pictures: options.Pictures, jobs: options.Jobs = None, as_json: options.Json = False) -> int:
    """Look for what simple tools hide in a picture's lowest bits.

    The score runs from 0 to 1. A suspect picture does not change the exit status.
    """
    from underpaint.batch import Outcome, for_each
    from underpaint.lab import inspection

    def deliver(path: Path, found: inspection.Inspection) -> dict[str, Any]:
        if not as_json:
            terminal.say(f"{_in_words(found)}  {path}")
        return asdict(found)

    if many.asked_for(pictures) or pictures != [terminal.PIPE]:
        outcomes = for_each(inspection.inspect, pictures, jobs=jobs, label="Inspecting")
    else:
        outcomes = iter([Outcome(Path(terminal.PIPE), inspection.inspect(terminal.picture(terminal.PIPE)))])
    status = many.conclude(outcomes, deliver, as_json, blank={"score": None, "suspect": None})
    if not as_json and (len(pictures) > 1 or not status):
        terminal.tell(inspection.LIMITS)
    return status


def _in_words(inspection: "Inspection") -> str:
    return f"{inspection.score:.2f}  {'suspect' if inspection.suspect else 'no sign'}"
