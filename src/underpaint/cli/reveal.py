"""The `reveal` command."""

import os
from typing import TYPE_CHECKING, Annotated, Any

import underpaint
from underpaint.cli import keys, many, options, reports, terminal
from underpaint.cli.options import method_option, option
from underpaint.cli.terminal import PIPE

if TYPE_CHECKING:
    from underpaint.payload.secret import Secret

EPILOG = "Example: underpaint reveal received.jpg"


@options.with_method_options
def reveal(
    pictures: options.Pictures,
    output: Annotated[
        str | None,
        option(
            "-o",
            "--output",
            metavar="OUT",
            help="For many pictures, a folder. Default: print a text, save a file under its name.",
        ),
    ] = None,
    identities: Annotated[
        list[str] | None,
        option("--identity", "-i", metavar="FILE", help="From `underpaint keygen`. May be repeated."),
    ] = None,
    method: Annotated[str | None, method_option("Default: try each whose inputs are at hand.")] = None,
    jobs: options.Jobs = None,
    passphrase_file: options.PassphraseFile = None,
    force: options.Force = False,
    skip_existing: options.SkipExisting = False,
    as_json: options.Json = False,
    **given: Any,
) -> int:
    """Get a secret back from a picture, from each of many, or from an album."""
    cover = given["cover"]
    terminal.check_one_pipe(*pictures, *identities or (), cover, passphrase_file)
    many.check_not_both(force, skip_existing)
    several, path = many.asked_for(pictures), None
    if output == PIPE:
        if as_json:
            terminal.check_piped_output(as_json)
    elif not several and output is not None:
        path = terminal.check_output(output, force or skip_existing, as_json)
    arguments: dict[str, Any] = given | keys.for_revealing(identities, passphrase_file)
    arguments |= {"method": method, "cover": None if cover is None else terminal.picture(cover)}
    if several and output != PIPE:
        from underpaint.cli.inbox import Inbox

        return Inbox(pictures, output, force, skip_existing, as_json).fill(arguments | {"jobs": jobs})
    if several:
        secret = underpaint.reveal_album(pictures, jobs=jobs, **arguments)
    else:
        secret = underpaint.reveal(terminal.picture(pictures[0]), **arguments)
    target = path or (secret.name if output is None else None)
    if target is None:
        _print(secret, as_json)
        return 0
    skipped = skip_existing and os.path.lexists(target)
    saved = target if skipped else secret.save(path, force=force)
    if as_json:
        terminal.print_json(reports.secret_fields(secret, saved, skipped))
    else:
        terminal.tell(reports.of_saved(secret, saved, skipped))
    return 0


def _print(secret: "Secret", as_json: bool) -> None:
    if as_json:
        terminal.print_json(reports.secret_fields(secret))
    elif secret.reads_as_text:
        terminal.write_text(secret.data)
    else:
        terminal.check_piped_output(as_json)
        terminal.write_bytes(secret.data)
