"""What the page and a worker say to each other: a line of JSON, then the files that it lists.

A form upload would be simpler, but form parsers spool large files to disk, and these are secrets.
static/client.js is the other end.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, BinaryIO

from underpaint.errors import BadInputError, Remedy, UnderpaintError

MAX_REQUEST_BYTES = 512 << 20
LENGTH_BYTES = 4
_FILE = "$file"  # stands for a file in the JSON, with its start and length after that line

Fields = dict[str, Any]


def framed(message: bytes) -> bytes:
    return len(message).to_bytes(LENGTH_BYTES) + message


def unframed(stream: BinaryIO) -> Iterator[bytes]:
    while length := stream.read(LENGTH_BYTES):
        yield stream.read(int.from_bytes(length))


def encode(fields: Fields) -> bytes:
    files: list[bytes] = []

    def place(data: bytes) -> Fields:
        files.append(data)
        return {_FILE: [sum(map(len, files[:-1])), len(data)]}

    head = json.dumps(fields, default=place)
    return b"".join([head.encode(), b"\n", *files])


def remedy_fields(remedy: Remedy) -> Fields:
    """`spelled` has the command line's options, for a remedy that the page has no field for."""
    return asdict(remedy) | {"spelled": str(remedy)}


def failure(error: UnderpaintError) -> Fields:
    remedies = list(map(remedy_fields, error.remedies))
    return {"error": error.reason, "status": error.exit_status, "about": error.about, "remedies": remedies}


def decode(message: bytes) -> Fields:
    body = end = message.find(b"\n") + 1

    def fetch(value: Fields) -> Fields | bytes:
        nonlocal end
        if _FILE not in value:
            return value
        start, length = value[_FILE]
        if body + start != end or length < 0:  # or a short request could name the same bytes many times
            raise ValueError("its files do not follow one another")
        end += length
        return message[end - length : end]

    try:
        fields = dict(json.loads(message[:body], object_hook=fetch))
        if end != len(message):
            raise ValueError("its files are not as long as it says")
    except (TypeError, ValueError, RecursionError) as error:
        raise BadInputError("the request is malformed; reload the page") from error
    return fields
