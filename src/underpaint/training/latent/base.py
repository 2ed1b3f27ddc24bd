"""What the latent recipes share."""

import copy
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import AdamW, Optimizer

from underpaint.errors import BadInputError
from underpaint.neural.weights import Network
from underpaint.training.photos import PhotoSet
from underpaint.training.recipe import Recipe
from underpaint.training.settings import Settings

Kind = TypeVar("Kind", bound=Network)
_CPU = torch.device("cpu")
_GPU_OVER_CPU = 1000


def groups_of(network: nn.Module, rate: float, decay: float = 0.05) -> list[dict[str, Any]]:
    """Biases and gains do not decay."""
    weights = list(network.parameters())
    return [
        {"params": [each for each in weights if each.ndim > 1], "lr": rate, "weight_decay": decay},
        {"params": [each for each in weights if each.ndim <= 1], "lr": rate, "weight_decay": 0},
    ]


def adamw(groups: list[dict[str, Any]]) -> Optimizer:
    return AdamW(groups, betas=(0.9, 0.98))


def log_error(estimate: Tensor, truth: Tensor) -> Tensor:
    """Counts a halving alike in a smooth place and a busy one, and under light damage and heavy."""
    return (functional.avg_pool2d((estimate - truth).square().mean(1, keepdim=True), 8) + 2e-4).log().mean()


def rms_error(estimate: Tensor, truth: Tensor) -> float:
    return round((estimate - truth).square().mean().sqrt().item(), 4)


def window(side: int, whole: int, rng: np.random.Generator) -> tuple[int, int]:
    top, left = rng.integers(whole - side + 1, size=2).tolist()
    return top, left


def cut(planes: Tensor, corner: tuple[int, int], side: int, scale: int = 1) -> Tensor:
    top, left = corner
    return planes[..., top * scale : (top + side) * scale, left * scale : (left + side) * scale]


class LatentRecipe(Recipe):
    kind: ClassVar[type[Network]]
    presets: ClassVar[dict[str, dict[str, Any]]]
    sized_by: ClassVar[str] = "widths"  # the argument that --widths replaces
    rate: ClassVar[float]
    gpu_batch: ClassVar[int]
    cpu_batch: ClassVar[int] = 2

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings, folder = settings, settings.start_from
        earlier = (
            self.trainable(self.kind)
            if folder and (folder / f"{self.kind.name}.safetensors").exists()
            else None
        )
        config = dict(earlier.config if earlier else self.presets.get(settings.preset, self.presets["small"]))
        if settings.widths and not earlier:
            config[self.sized_by] = list(settings.widths)
        if settings.depths:
            config["depths"] = list(settings.depths)
        if "depths" in config and len(config["depths"]) != len(config["widths"]):
            raise BadInputError(
                f"{settings.recipe} takes as many --widths as --depths, which are {config['depths']}"
            )
        self.network: Any = self.kind(**config)
        if earlier:  # with other depths, the blocks that both have are kept
            self.network.load_state_dict(earlier.state_dict(), strict=not settings.depths)

    def trainable(self, kind: type[Kind]) -> Kind:
        return copy.deepcopy(kind.load(self.settings.start_from, _CPU)).requires_grad_()

    def prepare(self, photos: PhotoSet, device: torch.device) -> None:
        self.device, self.on_gpu = device, device.type == "cuda"
        self.batch = self.gpu_batch if self.on_gpu else self.cpu_batch
        torch.backends.cudnn.benchmark = True
        torch.manual_seed(self.settings.seed)
        with torch.no_grad():
            self.gather(photos, np.random.default_rng(self.settings.seed))

    def gather(self, photos: PhotoSet, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def affordable(self, per_gpu_minute: int) -> int:
        """How many pictures to put through the autoencoder beforehand, in proportion to the budget."""
        count = per_gpu_minute * self.settings.minutes / (1 if self.on_gpu else _GPU_OVER_CPU)
        return max(min(int(count), (self.settings.steps or 1 << 30) * self.batch, 20_000), 4)

    def pick(self, count: int, among: int) -> Tensor:
        return torch.randint(among, (count,), device=self.device)

    def fast(self, function: Callable[..., Tensor]) -> Callable[..., Tensor]:
        """Compiled and in bf16 on a GPU."""
        if not self.on_gpu:
            return function
        return torch.autocast("cuda", torch.bfloat16)(torch.compile(function, dynamic=False))

    def optimiser(self) -> Optimizer:
        return adamw(groups_of(self.network, self.rate))

    def export(self, card: dict[str, Any]) -> dict[str, bytes]:
        return self.network.to_file(card)
