"""What every detector's training shares: pairs split by source photo, a control, and honest figures."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from accelerate import PartialState
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from underpaint.errors import BadInputError
from underpaint.lab.detection import judge
from underpaint.lab.pairs import Pairs, pairs_of, run_trials
from underpaint.lab.plan import Plan, Subject
from underpaint.lab.store import Store, photo_files
from underpaint.lab.workers import workers
from underpaint.neural.photos import to_batch
from underpaint.pictures import read_picture
from underpaint.support.processes import core_count
from underpaint.training.detectors.networks import Detector
from underpaint.training.photos import PhotoSet
from underpaint.training.recipe import Recipe
from underpaint.training.settings import Settings

_SIDES = {"small": 192, "paper": 256}
_GENERATED_SIDE = 256
_MAX_PHOTOS = 20_000
_LEAST_PAIRS = 8
_HELD_OUT_SHARE = 4
_PAIRS_A_STEP = {"small": 8, "paper": 16}
_SMALL_CROP = 48


def _make_pairs(settings: Settings) -> Pairs:
    """Kept in the run's folder, since hiding takes far longer than reading."""
    subject = Subject.parse(settings.method, settings.payload)
    generated = subject.generates
    plan = Plan((), _GENERATED_SIDE if generated else _SIDES[settings.preset], seed=settings.seed)
    store = Store(settings.output / "pairs", plan)
    covers, _ = store.add_covers(photo_files(settings.photos), _MAX_PHOTOS)
    sides = [read_picture(cover.path).width for cover in covers]
    covers = [cover for cover, side in zip(covers, sides, strict=True) if generated or side == max(sides)]
    # A generator uses every core by itself, and a few photos are done before a pool has started.
    with workers(1 if generated else min(core_count(), len(covers) // 64 + 1)) as starmap:
        trials = run_trials(subject, covers, store, starmap)
        pairs = pairs_of(subject, trials, store, starmap)
    if len(pairs.marked) < _LEAST_PAIRS:
        reason = next((f" ({trial.error})" for trial in trials.values() if trial.error), "")
        raise BadInputError(f"a detector needs {_LEAST_PAIRS} pictures, and got {len(pairs.marked)}{reason}")
    return pairs


class DetectorRecipe(Recipe):
    """Its data are indexed by set (clean, marked, control) and then by source photo."""

    learning_rate: ClassVar[float] = 3e-3

    def __init__(self, settings: Settings, build: Callable[[], Detector]) -> None:
        super().__init__()
        self.settings, self.detector, self.control = settings, build(), build()

    @abstractmethod
    def inputs(self, pictures: Sequence[Path]) -> Tensor:
        """What the detector takes, for each file."""

    def varied(self, pairs: Tensor, rng: np.random.Generator) -> Tensor:
        return pairs

    def prepare(self, photos: PhotoSet, device: torch.device) -> None:
        with PartialState().main_process_first():
            self.learn_from(_make_pairs(self.settings), device)

    def learn_from(self, pairs: Pairs, device: torch.device) -> None:
        sets = torch.stack([self.inputs(paths) for paths in (pairs.clean, pairs.marked, pairs.control)])
        order = torch.from_numpy(np.random.default_rng(self.settings.seed).permutation(sets.shape[1]))
        held_out = len(order) // _HELD_OUT_SHARE
        self.unseen, self.seen = sets[:, order[:held_out]], sets[:, order[held_out:]]
        self.place, self.control_name = device, pairs.control_name

    def contests(self) -> list[tuple[Detector, list[int]]]:
        return [(self.detector, [0, 1]), (self.control, [0, 2])]

    def forward(self, rng: np.random.Generator, done: float) -> Tensor:
        count = _PAIRS_A_STEP[self.settings.preset]
        batch = self.varied(self.seen[:, rng.integers(self.seen.shape[1], size=count).tolist()], rng)
        batch = batch.to(self.place, torch.float32)
        marked = torch.arange(2 * count, device=self.place).ge(count).float()
        losses = [network.loss(batch[sets].flatten(0, 1), marked) for network, sets in self.contests()]
        return torch.stack(losses).sum()

    def validate(self, rng: np.random.Generator) -> dict[str, float]:
        def scores(network: nn.Module, inputs: Tensor) -> np.ndarray:
            return torch.cat([network(part.to(self.place).float()) for part in inputs.split(8)]).cpu().numpy()

        found, control = (
            judge(*(scores(network, inputs) for inputs in self.unseen[sets]))
            for network, sets in self.contests()
        )
        figures = {
            "error": found.error,
            "error_low": found.error_interval[0],
            "error_high": found.error_interval[1],
            "auc": found.auc,
            "auc_low": found.auc_interval[0],
            "auc_high": found.auc_interval[1],
            "control_error": control.error,
        }
        rounded = {name: round(value, 3) for name, value in figures.items()}
        return rounded | {"held_out": found.pairs, "control_passed": control.passes_as_control}

    def optimiser(self) -> Optimizer:
        return AdamW(self.parameters(), self.learning_rate)

    def export(self, card: dict[str, Any]) -> dict[str, bytes]:
        return self.detector.to_file(card | {"control": self.control_name})


class PixelRecipe(DetectorRecipe):
    def inputs(self, pictures: Sequence[Path]) -> Tensor:
        return to_batch([read_picture(path).convert("RGB") for path in pictures])

    def varied(self, pairs: Tensor, rng: np.random.Generator) -> Tensor:
        """A picture and its cover get the same crop and turn, so that only the secret tells them apart."""
        if self.settings.preset == "small":
            top, left = rng.integers(pairs.shape[-1] - _SMALL_CROP + 1, size=2)
            pairs = pairs[..., top : top + _SMALL_CROP, left : left + _SMALL_CROP]
        return (pairs.mT if rng.integers(2) else pairs).rot90(int(rng.integers(4)), (-2, -1))
