"""A progress bar on a terminal's last line. Whoever prints erases it first."""

import os
import shutil
import sys

_CELLS = 24
_MOST_COUNTED = 100_000  # more are bytes, and not pictures
_ERASE_LINE = "\r\x1b[K"
_steps: dict[str, tuple[int, int]] = {}  # those under way, outermost first
_showing = False


def draw(label: str, done: int, total: int) -> None:
    global _showing
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        return
    while label in _steps:  # with any inner step that a failure cut short
        _steps.popitem()
    if done < total:
        _steps[label] = done, total
    erase()
    if _steps:
        (label, (done, total)), *inner = _steps.items()
        line = f"{label} [{'#' * (_CELLS * done // total):.<{_CELLS}}] {_count(done, total)}"
        line += "".join(f"  {name} {_count(part, whole)}" for name, (part, whole) in inner)
        _showing = True
        print(line[: shutil.get_terminal_size().columns - 1], end="", file=sys.stderr, flush=True)


def _count(done: int, total: int) -> str:
    return f"{done}/{total}" if total < _MOST_COUNTED else f"{done / total:.0%}"


def erase() -> None:
    global _showing
    if _showing:
        print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
        _showing = False
