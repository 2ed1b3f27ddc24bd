"""The `bench` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from underpaint.cli import terminal

EPILOG = "Example: underpaint bench -o results --photos my-photos --method robust --method stealth"


def _option(*names: str, metavar: str | None = None, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False)


def bench(
    output: Annotated[Path, _option("-o", "--output", metavar="FOLDER", help="A run found here resumes.")],
    methods: Annotated[
        list[str] | None,
        _option("--method", metavar="NAME", help="May be repeated. Default: all that need no large model."),
    ] = None,
    photos: Annotated[
        Path | None, _option("--photos", metavar="FOLDER", help="Default: the two bundled photos.")
    ] = None,
    limit: Annotated[int | None, _option("--limit", metavar="N", help="Use only N of the photos.")] = None,
    channels: Annotated[
        list[str] | None,
        _option("--channel", metavar="CHANNEL", help="May be repeated. Default: JPEG, resize, noise, blur."),
    ] = None,
    size: Annotated[
        int, _option("--size", metavar="PIXELS", help="The side of each central square. Default: 512.")
    ] = 512,
    payload: Annotated[
        float | None,
        _option("--payload", metavar="BITS", help="Bits a pixel for all. Default: each method's usual load."),
    ] = None,
    metrics: Annotated[
        list[str] | None,
        _option("--metric", metavar="NAME", help="Add lpips, niqe, fid or fd-dinov2. May be repeated."),
    ] = None,
    lpips_weights: Annotated[
        str | None, _option("--lpips-weights", metavar="FILE", help="A safetensors file, or a hub model.")
    ] = None,
    inception_weights: Annotated[
        str | None, _option("--inception-weights", metavar="FILE", help="The same, for fid.")
    ] = None,
    seed: Annotated[int, _option("--seed", help="Default: 0.")] = 0,
    jobs: Annotated[int, _option("--jobs", metavar="N", help="Processes on this machine. Default: 1.")] = 1,
    scheduler: Annotated[
        str | None, _option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    as_json: Annotated[bool, _option("--json", help="Print the result as one JSON object.")] = False,
) -> None:
    """Compare methods on quality, robustness and detectability."""
    from underpaint.lab.bench import run_bench
    from underpaint.lab.plan import Plan

    plan = Plan(
        tuple(methods or ()),
        tuple(channels or ()),
        size,
        payload,
        tuple(metrics or ()),
        lpips_weights,
        inception_weights,
        seed,
    )
    terminal.tell(str(run_bench(plan, output, photos, limit=limit, jobs=jobs, scheduler=scheduler)))
