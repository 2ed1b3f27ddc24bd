"""A paper's own experiments, as `bench --paper` runs them. Those of the four papers are in `studies`."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from underpaint.errors import BadInputError, needs_neural_extra
from underpaint.lab.results import Row, mean
from underpaint.lab.store import Cover, Store
from underpaint.lab.tables import Table, number
from underpaint.lab.workers import Starmap
from underpaint.methods import MethodLike, built_in_methods
from underpaint.payload.seal import nonces_from
from underpaint.pictures import read_picture
from underpaint.progress import tracked
from underpaint.support.files import make_folder, write_file

Figures = dict[str, float]


@dataclass(frozen=True)
class Training:
    """For the rows of a table that need networks of their own."""

    photos: Path
    minutes: float  # for each network


class Means:
    """Each figure's mean over the photos that have it."""

    def __init__(self, figures: Iterable[Figures]) -> None:
        self.each = list(figures)

    def __call__(self, name: str, style: str = ".2f") -> str:
        return number(mean(figures.get(name) for figures in self.each), style)


def _measure(part: Callable[..., Figures], index: int, photo: bytes, other: bytes, *more: Any) -> Figures:
    with nonces_from(np.random.default_rng(index).bytes):
        figures = part(index, read_picture(photo), read_picture(other), *more)
    return {name: float(value) for name, value in figures.items()}


@dataclass(frozen=True)
class Run:
    store: Store
    covers: Sequence[Cover]
    starmap: Starmap[Any]
    rows: Sequence[Row]  # of the study's methods, through its channels
    training: Training | None

    def measure(self, part: Callable[..., Figures], *more: Any, label: str = "") -> Means:
        """`part(index, photo, another photo, *more)` for each photo whose figures are not saved yet."""
        label = f"{part.__name__.strip('_')}{label}"
        folder, found, missing = make_folder(self.store.folder / "trials" / f"paper-{label}"), {}, []
        for index, cover in enumerate(self.covers):
            other = self.covers[index - 1]
            path = folder / f"{index}-{cover.identity}-{other.identity}.json"
            with suppress(OSError, ValueError):
                found[index] = json.loads(path.read_bytes())
            if index not in found:
                missing.append((index, cover, other, path))
        tasks = (
            (part, i, cover.path.read_bytes(), other.path.read_bytes(), *more)
            for i, cover, other, _ in missing
        )
        for (index, _, _, path), figures in zip(
            tracked(missing, label), self.starmap(_measure, tasks), strict=True
        ):
            write_file(path, json.dumps(figures).encode(), force=True)
            found[index] = figures
        return Means(found.values())


class Study(ABC):
    citation: ClassVar[str]
    size: ClassVar[int]
    methods: ClassVar[Sequence[MethodLike]] = ()  # these get the report's usual sections
    channels: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def tables(self, run: Run) -> list[Table]: ...


def study_named(name: str) -> Study:
    """A paper goes by the name of its method."""
    if name not in (names := [method.name for method in built_in_methods() if method.needs_networks]):
        raise BadInputError(f"unknown paper {name!r}; choose from {', '.join(names)}", about="paper")
    with needs_neural_extra("a paper's tables"):
        study: Study = import_module(f"underpaint.studies.{name.replace('-', '_')}").STUDY
    return study
