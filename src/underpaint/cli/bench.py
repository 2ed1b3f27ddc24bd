"""The `bench` command."""

from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from underpaint.cli import options, terminal
from underpaint.cli.options import method_option, option
from underpaint.methods.options import services

if TYPE_CHECKING:
    from underpaint.lab.results import Row

EPILOG = "Example: underpaint bench -o results --photos my-photos --method robust --method stealth@0.4"


def bench(
    output: Annotated[Path, option("-o", "--output", metavar="FOLDER", help="A run found here resumes.")],
    methods: Annotated[
        list[str] | None,
        method_option("NAME, or NAME@BITS for bits a pixel. May be repeated. Default: all that use a cover."),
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
        int, option("--size", metavar="PIXELS", help="The side of each central square. Default: 512.")
    ] = 512,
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
    from underpaint.lab.plan import DEFAULT_CHANNELS, Plan
    from underpaint.lab.scoring import Metrics
    from underpaint.lab.store import REPORT, RESULTS, TABLE

    results = run_bench(
        output,
        photos or str(resources.files("underpaint") / "showcase"),
        methods or (),
        plan=Plan(tuple(channels or DEFAULT_CHANNELS), size, seed),
        metrics=Metrics(tuple(metrics or ()), lpips_weights, inception_weights),
        limit=limit,
        jobs=jobs,
        scheduler=scheduler,
    )
    for name, reason in results.skipped.items():
        terminal.tell(f"Left out {name}: {reason}")
    if as_json:
        files = {"report": output / REPORT, "json": output / RESULTS, "csv": output / TABLE}
        terminal.print_json(
            files | {"methods": [row.summary() for row in results.rows], "skipped": results.skipped}
        )
    else:
        for line in *map(_in_words, results.rows), f"See {output / REPORT}":
            terminal.say(line)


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
