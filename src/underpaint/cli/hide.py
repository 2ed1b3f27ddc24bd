"""The `hide` command."""

import os
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import underpaint
from underpaint.cli import many, options, reports, terminal
from underpaint.cli.options import option
from underpaint.errors import BadInputError
from underpaint.methods import DEFAULT
from underpaint.support.files import check_writable, make_folder

if TYPE_CHECKING:
    from underpaint.batch import Outcome
    from underpaint.methods.base import Hidden

EPILOG = 'Example: underpaint hide --text "Meet at noon" --cover photo.jpg -o out.jpg'


@options.with_method_options
def hide(
    output: Annotated[
        str,
        option(
            "-o", "--output", metavar="OUT", help="The picture to write, or -. For many photos, a folder."
        ),
    ],
    secret: Annotated[str | None, typer.Argument(help="The file to hide, or - for standard input.")] = None,
    text: Annotated[str | None, option("--text", help="A text to hide, in place of a file.")] = None,
    covers: Annotated[
        list[str] | None,
        option("--cover", metavar="PHOTO", help="The photo to hide it in, or a folder. May be repeated."),
    ] = None,
    method: options.MethodName = DEFAULT,
    fit: Annotated[bool, option("--fit", help="Re-encode a secret picture that is too large.")] = False,
    jobs: options.Jobs = None,
    passphrase_file: options.PassphraseFile = None,
    force: options.Force = False,
    as_json: options.Json = False,
    **given: Any,
) -> int:
    """Hide a secret in one photo or many, or in a generated picture."""
    from underpaint.payload.secret import MAX_SECRET_BYTES

    covers = covers or []
    terminal.check_one_pipe(secret, *covers, passphrase_file)

    def arguments() -> dict[str, Any]:
        """Called once the output is known to be good, since it may prompt."""
        return {
            "secret": None if secret is None else terminal.source(secret, MAX_SECRET_BYTES),
            "passphrase": terminal.passphrase(passphrase_file, confirm=True),
            "text": text,
            "fit": fit,
            **given,
        }

    if many.asked_for(covers, output):
        return _hide_many(covers, Path(output), method, arguments, jobs, force, as_json)
    path = terminal.check_output(output, force, as_json)
    cover = terminal.picture(covers[0]) if covers else None
    hidden = underpaint.hide(cover=cover, output=path, method=method, force=force, **arguments())
    if path is None:
        terminal.write_bytes(hidden.data)
    if as_json:
        terminal.print_json(_fields(hidden, path))
    else:
        for line in reports.of_hidden(hidden, path or "standard output"):
            terminal.tell(line)
    return 0


def _hide_many(
    covers: list[str],
    folder: Path,
    method: str,
    arguments: Callable[[], dict[str, Any]],
    jobs: int | None,
    force: bool,
    as_json: bool,
) -> int:
    from underpaint import batch

    found, names, home = batch.listed(covers), many.Names(folder), folder.resolve()
    if any(home in path.resolve().parents for path in found):  # a result could replace an original
        raise BadInputError(f"{folder} holds some of these photos; name another folder with -o")
    if folder.is_file():
        raise BadInputError(f"{folder} is a file; for many photos, name a folder with -o")
    targets = {
        path: names.claim(name.parent / f"{name.stem}.{batch.format_for_cover(path, method)}")
        for path, name in found.items()
    }
    # No work is spent on a picture that could not be saved.
    refusals = {path: _refusal(target, force) for path, target in targets.items()}
    wanted = [path for path in found if not refusals[path]]
    made = batch.hide_many(covers=wanted, method=method, jobs=jobs, **arguments())

    def deliver(path: Path, hidden: "Hidden") -> dict[str, Any]:
        make_folder(targets[path].parent)
        hidden.save(targets[path], force=force)
        terminal.tell(" ".join(reports.of_hidden(hidden, str(targets[path]))))
        return _fields(hidden, str(targets[path]))

    def in_order() -> Iterator["Outcome[Hidden]"]:
        for path, refusal in refusals.items():
            yield batch.Outcome(path, failure=batch.Failure.of(refusal)) if refusal else next(made)
        yield from made  # nothing is left, but the workers are let go in good order

    return many.conclude(in_order(), deliver, as_json)


def _refusal(target: Path, force: bool) -> BadInputError | None:
    try:
        if os.path.lexists(target):
            check_writable(target, force=force)
    except BadInputError as error:
        return error
    return None


def _fields(hidden: "Hidden", output: str | None) -> dict[str, Any]:
    return {"output": output} | {name: value for name, value in asdict(hidden).items() if name != "data"}
