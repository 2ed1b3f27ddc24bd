"""Networks that a table needs and that do not ship. They are trained into the run's folder, and resume."""

from pathlib import Path
from typing import Any

from underpaint.lab.study import Run
from underpaint.training.loop import train
from underpaint.training.settings import Settings

UNTRAINED = "The rows for networks that do not ship need --train-photos."


def trained(run: Run, label: str, recipe: str, **settings: Any) -> Path:
    assert run.training is not None
    folder = run.store.folder / "trials" / f"weights-{label}-{run.training.minutes:g}"
    if (weights := folder / f"{recipe}.safetensors").exists():
        return weights
    return train(Settings(recipe, [run.training.photos], folder, minutes=run.training.minutes, **settings))


def training_note(run: Run) -> str:
    return (
        f"Each other network was trained for {run.training.minutes:g} minutes." if run.training else UNTRAINED
    )


def budget(run: Run) -> str:
    """Keeps the figures of one training budget apart from another's."""
    return f"-{run.training.minutes:g}" if run.training else ""
