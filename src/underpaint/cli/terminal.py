"""Passphrases and pipes in; reports and pipes out."""

import getpass
import json
import os
import sys
import warnings
from pathlib import Path
from typing import Any

from underpaint.cli import bar
from underpaint.errors import BadInputError
from underpaint.support.files import check_writable, read_file, read_stream
from underpaint.support.text import escaped

PIPE = "-"
PASSPHRASE_VARIABLE = "UNDERPAINT_PASSPHRASE"
_MAX_PASSPHRASE_BYTES = 1 << 16


def check_one_pipe(*sources: str | None) -> None:
    if sources.count(PIPE) > 1:
        raise BadInputError("only one input can come from standard input")


def source(argument: str, limit: int) -> Path | bytes:
    return read_stream(sys.stdin.buffer, limit, "standard input") if argument == PIPE else Path(argument)


def picture(argument: str) -> Path | bytes:
    from underpaint.pictures import MAX_FILE_BYTES

    return source(argument, MAX_FILE_BYTES)


def passphrase(file: str | None, *, confirm: bool) -> str:
    if file is not None:
        found = source(file, _MAX_PASSPHRASE_BYTES)
        data = found if isinstance(found, bytes) else read_file(found, _MAX_PASSPHRASE_BYTES)
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise BadInputError(f"the passphrase file {file} is not UTF-8 text; save it as UTF-8") from error
        if "\0" in text or len(text.strip().splitlines()) > 1:
            raise BadInputError(f"the passphrase file {file} must be one line of UTF-8 text")
        return text
    if PASSPHRASE_VARIABLE in os.environ:
        return os.environ[PASSPHRASE_VARIABLE]
    try:
        # With no terminal, getpass warns and would then read the passphrase from a pipe.
        with warnings.catch_warnings(action="error", category=getpass.GetPassWarning):
            typed = getpass.getpass("Passphrase: ")
            if confirm and typed.strip() and getpass.getpass("Again: ") != typed:
                raise BadInputError("the two passphrases differ")
            return typed
    except (getpass.GetPassWarning, EOFError) as error:
        raise BadInputError(f"no passphrase; use --passphrase-file or set {PASSPHRASE_VARIABLE}") from error


def check_output(output: str, force: bool, as_json: bool) -> str | None:
    """Before any prompt. Returns the file's path, or None for a pipe."""
    if output == PIPE:
        check_piped_output(as_json)
        return None
    check_writable(output, force=force)
    return output


def check_piped_output(as_json: bool) -> None:
    if as_json:
        raise BadInputError("--json and -o - would both write to standard output")
    if sys.stdout.isatty():
        raise BadInputError("standard output is a terminal; redirect it, or name a file with -o")


def write_bytes(data: bytes) -> None:
    bar.erase()
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        raise BadInputError(f"cannot write to standard output: {error.strerror}") from error


def write_text(data: bytes) -> None:
    """Exact into a pipe. On a terminal, a sender's escape sequences are shown and not obeyed."""
    if sys.stdout.isatty():
        say(data.decode(errors="replace").replace("\r\n", "\n"), keep="\n\t")
    else:
        write_bytes(data)


def say(line: str, keep: str = "") -> None:
    """A result, on standard output."""
    write_bytes(f"{escaped(line, keep)}\n".encode(sys.stdout.encoding, "backslashreplace"))


def tell(message: str) -> None:
    bar.erase()
    print(escaped(message), file=sys.stderr)


def print_json(fields: dict[str, Any]) -> None:
    # JSON has no infinity, which is the PSNR of two equal pictures.
    say(json.dumps(json.loads(json.dumps(fields, default=str), parse_constant=lambda name: None)))
