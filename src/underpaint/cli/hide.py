"""The `hide` command."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import underpaint
from underpaint.cli import keys, many, options, reports, terminal
from underpaint.cli.options import option
from underpaint.errors import BadInputError, UnderpaintError
from underpaint.methods import DEFAULT, method_named
from underpaint.support.files import Names, check_folder_free, check_writable, make_folder

if TYPE_CHECKING:
    from underpaint.methods.base import Hidden
    from underpaint.payload.secret import Secret

EPILOG = 'Example: underpaint hide --text "Meet at noon" --cover photo.jpg -o out.jpg'
Arguments = Callable[[], dict[str, Any]]  # called once the output is known to be good, since it may prompt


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
    to: options.To = None,
    split: Annotated[
        bool, option("--split", help="Spread the secret over several photos, as an album.")
    ] = False,
    spare: options.Spare = None,
    method: options.MethodName = DEFAULT,
    fit: Annotated[bool, option("--fit", help="Re-encode a secret picture that is too large.")] = False,
    format: Annotated[
        str | None,
        option("--format", metavar="SUFFIX", help="Such as jpg. Default: that of -o, or the cover's."),
    ] = None,
    quality: Annotated[
        int | None, option("--quality", metavar="N", help="From 1 to 100. Default: about the cover's.")
    ] = None,
    keep_metadata: Annotated[
        bool,
        option(
            "--keep-metadata", help="Keep author, rights, caption, date and resolution; never a location."
        ),
    ] = False,
    jobs: options.Jobs = None,
    passphrase_file: options.PassphraseFile = None,
    force: options.Force = False,
    skip_existing: options.SkipExisting = False,
    as_json: options.Json = False,
    **given: Any,
) -> int:
    """Hide a secret in one photo or many, or in a generated picture."""
    covers = covers or []
    terminal.check_one_pipe(secret, *covers, *to or (), passphrase_file)
    many.check_not_both(force, skip_existing)
    given |= {"method": method, "format": format, "quality": quality, "keep_metadata": keep_metadata}

    def arguments() -> dict[str, Any]:
        return {"secret": _secret(secret, text), **keys.for_hiding(to, passphrase_file), **given}

    if split:
        if fit or skip_existing:
            raise BadInputError(f"{'--fit' if fit else '--skip-existing'} does not go with --split")
        return _hide_album(covers, output, arguments, spare or 0, jobs, force, as_json)
    if spare is not None:
        raise BadInputError("--spare is for an album; add --split")
    given["fit"] = fit
    if many.asked_for(covers, output):
        targets = _targets(covers, Path(output), method, format, skip_existing)
        return _hide_many(targets, arguments, jobs, force, skip_existing, as_json)
    if skip_existing and os.path.isfile(output):  # noqa: PTH113, since Path.is_file raises on a long name
        _report(as_json, {"output": output, "skipped": True}, [f"Skipped {output}, which exists."])
        return 0
    path = terminal.check_output(output, force, as_json)
    cover = terminal.picture(covers[0]) if covers else None
    hidden = underpaint.hide(cover=cover, output=path, force=force, **arguments())
    if path is None:
        terminal.write_bytes(hidden.data)
    _report(
        as_json, reports.hidden_fields(hidden, path), reports.of_hidden(hidden, path or "standard output")
    )
    return 0


def _secret(argument: str | None, text: str | None) -> "Secret":
    from underpaint.arguments import as_secret
    from underpaint.payload.secret import MAX_SECRET_BYTES

    source = None if argument is None else terminal.source(argument, MAX_SECRET_BYTES)
    secret = as_secret(source, text)
    if isinstance(source, Path) and secret.name != source.name:
        terminal.tell(f"The secret's name has characters that cannot travel, so it goes as {secret.name}.")
    return replace(secret, is_text=secret.reads_as_text)


def _report(as_json: bool, fields: dict[str, Any], lines: list[str]) -> None:
    if as_json:
        terminal.print_json(fields)
    else:
        for line in lines:
            terminal.tell(line)


def _hide_album(
    covers: list[str],
    output: str,
    arguments: Arguments,
    spare: int,
    jobs: int | None,
    force: bool,
    as_json: bool,
) -> int:
    from underpaint.batch import check_apart, listed
    from underpaint.pictures import pictures_in

    if terminal.PIPE in (*covers, output):
        raise BadInputError("a pipe carries one picture; for an album, name files and folders")
    folder = Path(output)
    check_apart([folder], listed(covers))
    check_folder_free(folder, force=force)
    album = underpaint.hide_album(
        covers=covers, spare=spare, output=folder, jobs=jobs, force=force, **arguments()
    )
    fields = {
        "output": folder,
        "needed": album.needed,
        "spare": album.spare,
        "pictures": [
            {"path": each.cover} | reports.hidden_fields(each.hidden, folder / each.name)
            for each in album.pictures
        ],
        "skipped": [{"path": path, "error": reason} for path, reason in album.skipped],
    }
    _report(as_json, fields, reports.of_album(album, folder))
    if others := len(pictures_in(folder)) - len(album.pictures):
        terminal.tell(
            f"{folder} also has {reports.counted(others, 'older picture')}, which may hold older secrets."
        )
    return 0


def _targets(
    covers: list[str], folder: Path, method: str, format: str | None, resuming: bool
) -> dict[Path, Path]:
    from underpaint.batch import check_apart, listed
    from underpaint.pictures import format_named, suffix_for

    check_folder_free(folder, force=True)
    formats, named = method_named(method).formats, format and format_named(format).suffix
    wishes = {
        path: name.parent / f"{name.stem}.{named or suffix_for(path, formats)}"
        for path, name in listed(covers).items()
    }
    check_apart({folder, *((folder / wish).parent for wish in wishes.values())}, wishes)
    # A photo that came after the last run must not take the name of an older one's result.
    order = sorted(wishes, key=lambda path: resuming and _is_newer(path, folder / wishes[path]))
    names = Names(folder)
    claimed = {path: names.claim(wishes[path]) for path in order}
    return {path: claimed[path] for path in wishes}


def _is_newer(cover: Path, result: Path) -> bool:
    try:
        return cover.stat().st_ctime > result.stat().st_ctime
    except OSError:
        return False


def _hide_many(
    targets: dict[Path, Path],
    arguments: Arguments,
    jobs: int | None,
    force: bool,
    skip_existing: bool,
    as_json: bool,
) -> int:
    from underpaint.batch import Failure, hide_many

    # No work is spent on a picture that could not be saved.
    skipped = {path for path, target in targets.items() if skip_existing and os.path.isfile(target)}  # noqa: PTH113
    refusals = {path: _refusal(target, force) for path, target in targets.items() if path not in skipped}
    made = hide_many(
        covers=[path for path, refusal in refusals.items() if not refusal], jobs=jobs, **arguments()
    )
    tally = many.Tally()

    def deliver(hidden: "Hidden", target: Path) -> dict[str, Any]:
        make_folder(target.parent)
        hidden.save(target, force=force)
        terminal.tell(" ".join(reports.of_hidden(hidden, str(target))))
        return reports.hidden_fields(hidden, target)

    for path, target in targets.items():
        entry = tally.entry(path)
        if path in skipped:
            entry |= {"output": target, "skipped": True}
        elif refusal := refusals[path]:
            tally.fail(entry, Failure.of(refusal))
        elif (outcome := next(made)).result:
            tally.deliver(entry, partial(deliver, outcome.result, target))
        elif outcome.failure:
            tally.fail(entry, outcome.failure)
    next(made, None)  # nothing is left, but the workers are let go in good order
    if skipped:
        terminal.tell(f"Skipped {reports.counted(len(skipped), 'finished picture')}.")
    return tally.finish(as_json)


def _refusal(target: Path, force: bool) -> UnderpaintError | None:
    try:
        if os.path.lexists(target):
            check_writable(target, force=force)
    except BadInputError as error:
        return error if force else BadInputError(f"{error}, or --skip-existing")
    return None
