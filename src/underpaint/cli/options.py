"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from underpaint.cli.terminal import PASSPHRASE_VARIABLE
from underpaint.methods import NAMES


def option(*names: str, metavar: str | None = None, help: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False, **more)


def services() -> list[str]:
    from underpaint.channels import SERVICES

    return list(SERVICES)


def method_option(help: str) -> Any:
    return option("--method", metavar="NAME", help=help, autocompletion=lambda: list(NAMES))


Pictures = Annotated[list[str], typer.Argument(help="Picture files or folders, or - for standard input.")]
MethodName = Annotated[str, method_option(f"{', '.join(NAMES)}. Default: robust.")]
Survive = Annotated[
    list[str] | None,
    option(
        "--survive",
        metavar="CHANNEL",
        help="Survive this in place of the defaults. May be repeated.",
        autocompletion=services,
    ),
]
PassphraseFile = Annotated[
    str | None,
    option("--passphrase-file", metavar="FILE", help=f"Otherwise ${PASSPHRASE_VARIABLE}, or a prompt."),
]
KeyImage = Annotated[
    Path | None, option("--key-image", metavar="PHOTO", help="digdh: a picture that both sides hold.")
]
Weights = Annotated[
    Path | None,
    option(
        "--weights", metavar="PATH", help="From `underpaint train`: a file; for generated pictures, a folder."
    ),
]
Size = Annotated[
    str | None,
    option(
        "--size", metavar="WxH", help="Of a generated picture: 256 to 1024, in steps of 64. Default: 512."
    ),
]
Backbone = Annotated[
    str | None, option("--backbone", metavar="MODEL", help="A Stable Diffusion 1 or 2 name or folder.")
]
Prompt = Annotated[
    str | None, option("--prompt", metavar="TEXT", help="ris-moe with a backbone: what the picture shows.")
]
Style = Annotated[
    Path | None, option("--style", metavar="FOLDER", help="Reference photos for a generated picture.")
]
Device = Annotated[
    str | None,
    option(
        "--device",
        metavar="NAME",
        help="For generated pictures: cpu, cuda or mps. Default: the best present.",
        autocompletion=lambda: ["cpu", "cuda", "mps"],
    ),
]
Jobs = Annotated[
    int | None, option("--jobs", metavar="N", help="Pictures at once. Default: one a core, up to 8.")
]
Force = Annotated[bool, option("--force", help="Replace an existing file.")]
Json = Annotated[bool, option("--json", help="Print the result as one JSON object.")]
