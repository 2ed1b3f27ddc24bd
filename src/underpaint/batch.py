"""Work on many pictures, in parallel. One that fails does not stop the rest."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from underpaint import api
from underpaint.arguments import AddressLike, Identities, as_readers, as_recipient, as_secret
from underpaint.errors import BadInputError, DoesNotFitError, Remedy, UnderpaintError
from underpaint.methods import DEFAULT, MethodLike, method_named
from underpaint.methods.base import Hidden
from underpaint.payload.addresses import Address
from underpaint.payload.keys import Key
from underpaint.payload.secret import Secret
from underpaint.pictures import PictureSource, pictures_in
from underpaint.pictures.quiet import no_warnings
from underpaint.progress import tracked
from underpaint.support.files import OUT_OF_MEMORY, PathLike, inodes_of
from underpaint.support.processes import core_count, in_processes

Result = TypeVar("Result")
Pictures = PathLike | Iterable[PathLike]
Task = tuple[Path, Callable[[], Result]]  # a picture's name, and the work on it

_WORKER_DIED = "the work on this picture was killed, even when tried alone, perhaps for lack of memory"
_MOST_JOBS = 8  # by default, since each holds a whole picture in memory


@dataclass(frozen=True)
class Failure:
    """An `UnderpaintError` as plain data."""

    error: str
    status: int
    capacity: int | None = None
    remedies: tuple[Remedy, ...] = ()

    @classmethod
    def of(cls, error: UnderpaintError) -> "Failure":
        capacity = error.capacity if isinstance(error, DoesNotFitError) else None
        return cls(str(error), error.exit_status, capacity, error.remedies)

    def about(self, path: Path) -> str:
        return self.error if str(path) in self.error else f"{path}: {self.error}"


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
    passphrase: str | Key | None = None,
    to: AddressLike | None = None,
    text: str | None = None,
    method: MethodLike = DEFAULT,
    jobs: int | None = None,
    **options: Any,
) -> Iterator[Outcome[Hidden]]:
    """The same secret in each cover. Nothing is saved."""
    payload, recipient = as_secret(secret, text), as_recipient(passphrase, to, method_named(method))
    work = partial(api.hide, payload, method=method, **addressed(recipient), **options)
    return for_each(work, covers, jobs=jobs_for(method, jobs), label="Hiding")


def reveal_many(
    pictures: Pictures,
    *,
    passphrase: str | Key | None = None,
    identity: Identities | None = None,
    method: "MethodLike | None" = None,
    jobs: int | None = None,
    **options: Any,
) -> Iterator[Outcome[Secret]]:
    """Each picture by itself. For those of an album, see `reveal_album`."""
    work = partial(api.reveal, method=method, **unlocked(passphrase, identity), **options)
    return for_each(work, pictures, jobs=jobs_for(method, jobs), label="Revealing")


def for_each(
    work: Callable[[Path], Result], pictures: Pictures, *, jobs: int | None = None, label: str = "Working"
) -> Iterator[Outcome[Result]]:
    """`work`, such as `inspect`, on each picture. Outcomes come in order, and progress under `label`."""
    return attempts([(path, partial(work, path)) for path in listed(pictures)], jobs, label)


def attempts(tasks: Sequence[Task[Result]], jobs: int | None, label: str) -> Iterator[Outcome[Result]]:
    if jobs is not None and jobs < 1:
        raise BadInputError("the number of jobs must be at least 1", about="jobs")
    return _outcomes(
        tasks, 1 if len(tasks) < 2 else min(jobs or min(core_count(), _MOST_JOBS), len(tasks)), label
    )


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


def check_apart(folders: Iterable[Path], originals: Iterable[Path]) -> None:
    """Refuse a folder for results that holds an original, also through a link."""
    # Where each original's file really is, and where its name is, which differ for a link.
    places = {Path(os.path.realpath(each)) for path in originals for each in (path, path.parent)}
    homes = inodes_of({folder for place in places for folder in (place, *place.parents)})
    for folder in folders:
        if inodes_of([os.path.realpath(folder)]) & homes:
            raise BadInputError(f"{folder} holds some of these photos; name another folder", about="output")


def jobs_for(method: "MethodLike | None", jobs: int | None) -> int | None:
    """A network is loaded once, here, and torch spreads it over the cores."""
    has_network = method is not None and method_named(method).needs_networks
    return 1 if has_network and jobs is None else jobs


def addressed(recipient: Key | Address) -> dict[str, Any]:
    return {"to" if isinstance(recipient, Address) else "passphrase": recipient}


def unlocked(passphrase: str | Key | None, identity: Identities | None) -> dict[str, Any]:
    """The same arguments, with the slow key derivation done."""
    readers = as_readers(passphrase, identity)
    return {"passphrase": readers[0]} if identity is None else {"identity": readers}


def _outcomes(tasks: Sequence[Task[Result]], jobs: int, label: str) -> Iterator[Outcome[Result]]:
    with closing(_outlasting_workers(tasks, jobs)) as outcomes:
        for _ in tracked(tasks, label):
            yield next(outcomes)
        next(outcomes, None)  # nothing is left, but the workers are let go in good order


def _outlasting_workers(tasks: Sequence[Task[Result]], jobs: int) -> Generator[Outcome[Result], None, None]:
    """A dead worker takes its whole pool along. What may have been under way is then tried one at a time."""
    done = alone_until = 0
    while done < len(tasks):
        alone = done < alone_until
        outcomes = in_processes(_attempt, tasks[done : done + 1 if alone else None], jobs)
        try:
            for outcome in outcomes:
                done += 1
                yield outcome
        except BrokenExecutor:
            if alone:
                yield Outcome(tasks[done][0], failure=Failure.of(UnderpaintError(_WORKER_DIED)))
                done += 1
            else:
                alone_until = done + 2 * jobs
        finally:
            with no_warnings():  # that work was cancelled, which the caller knows
                outcomes.close()


def _attempt(path: Path, work: Callable[[], Result]) -> Outcome[Result]:
    try:
        return Outcome(path, work())
    except UnderpaintError as error:
        return Outcome(path, failure=Failure.of(error))
    except MemoryError:
        return Outcome(path, failure=Failure.of(BadInputError(OUT_OF_MEMORY)))
    except Exception as error:  # a fault of ours, which need not cost the other pictures
        return Outcome(
            path, failure=Failure.of(UnderpaintError(f"unexpected {type(error).__name__}: {error}"))
        )
