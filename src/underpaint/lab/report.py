"""The results as one HTML file, with no script and nothing to fetch."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Mapping
from html import escape
from importlib import resources

import numpy as np
from PIL import Image

from underpaint.channels import Channel
from underpaint.lab import charts, summaries
from underpaint.lab.charts import Pen
from underpaint.lab.plan import UNTOUCHED
from underpaint.lab.results import Results, Row
from underpaint.lab.tables import Table
from underpaint.pictures import format_named, read_picture

Pens = Mapping[str, Pen]

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_SHOWN_SIDE = 384
_WIDEST_CHANGE = 8
_STRENGTHS = {
    "jpeg": "quality",
    "webp": "quality",
    "resize": "scale",
    "noise": "sigma, grey levels",
    "blur": "sigma, pixels",
}


def _paragraph(words: str) -> str:
    return f"<p>{escape(words)}</p>"


def _grid(figures: Iterable[str], kind: str = "") -> str:
    return f'<div class="figures {kind}">{"".join(figures)}</div>'


def _quality(results: Results, pens: Pens) -> list[str]:
    psnr, ssim, secrets = (defaultdict[str, list[float]](list) for _ in range(3))
    for row in results.rows:
        for trial in row.made:
            secret_psnr = trial.channels[UNTOUCHED].secret_psnr if trial.channels else None
            for group, value in (psnr, trial.psnr), (ssim, trial.ssim), (secrets, secret_psnr):
                group[row.method] += [] if value is None else [value]
    plots = [("Picture against cover", "PSNR, dB", psnr), ("Picture against cover", "SSIM", ssim)]
    plots.append(("Revealed picture against secret", "PSNR, dB", secrets))
    return [
        "<h2>Quality</h2>",
        summaries.quality(results).to_html(),
        *map(_paragraph, results.notes),
        _grid((charts.boxes(*plot, pens) for plot in plots), "wide"),
    ]


def _robustness(results: Results, pens: Pens) -> list[str]:
    if not (rows := summaries.with_receiver(results)):
        return []
    families: dict[str, dict[float, str]] = defaultdict(dict)
    for channel in results.plan.channels:
        if len(steps := Channel.parse(channel).steps) == 1:
            families[steps[0].name][steps[0].value] = channel
    curves = []
    for name, family in families.items():
        series = [
            (pens[row.method], [(x, row.through(family[x])["recovery_rate"] or 0) for x in sorted(family)])
            for row in rows
        ]
        if len(family) > 1:
            curves.append(
                charts.lines(name, _STRENGTHS.get(name, name), "recovered", series, top=1, dots=True)
            )
    return [
        "<h2>Robustness</h2>",
        summaries.robustness(results).to_html(),
        *(f"<h3>{table.title}</h3>{table.to_html()}" for table in summaries.raw_bits(results)),
        charts.legend({row.method: pens[row.method] for row in rows}) if curves else "",
        _grid(curves),
    ]


def _detection(results: Results, pens: Pens) -> list[str]:
    found = [(row.method, verdict) for row in results.rows for verdict in row.verdicts]
    curves: dict[str, list[tuple[Pen, charts.Points]]] = defaultdict(list)
    for method, verdict in found:
        curves[verdict.detector].append((pens[method], verdict.detection.roc))
    return [
        *(f"<h2>{table.title}</h2>{table.to_html()}" for table in summaries.linking(results)),
        "<h2>Detection</h2>",
        summaries.detection(results).to_html(),
        charts.legend(pens),
        _grid(
            charts.lines(f"ROC of {name}", "false alarms", "caught", curve) for name, curve in curves.items()
        ),
    ]


def _picture(caption: str, image: Image.Image, how: Image.Resampling = Image.Resampling.LANCZOS) -> str:
    shown = image.copy()
    shown.thumbnail((_SHOWN_SIDE, _SHOWN_SIDE), how, reducing_gap=None)
    data, words = base64.b64encode(format_named("png").encode(shown)).decode(), escape(caption)
    tag = f'<img alt="{words}" src="data:image/png;base64,{data}">'
    return f"<figure><figcaption>{words}</figcaption>{tag}</figure>"


def _histogram(values: np.ndarray, low: int, high: int) -> charts.Points:
    counts = np.bincount(values.ravel().clip(low, high) - low, minlength=high - low + 1)
    return list(zip(range(low, high + 1), (100 * counts / values.size).tolist(), strict=True))


def _example(row: Row, pen: Pen) -> list[str]:
    if not row.example:
        return []
    clean, marked = (read_picture(path).convert("RGB") for path in (row.example.clean, row.example.marked))
    before, after = np.asarray(clean, np.int16), np.asarray(marked, np.int16)
    series = [(Pen("#999"), _histogram(before, 0, 255)), (Pen(pen.colour), _histogram(after, 0, 255))]
    levels = charts.lines("Histogram; clean is grey", "level", "% of samples", series)
    if row.made[0].psnr is None:
        figures = [_picture("Another, with nothing in it", clean), _picture("With a secret", marked), levels]
        return [f"<h3>{escape(row.method)}</h3>", _grid(figures, "strip")]
    change = after - before
    gain = max(int(100 / max(np.quantile(np.abs(change), 0.995), 1)), 1)
    amplified = Image.fromarray((128 + gain * change.astype(np.int32)).clip(0, 255).astype(np.uint8))
    steps = [(Pen(pen.colour), _histogram(change, -_WIDEST_CHANGE, _WIDEST_CHANGE))]
    figures = [
        _picture("Cover", clean),
        _picture("With a secret", marked),
        _picture(f"Difference x{gain}", amplified, Image.Resampling.NEAREST),
        levels,
        charts.lines("Histogram of the change", "grey levels", "% of samples", steps, dots=True),
    ]
    return [f"<h3>{escape(row.method)}, in {escape(row.example.photo)}</h3>", _grid(figures, "strip")]


def _left_out(results: Results) -> list[str]:
    lines = [[photo, "all", reason] for photo, reason in results.skipped.items()]
    for row in results.rows:
        lines += [[photo, row.method, trial.error] for photo, trial in row.trials.items() if trial.error]
    return (
        ["<h2>Left out</h2>", Table("", ["File", "Method", "Why"], lines).to_html("prose")] if lines else []
    )


def _paper(results: Results) -> list[str]:
    tables = (f"<h3>{escape(table.title)}</h3>{table.to_html()}" for table in results.paper_tables)
    return [f"<h2>{escape(results.paper)}</h2>", *tables] if results.paper else []


def _methods(results: Results, pens: Pens) -> list[str]:
    examples = (part for row in results.rows for part in _example(row, pens[row.method]))
    sections = (part for section in (_quality, _robustness, _detection) for part in section(results, pens))
    return [*sections, "<h2>Examples</h2>", *examples]


def to_html(results: Results) -> bytes:
    pens = {row.method: Pen.numbered(index) for index, row in enumerate(results.rows)}
    style = resources.files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    plan, count = results.plan, results.photos
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>underpaint bench</title><style>{style}</style><h1>underpaint bench</h1>",
        _paragraph(f"Photos: {count}, as central squares of at most {plan.size} px. Seed: {plan.seed}."),
        f"<p>underpaint {escape(results.version)}: <code>{escape(results.command)}</code></p>",
        *_paper(results),
        *(_methods(results, pens) if results.rows else ()),
        *_left_out(results),
        "<h2>Tables as LaTeX</h2><details><summary>Show</summary>",
        f"<pre>{escape(summaries.to_latex(results))}</pre></details>",
        "</html>",
    ]
    return "\n".join(parts).encode()
