"""Passphrases, addresses and identities on the command line, with the `keygen` and `address` commands."""

import getpass
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from underpaint.cli import options, terminal
from underpaint.cli.options import PASSPHRASE_VARIABLE, option
from underpaint.errors import BadInputError, LockedIdentityError
from underpaint.support.files import check_absent
from underpaint.support.text import MAX_KEY_FILE_BYTES, decoded

if TYPE_CHECKING:
    from underpaint.payload.addresses import Address, Identity

KEYGEN_EPILOG = "Example: underpaint keygen -o me.key"
ADDRESS_EPILOG = "Example: underpaint address me.key"


def keygen(
    output: Annotated[
        str, option("-o", "--output", metavar="FILE", help="The identity file. It is never replaced.")
    ],
    lock: Annotated[
        bool, option("--lock", help="Put a passphrase on it. --passphrase-file implies this.")
    ] = False,
    passphrase_file: options.PassphraseFile = None,
    as_json: options.Json = False,
) -> None:
    """Make an identity, and print the address to hide things for.

    Whoever has the address can tell that a picture is for you, and can write to you in anyone's name.
    Only the identity can read.
    """
    from underpaint.payload.addresses import ADDRESS_WARNING, Identity

    if output == terminal.PIPE:
        raise BadInputError("the address goes to standard output; name a file for the identity with -o")
    check_absent(output)
    locked, identity = lock or passphrase_file is not None, Identity.generate()
    identity.save(output, passphrase(passphrase_file, new=True) if locked else None)
    _print(identity.address, as_json, output=output, locked=locked)
    terminal.tell(f"Wrote {output}. Keep it secret, and keep a copy: nothing else reads what is sent to you.")
    terminal.tell(ADDRESS_WARNING)


def address(
    identity: Annotated[str, typer.Argument(help="An identity file, or - for standard input.")],
    passphrase_file: options.PassphraseFile = None,
    as_json: options.Json = False,
) -> None:
    """Print an identity's address again."""
    terminal.check_one_pipe(identity, passphrase_file)
    _print(_identities([identity], passphrase_file)[0].address, as_json)


def address_in(to: Sequence[str] | None) -> "Address | None":
    from underpaint.arguments import as_address
    from underpaint.payload.addresses import Address

    if not to:
        return None
    if len(to) > 1:
        raise BadInputError("a picture is for one address; hide once for each, in different photos")
    if to[0] == terminal.PIPE:
        return Address.parse(terminal.read(to[0], MAX_KEY_FILE_BYTES), "standard input")
    return as_address(to[0])


def for_hiding(to: Sequence[str] | None, passphrase_file: str | None) -> dict[str, Any]:
    if not to:
        return {"passphrase": passphrase(passphrase_file, new=True)}
    if passphrase_file is not None:
        raise BadInputError("give --to or --passphrase-file, not both")
    return {"to": address_in(to)}


def for_revealing(identities: Sequence[str] | None, passphrase_file: str | None) -> dict[str, Any]:
    if identities:
        return {"identity": _identities(identities, passphrase_file)}
    return {"passphrase": passphrase(passphrase_file)}


def passphrase(file: str | None, *, new: bool = False, prompt: str = "Passphrase") -> str:
    if file is not None:
        label = f"the passphrase file {file}"
        text = decoded(terminal.read(file, MAX_KEY_FILE_BYTES), label)
        if len(text.strip().splitlines()) > 1:
            raise BadInputError(f"{label} must be one line of UTF-8 text")
        return text
    if PASSPHRASE_VARIABLE in os.environ:
        return os.environ[PASSPHRASE_VARIABLE]
    try:
        # With no terminal, getpass warns and would then read the passphrase from a pipe.
        with warnings.catch_warnings(action="error", category=getpass.GetPassWarning):
            return _new_passphrase() if new else getpass.getpass(f"{prompt}: ")
    except (getpass.GetPassWarning, EOFError) as error:
        raise BadInputError(f"no passphrase; use --passphrase-file or set {PASSPHRASE_VARIABLE}") from error


def _new_passphrase() -> str:
    from underpaint.payload.passphrases import suggest_passphrase

    typed = getpass.getpass("Passphrase (or press Enter to have a strong one made): ")
    if not typed.strip():
        made = suggest_passphrase()
        _show(f"Your passphrase is: {made}\nWrite it down now. It is kept nowhere else.")
        return made
    if getpass.getpass("Again: ") != typed:
        raise BadInputError("the two passphrases differ")
    return typed


def _show(message: str) -> None:
    """Where the prompt was, and not in a log that standard error may lead to."""
    with suppress(OSError):
        if not sys.stderr.isatty():
            with Path("CONOUT$" if os.name == "nt" else "/dev/tty").open("w") as screen:
                print(message, file=screen)
            return
    print(message, file=sys.stderr)


def _identities(files: Sequence[str], passphrase_file: str | None) -> list["Identity"]:
    # A file is read once, since it may be a pipe. A prompt is for one identity.
    ask = cache(lambda name: passphrase(passphrase_file, prompt=f"Passphrase for {name}"))
    return [_identity(name, lambda name: ask(passphrase_file or name)) for name in files]


def _identity(name: str, ask: Callable[[str], str]) -> "Identity":
    from underpaint.arguments import check_names_a_file
    from underpaint.payload.addresses import Identity

    check_names_a_file(name)
    data, label = terminal.read(name, MAX_KEY_FILE_BYTES), f"the identity file {name}"
    try:
        return Identity.parse(data, None, label)
    except LockedIdentityError:
        return Identity.parse(data, ask(name), label)


def _print(address: "Address", as_json: bool, **more: Any) -> None:
    if as_json:
        terminal.print_json({"address": str(address)} | more)
    else:
        terminal.say(str(address))
