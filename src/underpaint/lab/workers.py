"""The same work on this process, on several, or on a Dask cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from underpaint.errors import BadInputError, UnderpaintError
from underpaint.support.processes import in_processes

Result = TypeVar("Result")
Starmap = Callable[[Callable[..., Result], Iterable[tuple[Any, ...]]], Iterator[Result]]

_MAX_JOBS = 1024
_CONNECT_SECONDS = 10
_TASKS_AHEAD = 4  # for each worker, so that a large folder is never in memory at once


@contextmanager
def workers(jobs: int = 1, scheduler: str | None = None) -> Iterator[Starmap[Any]]:
    """Gives a lazy `starmap` that keeps the order."""
    if not 1 <= jobs <= _MAX_JOBS:
        raise BadInputError(f"--jobs must be from 1 to {_MAX_JOBS}")
    if scheduler is None:
        with _reported(BrokenExecutor):
            yield partial(in_processes, jobs=jobs)
        return
    if jobs > 1:
        raise BadInputError("give --jobs or --scheduler, not both")
    client = _connect(scheduler)
    from distributed import KilledWorker
    from distributed.comm.core import CommClosedError

    with client, _reported(KilledWorker, CancelledError, CommClosedError):

        def on_cluster(work: Callable[..., Result], tasks: Iterable[tuple[Any, ...]]) -> Iterator[Result]:
            futures = (client.submit(_call, work, _Opaque(task), pure=False) for task in tasks)
            waiting = list(islice(futures, _TASKS_AHEAD * max(len(client.nthreads()), 1)))
            while waiting:
                yield waiting.pop(0).result()
                waiting += islice(futures, 1)

        yield on_cluster


@contextmanager
def _reported(*losses: type[BaseException]) -> Iterator[None]:
    try:
        yield
    except losses as error:
        cause = type(error).__name__
        raise UnderpaintError(
            f"a worker was lost ({cause}); the same command carries on from here"
        ) from error


class _Opaque:
    """Dask takes tuples and dataclasses apart to look for tasks in them."""

    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self.arguments = arguments


def _call(work: Callable[..., Result], task: _Opaque) -> Result:
    return work(*task.arguments)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise BadInputError(
            '--scheduler needs the cluster extra; in underpaint\'s folder, run: pip install ".[cluster]"'
        ) from error
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call, unused-ignore]
    except (OSError, ValueError) as error:
        raise BadInputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
