"""Work on many pictures, in parallel. One that fails does not stop the rest."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from underpaint import api
from underpaint.errors import BadInputError, DoesNotFitError, UnderpaintError
from underpaint.methods import DEFAULT, MethodLike, method_named
from underpaint.methods.base import Hidden
from underpaint.payload.keys import Key
from underpaint.payload.secret import Secret
from underpaint.pictures import JPEG_SUFFIXES, PictureSource, pictures_in
from underpaint.progress import tracked
from underpaint.support.files import OUT_OF_MEMORY, PathLike
from underpaint.support.processes import core_count, in_processes

Result = TypeVar("Result")
Pictures = PathLike | Iterable[PathLike]

_WORKER_DIED = "a worker was killed, perhaps for lack of memory; try a lower --jobs"
_MOST_JOBS = 8  # by default, since each holds a whole picture in memory


@dataclass(frozen=True)
class Failure:
    """An `UnderpaintError` as plain data."""

    error: str
    status: int
    capacity: int | None = None

    @classmethod
    def of(cls, error: UnderpaintError) -> "Failure":
        return cls(
            str(error), error.exit_status, error.capacity if isinstance(error, DoesNotFitError) else None
        )


@dataclass(frozen=True)
class Outcome(Generic[Result]):
    """One picture's `result`, or else its `failure`."""

    path: Path
    result: Result | None = None
    failure: Failure | None = None


def hide_many(
    secret: Secret | PictureSource | None,
    covers: Pictures,
    *,
    passphrase: str | Key,
    text: str | None = None,
    method: MethodLike = DEFAULT,
    jobs: int | None = None,
    **options: Any,
) -> Iterator[Outcome[Hidden]]:
    """The same secret in each cover, in the format that `format_for_cover` names. Nothing is saved."""
    payload, key = api.as_secret(secret, text), api.as_key(passphrase)
    work = partial(_hide_in, secret=payload, passphrase=key, method=method, **options)
    return for_each(work, covers, jobs=_jobs_for(method, jobs), label="Hiding")


def reveal_many(
    pictures: Pictures,
    *,
    passphrase: str | Key,
    method: "MethodLike | None" = None,
    jobs: int | None = None,
    **options: Any,
) -> Iterator[Outcome[Secret]]:
    work = partial(api.reveal, passphrase=api.as_key(passphrase), method=method, **options)
    return for_each(work, pictures, jobs=_jobs_for(method, jobs), label="Revealing")


def for_each(
    work: Callable[[Path], Result], pictures: Pictures, *, jobs: int | None = None, label: str = "Working"
) -> Iterator[Outcome[Result]]:
    """`work`, such as `inspect`, on each picture. Outcomes come in order, and progress under `label`."""
    if jobs is not None and jobs < 1:
        raise BadInputError("--jobs must be at least 1")
    return _outcomes(work, list(listed(pictures)), label, jobs)


def listed(pictures: Pictures) -> dict[Path, Path]:
    """Each file, or each picture in each folder, with its name below that folder."""
    found: dict[Path, Path] = {}
    for given in map(Path, [pictures] if isinstance(pictures, str | os.PathLike) else pictures):
        if not os.path.isdir(given):  # noqa: PTH112, since Path.is_dir raises on a name that is too long
            found[given] = Path(given.name)
        elif inside := pictures_in(given):
            found |= {path: path.relative_to(given) for path in inside}
        else:
            raise BadInputError(f"there are no pictures in {given}")
    return found


def format_for_cover(cover: Path, method: MethodLike) -> str:
    """A JPEG stays one if the method allows it."""
    return "jpg" if cover.suffix.lower() in JPEG_SUFFIXES and "jpg" in method_named(method).formats else "png"


def _hide_in(cover: Path, *, method: MethodLike, format: str | None = None, **options: Any) -> Hidden:
    return api.hide(cover=cover, method=method, format=format or format_for_cover(cover, method), **options)


def _jobs_for(method: "MethodLike | None", jobs: int | None) -> int | None:
    """A network is loaded once, here, and torch spreads it over the cores."""
    has_network = method is not None and method_named(method).needs_networks
    return 1 if has_network and jobs is None else jobs


def _outcomes(
    work: Callable[[Path], Result], paths: Sequence[Path], label: str, jobs: int | None
) -> Iterator[Outcome[Result]]:
    count = max(min(jobs or min(core_count(), _MOST_JOBS), len(paths)), 1)
    outcomes = in_processes(_attempt, ((work, path) for path in paths), count)
    try:
        for path in tracked(paths, label):
            outcome: Outcome[Result] = Outcome(path, failure=Failure.of(UnderpaintError(_WORKER_DIED)))
            with suppress(BrokenExecutor):
                outcome = next(outcomes, outcome)
            yield outcome
        next(outcomes, None)
    finally:
        with warnings.catch_warnings(action="ignore"):  # that work was cancelled, which the caller knows
            outcomes.close()


def _attempt(work: Callable[[Path], Result], path: Path) -> Outcome[Result]:
    try:
        return Outcome(path, work(path))
    except UnderpaintError as error:
        return Outcome(path, failure=Failure.of(error))
    except MemoryError:
        return Outcome(path, failure=Failure.of(BadInputError(OUT_OF_MEMORY)))
    except Exception as error:  # a fault of ours, which need not cost the other pictures
        return Outcome(
            path, failure=Failure.of(UnderpaintError(f"unexpected {type(error).__name__}: {error}"))
        )
