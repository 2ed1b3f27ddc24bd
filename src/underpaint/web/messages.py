"""What the page and a worker say to each other: a line of JSON, then the files that it lists.

A form upload would be simpler, but form parsers spool large files to disk, and these are secrets.
static/client.js is the other end.
"""

import json
from collections.abc import Iterator
from typing import Any, BinaryIO

from underpaint.errors import BadInputError, UnderpaintError

MAX_REQUEST_BYTES = 512 << 20
LENGTH_BYTES = 4

Fields = dict[str, Any]


def framed(message: bytes) -> bytes:
    return len(message).to_bytes(LENGTH_BYTES) + message


def unframed(stream: BinaryIO) -> Iterator[bytes]:
    while length := stream.read(LENGTH_BYTES):
        yield stream.read(int.from_bytes(length))


def encode(fields: Fields) -> bytes:
    files = {name: value for name, value in fields.items() if isinstance(value, bytes)}
    plain = {name: value for name, value in fields.items() if name not in files}
    head = json.dumps(plain | {"files": [(name, len(data)) for name, data in files.items()]})
    return b"".join([head.encode(), b"\n", *files.values()])


def failure(error: UnderpaintError) -> Fields:
    return {"error": str(error), "status": error.exit_status}


def decode(message: bytes) -> Fields:
    try:
        start = message.index(b"\n") + 1
        fields = dict(json.loads(message[:start]))
        for name, length in fields.pop("files"):
            fields[name], start = message[start : start + length], start + length
        if start != len(message):
            raise ValueError("its files are not as long as it says")
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise BadInputError("the request is malformed; reload the page") from error
    return fields
