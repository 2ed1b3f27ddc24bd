"""The methods, each imported on first use. Other packages add theirs through an entry point."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, TypeAlias

from underpaint.errors import BadInputError

if TYPE_CHECKING:
    from underpaint.methods.base import Method

NAMES = ("robust", "stealth", "dense", "unet", "digdh", "ris-moe", "prompt-free")
DEFAULT = NAMES[0]
ENTRY_POINT_GROUP = "underpaint.methods"


MethodLike: TypeAlias = "str | Method | type[Method]"


def built_in_methods() -> list["Method"]:
    return [method_named(name) for name in NAMES]


def method_named(name: MethodLike) -> "Method":
    """A method object or class stands for itself."""
    if not isinstance(name, str):
        from underpaint.methods.base import Method

        method = name() if isinstance(name, type) and issubclass(name, Method) else name
        if not isinstance(method, Method) or not hasattr(method, "name"):
            raise BadInputError(f"a method is a name, or a subclass of Method that has one, not {name!r}")
        return method
    if name not in NAMES:
        return _outside_method(name)
    return import_module(f"{__name__}.{name.replace('-', '_')}").METHOD


@cache
def _outside_method(name: str) -> "Method":
    """Loaded only when it is asked for by name, and never in place of a built-in one."""
    from importlib.metadata import entry_points

    from underpaint.methods.base import Method

    entries = entry_points(group=ENTRY_POINT_GROUP)
    if name not in entries.names:
        choices = [*NAMES, *sorted(entries.names.difference(NAMES))]
        raise BadInputError(f"unknown method {name!r}; choose from {', '.join(choices)}")
    try:
        method = entries[name].load()()
    except Exception as error:  # another package's code
        raise BadInputError(f"cannot load the method {name} from {entries[name].value}: {error}") from error
    if not isinstance(method, Method) or getattr(method, "name", None) != name:
        raise BadInputError(f"{entries[name].value} must be a subclass of Method whose name is {name!r}")
    return method
