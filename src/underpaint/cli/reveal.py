"""The `reveal` command."""

import base64
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import underpaint
from underpaint.cli import many, options, terminal
from underpaint.cli.options import method_option, option
from underpaint.cli.terminal import PIPE
from underpaint.support.files import make_folder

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
    method: Annotated[str | None, method_option("Default: try each whose inputs are at hand.")] = None,
    jobs: options.Jobs = None,
    passphrase_file: options.PassphraseFile = None,
    force: options.Force = False,
    as_json: options.Json = False,
    **given: Any,
) -> int:
    """Get a secret back from a picture, or from each of many."""
    cover = given["cover"]
    terminal.check_one_pipe(*pictures, cover, passphrase_file)
    several, path = many.asked_for(pictures, output), None
    if not several and output is not None and (output != PIPE or as_json):
        path = terminal.check_output(output, force, as_json)
    arguments: dict[str, Any] = given | {
        "passphrase": terminal.passphrase(passphrase_file, confirm=False),
        "method": method,
        "cover": None if cover is None else terminal.picture(cover),
    }
    if several:
        return _reveal_many(pictures, output, arguments | {"jobs": jobs}, force, as_json)
    secret = underpaint.reveal(terminal.picture(pictures[0]), **arguments)
    saved = secret.save(path, force=force) if path or (secret.name and output is None) else None
    if as_json:
        terminal.print_json(_fields(secret, saved))
    elif saved:
        _tell_saved(secret, saved)
    elif secret.is_text:
        terminal.write_text(secret.data)
    else:
        terminal.check_piped_output(as_json)
        terminal.write_bytes(secret.data)
    return 0


def _reveal_many(
    pictures: list[str], output: str | None, arguments: dict[str, Any], force: bool, as_json: bool
) -> int:
    from underpaint import batch

    found, names = batch.listed(pictures), many.Names(Path(output or ""))

    def deliver(path: Path, secret: "Secret") -> dict[str, Any]:
        if secret.is_text and output is None:
            if not as_json:
                terminal.say(f"{path}: {secret.data.decode(errors='replace')}")
            return _fields(secret, None)
        # The picture's name comes first, so a sender cannot choose where a file lands or what it replaces.
        ending = f"-{secret.name}" if secret.name else ".txt" if secret.is_text else ".bin"
        target = names.claim(found[path].parent / f"{path.stem}{ending}")
        make_folder(target.parent)
        _tell_saved(secret, secret.save(target, force=force))
        return _fields(secret, target)

    return many.conclude(batch.reveal_many(found, **arguments), deliver, as_json)


def _tell_saved(secret: "Secret", path: Path) -> None:
    terminal.tell(f"Wrote {path}, {len(secret.data)} bytes.")


def _fields(secret: "Secret", saved: Path | None) -> dict[str, Any]:
    fields: dict[str, Any] = {"bytes": len(secret.data), "name": secret.name, "output": saved}
    if saved:
        return fields
    return fields | (
        {"text": secret.text} if secret.is_text else {"base64": base64.b64encode(secret.data).decode()}
    )
