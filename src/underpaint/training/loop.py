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
from underpaint.neural.weights import channels_last
from underpaint.pictures import digest, read_picture
from underpaint.support.files import check_writable, make_folder, write_file
from underpaint.training import checkpoint
from underpaint.training.photos import PhotoSet
from underpaint.training.recipe import Recipe
from underpaint.training.recipes import build_recipe
from underpaint.training.settings import DETECTOR_RECIPES, Settings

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
def _validate(recipe: Recipe) -> dict[str, float]:
    torch.manual_seed(0)
    figures = recipe.eval().validate(np.random.default_rng(0))
    recipe.train()
    return figures


def _write_references(settings: Settings, device: torch.device, report: Callable[[Progress], None]) -> Path:
    from underpaint.training.latent.references import encode_references

    check_writable(weights := make_folder(settings.output) / "references.safetensors", force=False)
    write_file(weights, encode_references(settings.photos, device).to_file({})["references"])
    report(Progress(0, 0, 1, {}, weights))
    return weights


def train(settings: Settings, report: Callable[[Progress], None] = lambda progress: None) -> Path:
    """Train, or carry on from the checkpoint in the output folder. Returns the weights file."""
    accelerator = Accelerator()
    if settings.recipe == "references":
        return _write_references(settings, accelerator.device, report)
    photos = PhotoSet(settings.photos)
    key_image = read_picture(settings.key_image) if settings.key_image else None
    torch.manual_seed(settings.seed)
    recipe = build_recipe(settings, key_image).train()
    channels_last(recipe, accelerator.device)
    optimiser = recipe.optimiser()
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
    if settings.depths:
        run["depths"] = list(settings.depths)
    if settings.recipe in DETECTOR_RECIPES:
        run |= {"method": settings.method, "payload": settings.payload}
    saved = make_folder(settings.output) / "checkpoint.safetensors"
    weights = settings.output / f"{settings.recipe.removesuffix('-tuning')}.safetensors"
    if weights.exists() and not saved.exists():
        raise BadInputError(f"{weights} already exists; choose another folder")
    position = checkpoint.resume(saved, run, recipe, optimiser)
    recipe.prepare(photos, accelerator.device)
    model, stepper = accelerator.prepare(recipe, optimiser)

    def done() -> float:
        share = (
            position.step / settings.steps if settings.steps else position.seconds / (60 * settings.minutes)
        )
        return min(max(share, position.step / recipe.enough_steps), 1)

    def save() -> None:
        # Checked only here, since a look at each step would make a GPU wait for Python.
        if not gradient_norms.isfinite():
            raise UnderpaintError(f"training diverged before step {position.step}; try another --seed")
        checkpoint.save(saved, run, position, recipe, optimiser)

    reported_done, reported_seconds, first_step = done(), position.seconds, position.step + 1
    gradient_norms = torch.zeros((), device=accelerator.device)
    while done() < 1:
        started = time.monotonic()
        for group, peak in zip(stepper.param_groups, peaks, strict=True):
            group["lr"] = peak * _one_cycle(done())
        rng = np.random.default_rng([settings.seed, position.step, accelerator.process_index])
        torch.manual_seed(int(rng.integers(1 << 62)))
        loss = model(rng, done())
        stepper.zero_grad()
        accelerator.backward(loss)
        gradient_norms += accelerator.clip_grad_norm_(model.parameters(), 1.0)
        stepper.step()
        position.step += 1
        took = time.monotonic() - started if position.step > first_step else 0.0  # which may compile
        if accelerator.num_processes > 1:  # all share one clock, or they would stop at different steps
            took = accelerator.reduce(torch.tensor(took, device=accelerator.device), "mean").item()
        position.seconds += took
        due = (
            done() - reported_done >= 1 / _REPORTS
            or position.seconds - reported_seconds > _LONGEST_UNSAVED_SECONDS
        )
        if due and done() < 1 and accelerator.is_main_process:
            reported_done, reported_seconds = done(), position.seconds
            save()
            report(Progress(position.step, position.seconds, done(), _validate(recipe)))

    if accelerator.is_main_process:
        save()
        figures = _validate(recipe)
        card = run | {"steps": position.step, "seconds": round(position.seconds), "validation": figures}
        card |= {"processes": accelerator.num_processes, "device": accelerator.device.type}
        for name, data in recipe.export(card).items():
            write_file(weights.with_stem(name), data, force=True)
        report(Progress(position.step, position.seconds, 1, figures, weights))
    accelerator.wait_for_everyone()
    return weights
