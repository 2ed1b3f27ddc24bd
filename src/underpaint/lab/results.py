"""What a benchmark found, and its JSON and CSV files."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from underpaint.lab.detection import Verdict
from underpaint.lab.linking import Linkage
from underpaint.lab.plan import UNTOUCHED, Plan
from underpaint.lab.tables import Table
from underpaint.lab.trial import Trial
from underpaint.metrics import recovery_rate

_TRIAL_COLUMNS = ("bits_per_pixel", "psnr", "ssim", "seconds", "error")
_OUTCOME_COLUMNS = (
    "recovered",
    "wrong",
    "bit_accuracy",
    "secret_psnr",
    "secret_ssim",
    "raw_bit_accuracy",
    "seconds",
)
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _typical(seconds: Iterable[float]) -> float | None:
    """The median, since a process's first trial pays for imports."""
    return float(np.median(times)) if (times := list(seconds)) else None


@dataclass(frozen=True)
class Example:
    photo: str
    clean: Path  # the cover, or a generated picture with nothing in it
    marked: Path


@dataclass(frozen=True)
class Row:
    """One method over all the photos."""

    method: str
    trials: dict[str, Trial]  # by photo
    verdicts: list[Verdict] = field(default_factory=list)
    scores: dict[str, float | None] = field(default_factory=dict)  # the optional metrics, by title
    example: Example | None = None
    linkages: list[Linkage] = field(default_factory=list)

    @property
    def made(self) -> list[Trial]:
        return [trial for trial in self.trials.values() if not trial.error]

    def through(self, channel: str) -> dict[str, float | None]:
        """Over the pictures that were made. A refusal is no loss on the way."""
        outcomes = [trial.channels[channel] for trial in self.made if trial.channels]
        return {
            "recovery_rate": recovery_rate([outcome.recovered for outcome in outcomes]) if outcomes else None,
            "wrong": sum(outcome.wrong for outcome in outcomes),
            "bit_accuracy": mean(outcome.bit_accuracy for outcome in outcomes),
            "secret_psnr": mean(outcome.secret_psnr for outcome in outcomes),
            "secret_ssim": mean(outcome.secret_ssim for outcome in outcomes),
            "raw_bit_accuracy": mean(outcome.raw_bit_accuracy for outcome in outcomes),
            "reveal_seconds": _typical(outcome.seconds for outcome in outcomes),
        }

    def summary(self) -> dict[str, Any]:
        untouched = self.through(UNTOUCHED)
        return {
            "method": self.method,
            "photos": len(self.trials),
            "pictures": len(self.made),
            "bits_per_pixel": mean(trial.bits_per_pixel for trial in self.made),
            "psnr": mean(trial.psnr for trial in self.made),
            "ssim": mean(trial.ssim for trial in self.made),
            "secret_psnr": untouched["secret_psnr"],
            "secret_ssim": untouched["secret_ssim"],
            "raw_bit_accuracy": untouched["raw_bit_accuracy"],
            "hide_seconds": _typical(trial.seconds or 0 for trial in self.made),
            "reveal_seconds": untouched["reveal_seconds"],
            "metrics": self.scores,
        }


@dataclass(frozen=True)
class Results:
    plan: Plan
    rows: list[Row]
    skipped: dict[str, str]  # files that were left out, and why
    notes: list[str]  # what each optional metric rests on
    photos: int
    command: str  # that repeats the run
    paper: str = ""
    paper_tables: Sequence[Table] = ()
    version: str = field(default_factory=lambda: metadata.version("underpaint"))

    def to_json(self) -> bytes:
        methods = [
            row.summary()
            | {
                "channels": {channel: row.through(channel) for channel in self.plan.channels},
                "detection": [asdict(verdict) | {"trusted": verdict.trusted} for verdict in row.verdicts],
                "linkages": [asdict(linkage) | {"links": linkage.links} for linkage in row.linkages],
                "trials": {photo: asdict(trial) for photo, trial in row.trials.items()},
            }
            for row in self.rows
        ]
        fields: dict[str, Any] = {
            "plan": asdict(self.plan),
            "methods": methods,
            "skipped": self.skipped,
            "notes": self.notes,
        }
        fields |= {"version": self.version, "command": self.command, "paper": self.paper}
        fields["paper_tables"] = [asdict(table) for table in self.paper_tables]
        return json.dumps(fields, allow_nan=False).encode()

    def to_csv(self) -> bytes:
        """A line for each method, photo and channel."""
        stream = io.StringIO()
        writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
        header = ["method", "photo", "channel", *_TRIAL_COLUMNS, *_OUTCOME_COLUMNS[:-1], "reveal_seconds"]
        writer.writerow(["hide_seconds" if name == "seconds" else name for name in header])
        for row in self.rows:
            for photo, trial in row.trials.items():
                for channel in trial.channels or [UNTOUCHED]:
                    cells = [row.method, photo, channel, *(getattr(trial, name) for name in _TRIAL_COLUMNS)]
                    cells += [getattr(trial.channels.get(channel), name, None) for name in _OUTCOME_COLUMNS]
                    writer.writerow(map(_inert, cells))
        return stream.getvalue().encode("utf-8-sig")  # without the mark, Excel guesses another encoding


def _inert(cell: object) -> object:
    """A spreadsheet would run a text that starts like a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS):
        return f"'{cell}"
    return int(cell) if isinstance(cell, bool) else cell
