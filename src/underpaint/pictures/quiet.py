"""Ignoring warnings in one thread. `warnings.catch_warnings` is shared by all, and can stick for good."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast


class _Pattern(threading.local):
    """Stands in for a filter's regular expression, and matches only in a thread that says so."""

    match: Any = frozenset().__contains__  # built in, so that no other thread runs while a filter is tried


@contextmanager
def no_warnings() -> Iterator[None]:
    pattern, filters = _Pattern(), cast(list[Any], warnings.filters)
    pattern.match = bool
    entry = ("ignore", None, Warning, pattern, 0)
    filters.insert(0, entry)
    try:
        yield
    finally:
        del pattern.match  # the host may have copied the list meanwhile
        with suppress(ValueError):
            filters.remove(entry)
