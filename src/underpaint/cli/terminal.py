"""Files and pipes in; reports and pipes out."""

import errno
import json
import os
import sys
from pathlib import Path
from typing import Any, TextIO

from underpaint.cli import bar
from underpaint.errors import BadInputError
from underpaint.support.files import check_writable, read_file, read_stream
from underpaint.support.text import escaped

PIPE = "-"


def check_one_pipe(*sources: str | None) -> None:
    if sources.count(PIPE) > 1:
        raise BadInputError("only one input can come from standard input")


def source(argument: str, limit: int) -> Path | bytes:
    return read_stream(sys.stdin.buffer, limit, "standard input") if argument == PIPE else Path(argument)


def read(argument: str, limit: int) -> bytes:
    found = source(argument, limit)
    return found if isinstance(found, bytes) else read_file(found, limit)


def picture(argument: str) -> Path | bytes:
    from underpaint.pictures import MAX_FILE_BYTES

    return source(argument, MAX_FILE_BYTES)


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
        rest = memoryview(data)
        while rest:  # an unbuffered stream may take only a part
            if not (written := sys.stdout.buffer.write(rest)):
                raise BlockingIOError(errno.EAGAIN, os.strerror(errno.EAGAIN))
            rest = rest[written:]
        sys.stdout.buffer.flush()
    except OSError as error:
        abandon(sys.stdout)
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
    try:
        print(escaped(message), file=sys.stderr, flush=True)
    except OSError:  # a full log need not undo the work, and the exit status still tells
        abandon(sys.stderr)


def print_json(fields: dict[str, Any]) -> None:
    # JSON has no infinity, which is the PSNR of two equal pictures.
    say(json.dumps(json.loads(json.dumps(fields, default=str), parse_constant=lambda name: None)))


def abandon(stream: TextIO) -> None:
    """Or the flush at exit fails again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
