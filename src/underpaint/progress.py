"""How far a long step has come. A front end listens; a listener that raises cancels the work."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Listener = Callable[[str, int, int], None]  # what is being done, how much of it is done, and of how much
Item = TypeVar("Item")

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(label: str, done: int, total: int) -> None:
    if listener := _listener.get():
        listener(label, done, total)


def tracked(items: Sequence[Item], label: str) -> Iterator[Item]:
    listener = _listener.get() or (lambda label, done, total: None)
    for done, item in enumerate(items):
        listener(label, done, len(items))
        yield item
    listener(label, len(items), len(items))
