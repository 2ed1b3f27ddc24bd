"""The `inspect` command."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from underpaint.cli import many, options, terminal
from underpaint.errors import BadInputError
from underpaint.support.files import check_writable, make_folder, write_file

if TYPE_CHECKING:
    from underpaint.lab.inspection import Inspection

EPILOG = "Example: underpaint inspect downloads/ --extract found/"
_MARKS = {"suspect": "!", "unchecked": "?", "note": "-"}

Files = dict[str, bytes]


def _examine(picture: Path | bytes, *, extract: bool, planes: bool) -> tuple["Inspection", Files, Files]:
    """With the files for each of the two folders. It runs in a worker."""
    from underpaint.lab import inspection
    from underpaint.pictures import format_named

    found = inspection.inspect(picture)
    sheet = {"bit-planes.png": format_named("png").encode(inspection.bit_planes(picture))} if planes else {}
    return found, found.files() if extract else {}, sheet


def inspect(
    pictures: options.Pictures,
    extract: Annotated[
        str | None, options.option("--extract", metavar="FOLDER", help="Save the texts and files found here.")
    ] = None,
    planes: Annotated[
        str | None,
        options.option("--planes", metavar="FOLDER", help="Save a picture of the bit planes here."),
    ] = None,
    jobs: options.Jobs = None,
    force: options.Force = False,
    as_json: options.Json = False,
) -> int:
    """Look for what simple tools hide in a picture's file, bit planes and JPEG coefficients.

    A picture is "suspect", shows "no sign", or is one that this "cannot judge". None changes the exit status.
    """
    from underpaint.batch import Outcome, for_each
    from underpaint.lab.inspection import LIMITS

    if terminal.PIPE in (extract, planes):
        raise BadInputError("--extract and --planes take a folder, not a pipe")
    work, stems = partial(_examine, extract=bool(extract), planes=bool(planes)), many.Names(Path())

    def deliver(path: Path, result: tuple["Inspection", Files, Files]) -> dict[str, Any]:
        found, *contents = result
        if not as_json:
            _report(path, found)
        stem = stems.claim(Path(f"{'picture' if str(path) == terminal.PIPE else path.stem[:50]}.x")).stem
        files = {
            Path(folder, f"{stem}.{name}"): data
            for folder, named in zip((extract, planes), contents, strict=True)
            for name, data in named.items()
            if folder
        }
        _save(files, force, quietly=as_json)
        return found.as_fields() | ({"saved": list(files)} if extract or planes else {})

    if many.asked_for(pictures) or pictures != [terminal.PIPE]:
        outcomes = for_each(work, pictures, jobs=jobs, label="Inspecting")
    else:
        outcomes = iter([Outcome(Path(terminal.PIPE), work(terminal.picture(terminal.PIPE)))])
    status = many.conclude(outcomes, deliver, as_json, blank={"score": None, "suspect": None})
    if not as_json and (len(pictures) > 1 or not status):
        terminal.tell(LIMITS)
    return status


def _report(path: Path, found: "Inspection") -> None:
    score = f"{found.score:.2f} (threshold {found.threshold:.2f})" if found.scored else "no score"
    terminal.say(f"{score:21}  {found.verdict}  {path}")
    for finding in found.findings:
        terminal.say(f"  {_MARKS[finding.level]} {finding.sentence}")
        if finding.excerpt:
            terminal.say(f'    "{finding.excerpt}"')


def _save(files: dict[Path, bytes], force: bool, *, quietly: bool) -> None:
    """All of a picture's files, or none."""
    for path in files:
        make_folder(path.parent)
        check_writable(path, force=force)
    for path, data in files.items():
        write_file(path, data, force=force, private=True)
        if not quietly:
            terminal.tell(f"Wrote {path}.")
