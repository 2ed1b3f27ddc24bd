"""The training loop. Accelerate places it on a CPU, a GPU or several machines."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator

from underpaint.errors import BadInputError, UnderpaintError
from underpaint.files import make_folder, write_file
from underpaint.pictures import digest, read_picture
from underpaint.training import checkpoint
from underpaint.training.photos import PhotoSet
from underpaint.training.recipe import Recipe
from underpaint.training.recipes import build_recipe
from underpaint.training.settings import Settings

_REPORTS = 10
_LONGEST_UNSAVED_SECONDS = 120
_WARM_UP = 0.1


@dataclass(frozen=True)
class Progress:
    step: int
    seconds: float
    done: float  # from 0 to 1
    figures: dict[str, float]
    weights: Path | None = None  # set on the last report


def _one_cycle(done: float) -> float:
    """Smith's schedule, by share of the budget, since a timed run does not know its steps."""
    if done < _WARM_UP:
        return 0.04 + 0.96 * math.sin(math.pi / 2 * done / _WARM_UP) ** 2
    return math.cos(math.pi / 2 * (done - _WARM_UP) / (1 - _WARM_UP)) ** 2


@torch.no_grad()
def _validate(recipe: Recipe, photos: torch.Tensor) -> dict[str, float]:
    figures = recipe.eval().validate(photos, np.random.default_rng(0))
    recipe.train()
    return figures


def train(settings: Settings, report: Callable[[Progress], None] = lambda progress: None) -> Path:
    """Train, or carry on from the checkpoint in the output folder. Returns the weights file."""
    accelerator = Accelerator()
    photos = PhotoSet(settings.photos)
    key_image = read_picture(settings.key_image) if settings.key_image else None
    torch.manual_seed(settings.seed)
    recipe = build_recipe(settings, key_image).train()
    recipe.to(accelerator.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(recipe.parameter_groups())
    peaks = [group["lr"] for group in optimiser.param_groups]
    run: dict[str, Any] = {
        "recipe": settings.recipe,
        "preset": settings.preset,
        "widths": list(settings.widths or ()),
        "seed": settings.seed,
        "photos": photos.count,
        "folders": [folder.resolve().name for folder in settings.photos],
        "key_image": key_image and digest(key_image).hex(),
        "start_from": settings.start_from and settings.start_from.name,
    }
    saved = make_folder(settings.output) / "checkpoint.safetensors"
    weights = settings.output / f"{settings.recipe}.safetensors"
    if weights.exists() and not saved.exists():
        raise BadInputError(f"{weights} already exists; choose another folder")
    position = checkpoint.resume(saved, run, recipe, optimiser)
    model, stepper = accelerator.prepare(recipe, optimiser)
    validation = photos.validation().to(accelerator.device)

    def done() -> float:
        share = (
            position.step / settings.steps if settings.steps else position.seconds / (60 * settings.minutes)
        )
        return min(share, 1)

    reported_done, reported_seconds = done(), position.seconds
    while done() < 1:
        started = time.monotonic()
        for group, peak in zip(stepper.param_groups, peaks, strict=True):
            group["lr"] = peak * _one_cycle(done())
        rng = np.random.default_rng([settings.seed, position.step, accelerator.process_index])
        loss = model(photos.batch(recipe.batch_size, recipe.crop, rng).to(accelerator.device), rng)
        stepper.zero_grad()
        accelerator.backward(loss)
        if not accelerator.clip_grad_norm_(model.parameters(), 1.0).isfinite():
            raise UnderpaintError(f"training diverged at step {position.step}; try another --seed")
        stepper.step()
        position.step += 1
        # All processes share one clock, or they would stop at different steps.
        took = torch.tensor(time.monotonic() - started, device=accelerator.device)
        position.seconds += accelerator.reduce(took, "mean").item()
        due = (
            done() - reported_done >= 1 / _REPORTS
            or position.seconds - reported_seconds > _LONGEST_UNSAVED_SECONDS
        )
        if due and done() < 1 and accelerator.is_main_process:
            reported_done, reported_seconds = done(), position.seconds
            checkpoint.save(saved, run, position, recipe, optimiser)
            report(Progress(position.step, position.seconds, done(), _validate(recipe, validation)))

    if accelerator.is_main_process:
        checkpoint.save(saved, run, position, recipe, optimiser)
        figures = _validate(recipe, validation)
        card = run | {"steps": position.step, "seconds": round(position.seconds), "validation": figures}
        write_file(weights, recipe.export(card | {"processes": accelerator.num_processes}), force=True)
        report(Progress(position.step, position.seconds, 1, figures, weights))
    accelerator.wait_for_everyone()
    return weights
