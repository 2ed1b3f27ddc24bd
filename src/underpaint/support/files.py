"""Reading with a size limit, and writing files that appear whole or not at all."""

import os
import secrets
from pathlib import Path
from typing import BinaryIO

from underpaint.errors import BadInputError

PathLike = str | os.PathLike[str]

OUT_OF_MEMORY = "there is not enough memory for a picture of this size"


def read_stream(stream: BinaryIO, limit: int, label: str) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise BadInputError(f"{label} is larger than the limit of {limit:,} bytes")
    return data


def read_file(path: PathLike, limit: int) -> bytes:
    try:
        with Path(path).open("rb") as stream:
            if os.fstat(stream.fileno()).st_size > limit:
                raise BadInputError(f"{path} is larger than the limit of {limit:,} bytes")
            return read_stream(stream, limit, str(path))
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from error


def check_writable(path: PathLike, *, force: bool) -> None:
    """Fail before the slow work if the result could not be saved."""
    target = Path(path)
    try:
        if target.is_dir():
            raise BadInputError(f"{path} is a folder; name a file")
        if target.exists() and not target.is_file():
            raise BadInputError(f"{path} is not a regular file")
        if os.path.lexists(target) and not force:
            raise BadInputError(f"{path} already exists; choose another name or pass --force")
        if not target.parent.is_dir():
            raise BadInputError(f"cannot write {path}: the folder {target.parent} does not exist")
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}") from error


def make_folder(path: PathLike) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInputError(f"cannot make the folder {path}: {error.strerror}") from error
    return Path(path)


def write_file(path: PathLike, data: bytes, *, force: bool = False, private: bool = False) -> None:
    """Write through a temporary neighbour. A `private` file is readable by its owner alone."""
    check_writable(path, force=force)
    draft = Path(path).with_name(f".underpaint-{secrets.token_hex(8)}.part")
    mode = 0o600 if private else 0o666
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        check_writable(path, force=force)  # the name may have been taken during a long write
        draft.replace(path)
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if draft.exists():
            draft.unlink()
