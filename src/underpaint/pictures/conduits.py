"""Paths that lead to and from memory, for a C library that takes nothing but paths.

They are pipes, so no copy of a picture reaches the disk. Windows has no path for one that the library
can open, and there they are temporary files.
"""

import io
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def _pipe_from(data: bytes) -> Iterator[str]:
    outlet, inlet = os.pipe()
    with os.fdopen(outlet, "rb") as reader, os.fdopen(inlet, "wb") as writer:

        def feed() -> None:
            with writer:
                writer.write(data)

        with _meanwhile(feed):
            try:
                yield f"/dev/fd/{outlet}"
            finally:
                reader.read()  # what the library left, since closing on the writer would raise SIGPIPE


@contextmanager
def _pipe_into(sink: io.BytesIO) -> Iterator[str]:
    outlet, inlet = os.pipe()
    reader, writer = os.fdopen(outlet, "rb"), os.fdopen(inlet, "wb")
    with reader, _meanwhile(lambda: sink.write(reader.read())), writer:
        yield f"/dev/fd/{inlet}"


@contextmanager
def _meanwhile(work: Callable[[], object]) -> Iterator[None]:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        yield
    finally:
        thread.join()


@contextmanager
def _file_from(data: bytes) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(_in_ascii(folder), "picture")
        path.write_bytes(data)
        yield str(path)


@contextmanager
def _file_into(sink: io.BytesIO) -> Iterator[str]:
    with _file_from(b"") as path:
        yield path
        sink.write(Path(path).read_bytes())


def _in_ascii(folder: str) -> str:
    """The library opens paths in the local code page, and this one may hold a user's name."""
    if sys.platform == "win32" and not folder.isascii():
        import ctypes

        short = ctypes.create_unicode_buffer(1 << 15)
        ctypes.windll.kernel32.GetShortPathNameW(folder, short, len(short))
        if not short.value or not short.value.isascii():
            raise OSError(
                "the temporary folder's path is not ASCII; set TMP to one that is, such as C:\\Temp"
            )
        return short.value
    return folder


path_from, path_into = (_file_from, _file_into) if os.name == "nt" else (_pipe_from, _pipe_into)
