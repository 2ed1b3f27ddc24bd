"""The options that several commands share."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

from underpaint.errors import flag
from underpaint.methods import DEFAULT, NAMES
from underpaint.methods.options import Options

PASSPHRASE_VARIABLE = "UNDERPAINT_PASSPHRASE"
Command = TypeVar("Command", bound=Callable[..., Any])


def option(*names: str, metavar: str | None = None, help: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False, **more)


def with_method_options(command: Command) -> Command:
    """Adds the fields of `Options` that this verb takes. The command gets them as `**given`."""
    signature = inspect.signature(command)
    parameters = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    for name, each in Options.of(command.__name__).items():
        described = option(flag(name), metavar=each.metavar, help=each.help, autocompletion=each.choices)
        kind = Annotated[list[str] | None, described] if each.repeats else Annotated[str | None, described]
        parameters.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
        )
    command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    return command


def method_option(help: str) -> Any:
    return option("--method", metavar="NAME", help=help, autocompletion=lambda: list(NAMES))


Pictures = Annotated[list[str], typer.Argument(help="Picture files or folders, or - for standard input.")]
MethodName = Annotated[str, method_option(f"{', '.join(NAMES)}. Default: {DEFAULT}.")]
PassphraseFile = Annotated[
    str | None,
    option("--passphrase-file", metavar="FILE", help=f"Otherwise ${PASSPHRASE_VARIABLE}, or a prompt."),
]
Jobs = Annotated[
    int | None, option("--jobs", metavar="N", help="Pictures at once. Default: one a core, up to 8.")
]
Force = Annotated[bool, option("--force", help="Replace an existing file.")]
SkipExisting = Annotated[bool, option("--skip-existing", help="Leave a result that exists as it is.")]
To = Annotated[
    list[str] | None,
    option("--to", metavar="ADDRESS", help="An address or a file that holds one, in place of a passphrase."),
]
Spare = Annotated[
    int | None, option("--spare", metavar="N", help="Pictures of an album that may be lost. Default: 0.")
]
Json = Annotated[bool, option("--json", help="Print the result as one JSON object.")]
