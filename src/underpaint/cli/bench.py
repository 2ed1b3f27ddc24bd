"""The `bench` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from underpaint.cli import options, terminal
from underpaint.cli.options import method_option, option
from underpaint.errors import UnderpaintError
from underpaint.methods.options import services

if TYPE_CHECKING:
    from underpaint.lab.results import Row

_PAPERS = "unet", "digdh", "ris-moe", "prompt-free"
EPILOG = "Example: underpaint bench -o results --method robust --method stealth@0.2"


def bench(
    output: Annotated[Path, option("-o", "--output", metavar="FOLDER", help="A run found here resumes.")],
    methods: Annotated[
        list[str] | None,
        method_option(
            "NAME, or NAME@BITS for bits a pixel; NAME+cover repaints each photo. "
            "May be repeated. Default: all that use a cover."
        ),
    ] = None,
    paper: Annotated[
        str | None,
        option(
            "--paper",
            metavar="NAME",
            help=f"A paper's tables: {', '.join(_PAPERS)}.",
            autocompletion=lambda: list(_PAPERS),
        ),
    ] = None,
    photos: Annotated[
        Path | None, option("--photos", metavar="FOLDER", help="Default: the two bundled photos.")
    ] = None,
    limit: Annotated[int | None, option("--limit", metavar="N", help="Use only N of the photos.")] = None,
    channels: Annotated[
        list[str] | None,
        option(
            "--channel",
            metavar="CHANNEL",
            help="May be repeated. Default: a range of JPEG, resize, noise and blur.",
            autocompletion=services,
        ),
    ] = None,
    size: Annotated[
        int | None, option("--size", metavar="PIXELS", help="The side of each central square. Default: 512.")
    ] = None,
    jpeg_quality: Annotated[
        int | None,
        option(
            "--jpeg-quality",
            metavar="Q",
            help="Save the covers as such JPEGs, and have each method write one.",
        ),
    ] = None,
    secrets: Annotated[
        Path | None, option("--secrets", metavar="FOLDER", help="Secret pictures. Default: the photos.")
    ] = None,
    one_passphrase: Annotated[
        bool, option("--one-passphrase", help="Also look for what repeats in pictures that share one.")
    ] = False,
    train_photos: Annotated[
        Path | None,
        option("--train-photos", metavar="FOLDER", help="With --paper: train its baselines on these."),
    ] = None,
    minutes: Annotated[float | None, option("--minutes", help="For each baseline. Default: 5.")] = None,
    metrics: Annotated[
        list[str] | None,
        option("--metric", metavar="NAME", help="Add lpips, niqe, fid or fd-dinov2. May be repeated."),
    ] = None,
    lpips_weights: Annotated[
        str | None, option("--lpips-weights", metavar="FILE", help="A safetensors file, or a hub model.")
    ] = None,
    inception_weights: Annotated[
        str | None, option("--inception-weights", metavar="FILE", help="The same, for fid.")
    ] = None,
    seed: Annotated[int, option("--seed", help="Default: 0.")] = 0,
    jobs: Annotated[int, option("--jobs", metavar="N", help="Processes on this machine. Default: 1.")] = 1,
    scheduler: Annotated[
        str | None, option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Compare methods on quality, robustness and detectability."""
    from underpaint.lab.bench import run_bench
    from underpaint.lab.store import LATEX, REPORT, RESULTS, TABLE

    results = run_bench(
        output,
        photos,
        methods or (),
        paper=paper,
        channels=channels or (),
        size=size,
        seed=seed,
        jpeg_quality=jpeg_quality,
        secrets=secrets,
        one_passphrase=one_passphrase,
        metrics=metrics or (),
        lpips_weights=lpips_weights,
        inception_weights=inception_weights,
        train_photos=train_photos,
        minutes=minutes,
        limit=limit,
        jobs=jobs,
        scheduler=scheduler,
    )
    for name, reason in results.skipped.items():
        terminal.tell(f"Left out {name}: {reason}")
    if as_json:
        files = {
            "report": output / REPORT,
            "json": output / RESULTS,
            "csv": output / TABLE,
            "latex": output / LATEX,
        }
        terminal.print_json(
            files | {"methods": [row.summary() for row in results.rows], "skipped": results.skipped}
        )
    else:
        for line in *map(_in_words, results.rows), f"See {output / REPORT}":
            terminal.say(line)
    if empty := [row.method for row in results.rows if not row.made]:
        failure = UnderpaintError(f"{' and '.join(empty)} made no picture; the report says why")
        if not as_json:
            raise failure
        terminal.tell(str(failure))  # the results are already printed, and there must be only one object
        raise typer.Exit(failure.exit_status)


def _in_words(row: "Row") -> str:
    parts = [f"{row.method}: {len(row.made)} of {len(row.trials)} made"]
    if not row.made:
        parts.append(str(next(iter(row.trials.values())).error))
    if (psnr := row.summary()["psnr"]) is not None:
        parts.append(f"{psnr:.1f} dB")
    if trusted := [verdict for verdict in row.verdicts if verdict.trusted]:
        best = min(trusted, key=lambda verdict: verdict.detection.error)
        parts.append(f"detection error {best.detection.error:.2f} ({best.detector})")
    return ", ".join(parts)
