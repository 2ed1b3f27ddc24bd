"""What the page can ask for. Pictures come as bytes, and no job takes a path."""

from collections.abc import Callable
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from underpaint.errors import BadInputError
from underpaint.web.jobs.basics import downloads, look, sample, setup, unzip
from underpaint.web.jobs.hiding import capacity, hide, weigh
from underpaint.web.jobs.inspecting import bit_planes, inspect
from underpaint.web.jobs.keys import (
    check_address,
    judge_passphrase,
    make_identity,
    open_identity,
    suggest_passphrase,
)
from underpaint.web.jobs.revealing import reveal
from underpaint.web.jobs.trials import trial
from underpaint.web.messages import Fields

_ALL: tuple[Callable[..., Fields], ...] = (
    *(setup, downloads, sample, look, unzip),
    *(suggest_passphrase, judge_passphrase, make_identity, open_identity, check_address),
    *(weigh, capacity, hide, trial, reveal, inspect, bit_planes),
)
_JOBS = {job.__name__: job for job in _ALL}


def _is_a(value: object, kind: Any) -> bool:
    if get_origin(kind) is UnionType:
        return any(_is_a(value, each) for each in get_args(kind))
    if get_origin(kind) is list:
        return isinstance(value, list) and all(_is_a(item, *get_args(kind)) for item in value)
    return isinstance(value, int | float if kind is float else kind)


def run(job: str, **fields: Any) -> Fields:
    types = get_type_hints(_JOBS[job])
    for name, value in fields.items():
        # The API would take a string in place of a picture's bytes for a path, and read that file.
        if not _is_a(value, types.get(name, ())):
            raise BadInputError(f"{job} takes no such {name}")
    return _JOBS[job](**fields)
