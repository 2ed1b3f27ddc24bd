"""The same work on many inputs, in several processes."""

import itertools
import os
import signal
from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")


def core_count() -> int:
    """Within any limit that a container sets."""
    import joblib

    return joblib.cpu_count()


def in_processes(
    work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]], jobs: int
) -> Generator[Result, None, None]:
    """A lazy `starmap`. Processes, because small array operations hold the interpreter's lock."""
    if jobs == 1:
        yield from itertools.starmap(work, tasks)
        return
    import joblib

    yield from joblib.Parallel(
        jobs,
        return_as="generator",
        batch_size=1,
        max_nbytes=None,  # or large arguments would travel through the disk
        initializer=_leave_interrupts_to_the_parent,
    )(joblib.delayed(_in_folder)(Path.cwd(), work, task) for task in tasks)


def _in_folder(folder: Path, work: Callable[..., Result], task: tuple[Any, ...]) -> Result:
    """Workers are kept between calls, and the caller may have moved since they started."""
    os.chdir(folder)
    return work(*task)


def _leave_interrupts_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
