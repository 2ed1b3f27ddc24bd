"""The same work on many inputs, in several processes."""

import itertools
import signal
from collections.abc import Callable, Generator, Iterable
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
    )(joblib.delayed(work)(*task) for task in tasks)


def _leave_interrupts_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
