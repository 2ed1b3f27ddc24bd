"""A progress bar on a terminal's last line. Whoever prints erases it first."""

import os
import shutil
import sys

_CELLS = 24
_ERASE_LINE = "\r\x1b[K"
_showing = False


def draw(label: str, done: int, total: int) -> None:
    global _showing
    if done >= total:
        erase()
    elif sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        line = f"{label} [{'#' * (_CELLS * done // total):.<{_CELLS}}] {done}/{total}"
        _showing = True
        print(
            _ERASE_LINE + line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True
        )


def erase() -> None:
    global _showing
    if _showing:
        print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
        _showing = False
