"""The commands and their options. Each imports what it needs, so that `--help` is quick."""

import base64
import sys
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import typer

import underpaint
from underpaint.cli import reports, terminal
from underpaint.cli.terminal import PIPE
from underpaint.errors import BadInputError, DoesNotFitError, UnderpaintError, needs_neural_extra
from underpaint.files import check_writable
from underpaint.methods import NAMES
from underpaint.text import escaped
from underpaint.training.settings import PRESETS, RECIPES, Settings

app = typer.Typer(rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]})


def _option(*names: str, metavar: str | None = None, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


PictureArgument = Annotated[str, typer.Argument(help="A picture file, or - for standard input.")]
Output = Annotated[
    str, _option("-o", "--output", metavar="OUT", help="The picture to write, or - for a pipe.")
]
MethodName = Annotated[str, _option("--method", metavar="NAME", help=f"{', '.join(NAMES)}. Default: robust.")]
Survive = Annotated[
    list[str] | None,
    _option("--survive", metavar="CHANNEL", help="Survive this in place of the defaults. May be repeated."),
]
PassphraseFile = Annotated[
    str | None,
    _option(
        "--passphrase-file", metavar="FILE", help=f"Otherwise ${terminal.PASSPHRASE_VARIABLE}, or a prompt."
    ),
]
KeyImage = Annotated[Path | None, _option("--key-image", help="digdh: a picture that both sides hold.")]
Weights = Annotated[Path | None, _option("--weights", help="unet, digdh: a file from `underpaint train`.")]
Force = Annotated[bool, _option("--force", help="Replace an existing file.")]
Json = Annotated[bool, _option("--json", help="Print the result as one JSON object.")]


def _picture(argument: str) -> Path | bytes:
    from underpaint.pictures import MAX_FILE_BYTES

    return terminal.source(argument, MAX_FILE_BYTES)


def _check_output(output: str, force: bool, as_json: bool) -> str | None:
    """Before any prompt. Returns the file's path, or None for a pipe."""
    if output == PIPE:
        terminal.check_piped_output(as_json)
        return None
    check_writable(output, force=force)
    return output


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context, version: Annotated[bool, _option("--version", help="Print it.")] = False
) -> None:
    """Hide a text, a file or a picture inside a picture, and get it back.

    Exit status: 0 done, 1 nothing found, 2 bad call or input, 3 the secret does not fit.
    """
    if version:
        print(f"underpaint {metadata.version('underpaint')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help(), file=sys.stderr)
        raise typer.Exit(BadInputError.exit_status)


@app.command(epilog='Example: underpaint hide --text "Meet at noon" --cover photo.jpg -o out.jpg')
def hide(
    output: Output,
    secret: Annotated[str | None, typer.Argument(help="The file to hide, or - for standard input.")] = None,
    text: Annotated[str | None, _option("--text", help="A text to hide, in place of a file.")] = None,
    cover: Annotated[str | None, _option("--cover", metavar="PHOTO", help="The photo to hide it in.")] = None,
    method: MethodName = "robust",
    survive: Survive = None,
    fit: Annotated[bool, _option("--fit", help="Re-encode a secret picture that is too large.")] = False,
    key_image: KeyImage = None,
    weights: Weights = None,
    passphrase_file: PassphraseFile = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Hide a secret in a photo."""
    from underpaint.payload.secret import MAX_SECRET_BYTES

    terminal.check_one_pipe(secret, cover, passphrase_file)
    path = _check_output(output, force, as_json)
    hidden = underpaint.hide(
        None if secret is None else terminal.source(secret, MAX_SECRET_BYTES),
        None if cover is None else _picture(cover),
        passphrase=terminal.passphrase(passphrase_file, confirm=True),
        text=text,
        output=path,
        method=method,
        survive=survive,
        fit=fit,
        key_image=key_image,
        weights=weights,
        force=force,
    )
    if path is None:
        terminal.write_bytes(hidden.data)
    if as_json:
        terminal.print_json({"output": path} | {k: v for k, v in asdict(hidden).items() if k != "data"})
    else:
        for line in reports.of_hidden(hidden, path or "standard output"):
            terminal.tell(line)


@app.command(epilog="Example: underpaint reveal received.jpg")
def reveal(
    picture: PictureArgument,
    output: Annotated[
        str | None,
        _option("-o", "--output", metavar="OUT", help="Default: print a text, save a file under its name."),
    ] = None,
    method: Annotated[str | None, _option("--method", metavar="NAME", help="Default: try each.")] = None,
    cover: Annotated[
        str | None, _option("--cover", metavar="PHOTO", help="digdh: the original photo.")
    ] = None,
    key_image: KeyImage = None,
    weights: Weights = None,
    passphrase_file: PassphraseFile = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Get a secret back from a picture."""
    terminal.check_one_pipe(picture, cover, passphrase_file)
    path = (
        None if output is None or (output == PIPE and not as_json) else _check_output(output, force, as_json)
    )
    secret = underpaint.reveal(
        _picture(picture),
        passphrase=terminal.passphrase(passphrase_file, confirm=False),
        method=method,
        cover=None if cover is None else _picture(cover),
        key_image=key_image,
        weights=weights,
    )
    saved = secret.save(path, force=force) if path or (secret.name and output is None) else None
    if as_json:
        fields: dict[str, Any] = {"bytes": len(secret.data), "name": secret.name, "output": saved}
        if not saved:
            fields |= (
                {"text": secret.text}
                if secret.is_text
                else {"base64": base64.b64encode(secret.data).decode()}
            )
        terminal.print_json(fields)
    elif saved:
        terminal.tell(f"Wrote {saved}, {len(secret.data)} bytes.")
    elif secret.is_text:
        terminal.write_text(secret.data)
    else:
        terminal.check_piped_output(as_json)
        terminal.write_bytes(secret.data)


@app.command(epilog="Example: underpaint capacity photo.jpg --survive signal")
def capacity(
    photo: PictureArgument, method: MethodName = "robust", survive: Survive = None, as_json: Json = False
) -> None:
    """Say how much a photo holds."""
    room = underpaint.capacity(_picture(photo), method=method, survive=survive)
    if as_json:
        terminal.print_json(asdict(room))
    else:
        print(reports.of_capacity(room))


@app.command(epilog="Example: underpaint degrade out.jpg --channel resize:0.5+jpeg:80 -o shared.jpg")
def degrade(
    picture: PictureArgument,
    channel: Annotated[str, _option("--channel", metavar="CHANNEL", help="Steps joined by +, or a service.")],
    output: Output,
    seed: Annotated[int, _option("--seed", help="For the noise channels. Default: 0.")] = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Do to a picture what sharing it would."""
    from underpaint.pictures import format_named

    path = _check_output(output, force, as_json)
    image = underpaint.degrade(_picture(picture), channel, output=path, seed=seed, force=force)
    if path is None:
        terminal.write_bytes(format_named("png").encode(image))
    if as_json:
        terminal.print_json({"output": path, "channel": channel, "size": image.size})
    else:
        terminal.tell(f"Wrote {path or 'standard output'}, {image.width}x{image.height}.")


@app.command(epilog="Example: underpaint train unet --photos my-photos -o runs/unet --minutes 20")
def train(
    recipe: Annotated[str, typer.Argument(help=", ".join(RECIPES))],
    photos: Annotated[list[Path], _option("--photos", metavar="FOLDER", help="May be repeated.")],
    output: Annotated[Path, _option("-o", "--output", metavar="FOLDER", help="A run found here resumes.")],
    minutes: Annotated[float, _option("--minutes", help="The time budget. Default: 10.")] = 10,
    steps: Annotated[int | None, _option("--steps", help="A budget in steps, which repeats exactly.")] = None,
    preset: Annotated[str, _option("--preset", help=f"{' or '.join(PRESETS)}. Default: small.")] = "small",
    widths: Annotated[
        str | None, _option("--widths", help="Channels at each level, as in 64,96,128.")
    ] = None,
    seed: Annotated[int, _option("--seed", help="Default: 0.")] = 0,
    key_image: KeyImage = None,
    weights: Annotated[Path | None, _option("--weights", help="Start from these weights.")] = None,
    as_json: Json = False,
) -> None:
    """Train a method's networks on your own photos."""
    try:
        sizes = None if widths is None else [int(width) for width in widths.split(",")]
    except ValueError as error:
        raise BadInputError("--widths takes whole numbers joined by commas, as in 64,96,128") from error
    settings = Settings(recipe, photos, output, preset, sizes, minutes, steps, seed, key_image, weights)
    with needs_neural_extra("training"):
        from underpaint.training import loop

    def report(progress: loop.Progress) -> None:
        terminal.tell(reports.of_progress(progress))
        if progress.weights and as_json:
            terminal.print_json(asdict(progress))
        elif progress.weights:
            terminal.tell(f"Wrote {progress.weights}.")

    loop.train(settings, report)


@app.command(epilog="Example: underpaint demo -o demo")
def demo(
    output: Annotated[
        Path | None, _option("-o", "--output", metavar="FOLDER", help="Default: a new one.")
    ] = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Hide, share and reveal on a bundled photo, and save a sheet that shows it."""
    result = underpaint.demo(output, force=force)
    if as_json:
        terminal.print_json(asdict(result))
    else:
        print(*result.lines, escaped(f"See {result.sheet}"), sep="\n")


def run(arguments: list[str]) -> int:
    """Every expected failure becomes one line and an exit status."""
    try:
        return typer.main.get_command(app).main(arguments, "underpaint", standalone_mode=False) or 0
    except UnderpaintError as error:
        failure = error
    except typer.TyperException as error:
        failure = BadInputError(f"{error.format_message()} See --help.")
    except MemoryError:
        failure = BadInputError("there is not enough memory for a picture of this size")
    terminal.tell(f"underpaint: {failure}")
    if "--json" in arguments:
        room = {"capacity": failure.capacity} if isinstance(failure, DoesNotFitError) else {}
        terminal.print_json({"error": str(failure), "status": failure.exit_status} | room)
    return failure.exit_status
