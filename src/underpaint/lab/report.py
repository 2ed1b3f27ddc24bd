"""The results as one HTML file, with no script and nothing to fetch."""

import base64
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib import resources

import numpy as np
from PIL import Image

from underpaint.channels import Channel
from underpaint.lab import charts
from underpaint.lab.charts import Pen
from underpaint.lab.detection import CONTROL_LIMIT, LEAST_TO_LEARN
from underpaint.lab.plan import UNTOUCHED
from underpaint.lab.results import Results, Row
from underpaint.pictures import format_named, read_picture

Pens = Mapping[str, Pen]

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_SHOWN_SIDE = 384
_WIDEST_CHANGE = 8
_QUALITY_COLUMNS = {
    "bits_per_pixel": ("Bits a pixel", ".4g"),
    "psnr": ("PSNR, dB", ".2f"),
    "ssim": ("SSIM", ".4f"),
    "secret_psnr": ("Secret's PSNR, dB", ".2f"),
    "hide_seconds": ("Hide, CPU s", ".2f"),
    "reveal_seconds": ("Reveal, CPU s", ".2f"),
}
_STRENGTHS = {
    "jpeg": "quality",
    "webp": "quality",
    "resize": "scale",
    "noise": "sigma, grey levels",
    "blur": "sigma, pixels",
}


def _number(value: float | None, style: str) -> str:
    return "" if value is None else format(value, style)


def _table(header: Sequence[str], lines: Iterable[Sequence[str]], kind: str = "") -> str:
    head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in header)
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in line)}</tr>" for line in lines)
    return f'<div class="scroll {kind}"><table><tr>{head}</tr>{body}</table></div>'


def _paragraph(words: str) -> str:
    return f"<p>{escape(words)}</p>"


def _grid(figures: Iterable[str], kind: str = "") -> str:
    return f'<div class="figures {kind}">{"".join(figures)}</div>'


def _quality(results: Results, pens: Pens) -> list[str]:
    titles = list(results.rows[0].scores)
    lines = [
        [
            row.method,
            f"{len(row.made)} of {len(row.trials)}",
            *(_number(row.summary()[name], style) for name, (_, style) in _QUALITY_COLUMNS.items()),
            *(_number(row.scores[title], "#.3g") for title in titles),
        ]
        for row in results.rows
    ]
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
        _paragraph(
            "Means over the pictures that were made, from the saved 8-bit files, over RGB. Times are medians."
        ),
        _table(["Method", "Made", *(title for title, _ in _QUALITY_COLUMNS.values()), *titles], lines),
        *map(_paragraph, results.notes),
        _grid((charts.boxes(*plot, pens) for plot in plots), "wide"),
    ]


def _survival(row: Row, channel: str) -> str:
    found = row.through(channel)
    words = _number(found["recovery_rate"], ".0%")
    if found["wrong"]:
        return f"{words}, {found['wrong']} wrong (bit accuracy {found['bit_accuracy']:.4f})"
    return words if found["secret_psnr"] is None else f"{words} at {found['secret_psnr']:.1f} dB"


def _robustness(results: Results, pens: Pens) -> list[str]:
    rows = [row for row in results.rows if row.through(UNTOUCHED)["recovery_rate"] is not None]
    if not rows:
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
        _paragraph(
            "The share of photos whose secret came back: bytes exactly, a picture at the PSNR shown. "
            "A refused photo counts as lost. Wrong means that other bytes were returned as the secret."
        ),
        _table(
            ["Channel", *(row.method for row in rows)],
            ([channel, *(_survival(row, channel) for row in rows)] for channel in results.plan.channels),
        ),
        charts.legend({row.method: pens[row.method] for row in rows}) if curves else "",
        _grid(curves),
    ]


def _detection(results: Results, pens: Pens) -> list[str]:
    found = [(row.method, verdict) for row in results.rows for verdict in row.verdicts]
    curves: dict[str, list[tuple[Pen, charts.Points]]] = defaultdict(list)
    for method, verdict in found:
        curves[verdict.detector].append((pens[method], verdict.detection.roc))
    return [
        "<h2>Detection</h2>",
        _paragraph(
            "The error is the mean of false alarms and misses: 0.5 is a coin toss, 0 is always caught. "
            "Brackets are 95% intervals. A detector is never scored on a photo that it learned from. "
            f"It passes its control if its error there is surely below {CONTROL_LIMIT}. "
            f"The trained detectors need at least {LEAST_TO_LEARN} pictures."
        ),
        _table(
            ["Method", "Detector", "Pairs", "Error", "AUC", "Control"],
            ([method, *verdict.in_words()] for method, verdict in found),
        ),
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
    return ["<h2>Left out</h2>", _table(["File", "Method", "Why"], lines, "prose")] if lines else []


def to_html(results: Results) -> bytes:
    pens = {row.method: Pen.numbered(index) for index, row in enumerate(results.rows)}
    style = resources.files(__package__).joinpath("report.css").read_text(encoding="utf-8")
    plan, count = results.plan, len(results.rows[0].trials)
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>underpaint bench</title><style>{style}</style><h1>underpaint bench</h1>",
        _paragraph(f"Photos: {count}, as central squares of at most {plan.size} px. Seed: {plan.seed}."),
        *_quality(results, pens),
        *_robustness(results, pens),
        *_detection(results, pens),
        "<h2>Examples</h2>",
        *(part for row in results.rows for part in _example(row, pens[row.method])),
        *_left_out(results),
        "</html>",
    ]
    return "\n".join(parts).encode()
