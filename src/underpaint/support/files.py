"""Reading with a size limit, and writing files that appear whole or not at all."""

import io
import itertools
import os
import secrets
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from underpaint.errors import BadInputError
from underpaint.support.text import IDENTITY_LINE, MAX_KEY_FILE_BYTES

PathLike = str | os.PathLike[str]

OUT_OF_MEMORY = "there is not enough memory for a picture of this size"
_READ_BYTES = 1 << 20


class Names:
    """Gives each result a path of its own, though two pictures may share a stem."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._taken = folder, set[str]()

    def claim(self, name: Path) -> Path:
        numbered = (name.with_stem(f"{name.stem}-{number}") for number in itertools.count(2))
        # Case is folded, as some file systems fold it.
        free = next(n for n in itertools.chain([name], numbered) if str(n).casefold() not in self._taken)
        self._taken.add(str(free).casefold())
        return self._folder / free


def read_stream(stream: BinaryIO, limit: int, label: str) -> bytes:
    buffer = io.BytesIO()
    try:
        # One read of the whole limit would reserve that much memory.
        while buffer.write(stream.read(_READ_BYTES)):
            if buffer.tell() > limit:
                raise BadInputError(f"{label} is larger than the limit of {limit:,} bytes")
    except OSError as error:
        raise BadInputError(f"cannot read {label}: {error.strerror}") from error
    return buffer.getvalue()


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
        if target.is_file() and _holds_identity(
            target
        ):  # anyone with its address can send a file of its name
            raise BadInputError(f"{path} is an identity, which is never replaced; choose another name")
        if os.path.lexists(target) and not force:
            raise BadInputError(f"{path} already exists; choose another name or pass --force")
        if not target.parent.is_dir():
            raise BadInputError(f"cannot write {path}: the folder {target.parent} does not exist")
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}") from error


def check_absent(path: PathLike) -> None:
    """For a file that nothing may replace."""
    if os.path.lexists(path):
        raise BadInputError(f"{path} already exists and is never replaced; choose another name")
    check_writable(path, force=False)


def check_folder_free(path: PathLike, *, force: bool) -> None:
    try:
        if os.path.lexists(path) and not Path(path).is_dir():
            raise BadInputError(f"{path} is a file; name a folder")
        if not force and Path(path).is_dir() and any(each.name[0] != "." for each in Path(path).iterdir()):
            raise BadInputError(f"{path} is not empty; choose another folder or pass --force")
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}") from error


def inodes_of(paths: Iterable[PathLike]) -> set[tuple[int, int]]:
    """What those that exist really are, through links, mounts and names that differ only in case."""
    found = set()
    for path in paths:
        with suppress(OSError):
            status = Path(path).stat()
            found.add((status.st_dev, status.st_ino))
    return found


def make_folder(path: PathLike) -> Path:
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInputError(f"cannot make the folder {path}: {error.strerror}") from error
    return Path(path)


def write_file(path: PathLike, data: bytes, *, force: bool = False, private: bool = False) -> None:
    """Write through a temporary neighbour. A `private` file is readable by its owner alone."""
    check_writable(path, force=force)
    draft = _draft_in(Path(path).parent)
    try:
        _write_new(draft, data, private=private)
        check_writable(path, force=force)  # the name may have been taken during a long write
        draft.replace(path)
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_folder(path: PathLike, files: Mapping[str, bytes], *, force: bool = False) -> None:
    """Files that belong together. All are written out of sight first, and a stopped call leaves none."""
    check_folder_free(path, force=force)
    folder, placed = Path(path), list[Path]()
    existed = folder.is_dir()
    for name in files if existed else ():
        check_writable(folder / name, force=force)
    draft = make_folder(_draft_in(folder if existed else folder.parent))
    try:
        for name, data in files.items():
            _write_new(draft / name, data, private=False)
        if existed:
            for name in files:
                placed.append((draft / name).replace(folder / name))
            placed.clear()
        else:
            draft.rename(folder)
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        for each in placed:
            each.unlink()
        shutil.rmtree(draft, ignore_errors=True)


def _holds_identity(path: Path) -> bool:
    with suppress(BadInputError):
        return bool(IDENTITY_LINE.search(read_file(path, MAX_KEY_FILE_BYTES).decode(errors="replace")))
    return False


def _draft_in(folder: Path) -> Path:
    return folder / f".underpaint-{secrets.token_hex(8)}.part"


def _write_new(path: Path, data: bytes, *, private: bool) -> None:
    mode = 0o600 if private else 0o666
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
