"""A run's whole state in one safetensors file, replaced atomically."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from torch import Tensor, nn
from torch.optim import Optimizer

from underpaint.errors import BadInputError
from underpaint.neural.weights import read_tensors, serialise
from underpaint.support.files import write_file


@dataclass
class Position:
    step: int = 0
    seconds: float = 0


def save(path: Path, run: dict[str, Any], position: Position, model: nn.Module, optimiser: Optimizer) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in model.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in moments.items()}
    write_file(path, serialise(tensors, {"run": run, "position": asdict(position)}), force=True)


def resume(path: Path, run: dict[str, Any], model: nn.Module, optimiser: Optimizer) -> Position:
    if not path.exists():
        return Position()
    tensors, card = read_tensors(path)
    if card.get("run") != run:
        raise BadInputError(f"{path.parent} holds a run with other settings; choose another folder")
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for full_name, tensor in tensors.items():
        group, name = full_name.split("/")
        groups[group][name] = tensor
    model.load_state_dict(groups.pop("model"))
    optimiser.load_state_dict(
        optimiser.state_dict() | {"state": {int(i): state for i, state in groups.items()}}
    )
    return Position(**card["position"])
