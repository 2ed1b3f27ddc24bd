"""An album as one file, which a browser can download and be given back."""

import io
import zipfile
import zlib
from pathlib import PurePosixPath

from underpaint.errors import BadInputError, Remedy
from underpaint.pictures import PICTURE_SUFFIXES
from underpaint.web.messages import MAX_REQUEST_BYTES

_MOST_PICTURES = 1000
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # the others are inflated whole, whatever is asked for


def zipped(files: dict[str, bytes]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def pictures_in_zip(data: bytes) -> list[tuple[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [entry for entry in archive.infolist() if _is_picture(PurePosixPath(entry.filename))]
            if len(entries) > _MOST_PICTURES or sum(entry.file_size for entry in entries) > MAX_REQUEST_BYTES:
                raise _refusal(f"holds over {_MOST_PICTURES} pictures or {MAX_REQUEST_BYTES >> 20} MiB")
            if any(entry.compress_type not in _BOUNDED for entry in entries):
                raise _refusal("is compressed in an unusual way")
            return [
                (PurePosixPath(entry.filename).name, archive.open(entry).read(entry.file_size))
                for entry in entries
            ]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise _refusal("is damaged or has a password") from error


def _is_picture(path: PurePosixPath) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES and not any(part.startswith(".") for part in path.parts)


def _refusal(cause: str) -> BadInputError:
    return BadInputError(f"this ZIP file {cause}", remedies=[Remedy("unpack it, and drop its pictures here")])
