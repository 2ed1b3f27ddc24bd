"""The `train` command."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from underpaint.cli import options, reports, terminal
from underpaint.cli.options import method_option, option
from underpaint.errors import BadInputError, needs_neural_extra
from underpaint.training.settings import PRESETS, RECIPES, Settings

EPILOG = "Example: underpaint train unet --photos my-photos -o runs/unet --minutes 20"


def _numbers(written: str | None, name: str) -> list[int] | None:
    try:
        return None if written is None else [int(number) for number in written.split(",")]
    except ValueError as error:
        raise BadInputError(f"{name} takes whole numbers joined by commas, as in 64,96,128") from error


def train(
    recipe: Annotated[str, typer.Argument(help=", ".join(RECIPES), autocompletion=lambda: list(RECIPES))],
    photos: Annotated[list[Path], option("--photos", metavar="FOLDER", help="May be repeated.")],
    output: Annotated[Path, option("-o", "--output", metavar="FOLDER", help="A run found here resumes.")],
    minutes: Annotated[float, option("--minutes", help="The time budget. Default: 10.")] = 10,
    steps: Annotated[int | None, option("--steps", help="A budget in steps, which repeats exactly.")] = None,
    preset: Annotated[
        str,
        option(
            "--preset", help=f"{' or '.join(PRESETS)}. Default: small.", autocompletion=lambda: list(PRESETS)
        ),
    ] = "small",
    widths: Annotated[str | None, option("--widths", help="Channels at each level, as in 64,96,128.")] = None,
    depths: Annotated[
        str | None, option("--depths", help="Blocks at each level of a denoiser or an encoder, as in 3,4,1.")
    ] = None,
    seed: Annotated[int, option("--seed", help="Default: 0.")] = 0,
    key_image: Annotated[
        Path | None, option("--key-image", metavar="PHOTO", help="The key image to fit to.")
    ] = None,
    weights: Annotated[
        Path | None, option("--weights", metavar="PATH", help="Start from this file or folder of weights.")
    ] = None,
    method: Annotated[str, method_option("What a detector learns to find. Default: robust.")] = "robust",
    payload: Annotated[
        float | None,
        option("--payload", metavar="BITS_PER_PIXEL", help="How much a detector's examples hold."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Train a method's networks, or a detector, on your own photos."""
    settings = Settings(
        recipe,
        photos,
        output,
        preset,
        _numbers(widths, "--widths"),
        minutes,
        steps,
        seed,
        key_image,
        weights,
        method=method,
        payload=payload,
        depths=_numbers(depths, "--depths"),
    )
    with needs_neural_extra("training"):
        from underpaint.training import loop

    def report(progress: loop.Progress) -> None:
        terminal.tell(reports.of_progress(progress))
        if progress.weights and as_json:
            terminal.print_json(asdict(progress))
        elif progress.weights:
            terminal.tell(f"Wrote {progress.weights}.")

    loop.train(settings, report)
