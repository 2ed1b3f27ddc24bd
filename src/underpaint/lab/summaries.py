"""The report's tables of methods."""

from underpaint.lab.detection import CONTROL_LIMIT, LEAST_TO_LEARN
from underpaint.lab.linking import LEAST_TO_LINK
from underpaint.lab.plan import UNTOUCHED
from underpaint.lab.results import Results, Row
from underpaint.lab.tables import Table, number

_QUALITY_COLUMNS = {
    "bits_per_pixel": ("Bits a pixel", ".4g"),
    "psnr": ("PSNR, dB", ".2f"),
    "ssim": ("SSIM", ".4f"),
    "secret_psnr": ("Secret's PSNR, dB", ".2f"),
    "secret_ssim": ("Secret's SSIM", ".4f"),
    "hide_seconds": ("Hide, CPU s", ".2f"),
    "reveal_seconds": ("Reveal, CPU s", ".2f"),
}


def quality(results: Results) -> Table:
    titles = list(results.rows[0].scores)
    lines = [
        [
            row.method,
            f"{len(row.made)} of {len(row.trials)}",
            *(number(row.summary()[name], style) for name, (_, style) in _QUALITY_COLUMNS.items()),
            *(number(row.scores[title], "#.3g") for title in titles),
        ]
        for row in results.rows
    ]
    return Table(
        "Quality",
        ["Method", "Made", *(title for title, _ in _QUALITY_COLUMNS.values()), *titles],
        lines,
        "Means over the pictures that were made, from the saved 8-bit files, over RGB. Times are medians.",
    )


def with_receiver(results: Results) -> list[Row]:
    return [row for row in results.rows if row.through(UNTOUCHED)["recovery_rate"] is not None]


def _survival(row: Row, channel: str) -> str:
    found = row.through(channel)
    words = f"{sum(trial.channels[channel].recovered for trial in row.made)} of {len(row.made)}"
    if found["wrong"]:
        return f"{words}, {found['wrong']} wrong (bit accuracy {found['bit_accuracy']:.4f})"
    if found["secret_psnr"] is None:
        return words
    return f"{words} at {found['secret_psnr']:.1f} dB, SSIM {number(found['secret_ssim'], '.3f')}"


def robustness(results: Results) -> Table:
    rows = with_receiver(results)
    return Table(
        "Robustness",
        ["Channel", *(row.method for row in rows)],
        [[channel, *(_survival(row, channel) for row in rows)] for channel in results.plan.channels],
        "Of the pictures that were made, those whose secret came back: bytes exactly, a picture as closely "
        "as shown. A refused photo is left out. Wrong means that other bytes were returned as the secret.",
    )


def _raw(row: Row, channel: str) -> str:
    reached = sum(trial.channels[channel].raw_bit_accuracy is not None for trial in row.made)
    words = number(row.through(channel)["raw_bit_accuracy"], ".2%")
    return words if reached in (0, len(row.made)) else f"{words} in {reached}"


def raw_bits(results: Results) -> list[Table]:
    rows = [row for row in with_receiver(results) if row.through(UNTOUCHED)["raw_bit_accuracy"] is not None]
    table = Table(
        "Raw bit accuracy",
        ["Channel", *(row.method for row in rows)],
        [[channel, *(_raw(row, channel) for row in rows)] for channel in results.plan.channels],
        "Right bits before error correction, in the pictures whose header was still read.",
    )
    return [table] if rows else []


def detection(results: Results) -> Table:
    return Table(
        "Detection",
        ["Method", "Detector", "Pairs", "Error", "AUC", "Control"],
        [[row.method, *verdict.in_words()] for row in results.rows for verdict in row.verdicts],
        "The error is the mean of false alarms and misses: 0.5 is a coin toss, 0 is always caught. "
        "Brackets are 95% intervals. A detector is never scored on a photo that it learned from. "
        f"It passes its control if its error there is surely below {CONTROL_LIMIT}. "
        f"The trained detectors need at least {LEAST_TO_LEARN} pictures.",
    )


def linking(results: Results) -> list[Table]:
    lines = [
        [
            row.method,
            each.view,
            *(f"{score:.1f}" for score in (each.sign, each.pair, each.limit)),
            "linked"
            if each.links
            else "not linked"
            if len(row.made) >= LEAST_TO_LINK
            else "too few pictures",
        ]
        for row in results.rows
        for each in row.linkages
    ]
    table = Table(
        "Under one passphrase",
        ["Method", "Signs of", "One sign", "A pair", "Chance allows", "Verdict"],
        lines,
        "How far the most telling sign, and pair of signs, differs between pictures that share a passphrase "
        f"and pictures that do not, in standard deviations. It needs at least {LEAST_TO_LINK} pictures.",
    )
    return [table] if lines else []


def to_latex(results: Results) -> str:
    tables = list(results.paper_tables)
    if results.rows:
        tables += [
            quality(results),
            robustness(results),
            *raw_bits(results),
            detection(results),
            *linking(results),
        ]
    filled = (table.to_latex() for table in tables if table.rows and len(table.header) > 1)
    return (
        "\n\n".join([f"% underpaint {results.version}: {results.command}\n% Needs booktabs.", *filled]) + "\n"
    )
