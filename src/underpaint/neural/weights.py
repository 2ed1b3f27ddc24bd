"""Weights files: fp16 safetensors whose metadata says how to build the network and how it was trained."""

import hashlib
import json
from collections.abc import Callable
from functools import lru_cache
from importlib import resources
from pathlib import Path
from typing import Any, ClassVar, Self

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from underpaint.errors import BadInputError

_METADATA_KEY = "underpaint"


def serialise(tensors: dict[str, Tensor], card: dict[str, Any]) -> bytes:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(tensors, {_METADATA_KEY: json.dumps(card)})


def serialise_half(network: nn.Module, config: dict[str, Any], card: dict[str, Any]) -> bytes:
    state = network.state_dict()
    halved = {name: value.half() if value.is_floating_point() else value for name, value in state.items()}
    return serialise(halved, card | {"config": config})


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            card = json.loads((file.metadata() or {})[_METADATA_KEY])
            return {name: file.get_tensor(name) for name in list(file.keys())}, dict(card)
    except OSError as error:
        raise BadInputError(f"cannot read the weights in {path}: {error}") from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise BadInputError(f"{path} is not a safetensors file from `underpaint train`") from error


def shipped(name: str) -> Path:
    return Path(str(resources.files(__package__) / "shipped" / f"{name}.safetensors"))


def channels_last(network: nn.Module, device: torch.device | None = None) -> None:
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


class Network(nn.Module):
    """A network that its file rebuilds. `config` holds the arguments of its constructor."""

    name: ClassVar[str]
    config: dict[str, Any]
    fingerprint = b""  # names its file in a picture's header

    def to_file(self, card: dict[str, Any]) -> dict[str, bytes]:
        return {self.name: serialise_half(self, self.config, card | {"network": self.name})}

    @classmethod
    def load(cls, folder: Path | None, device: torch.device) -> Self:
        """From `folder` if it has this network, or else the shipped one. Callers share the result."""
        if folder is not None and not any(folder.glob("*.safetensors")):
            raise BadInputError(f"{folder} is not a folder of weights from `underpaint train`")
        own = folder and folder / f"{cls.name}.safetensors"
        path = own if own and own.exists() else shipped(cls.name)
        network: Self = load_network(path, cls.name, cls, device)
        return network


def load_network(path: Path, name: str, build: Callable[..., nn.Module], device: torch.device) -> Any:
    """What `build` makes of the file's configuration, with the file's weights, `card` and `fingerprint`."""
    if not path.is_file():
        raise BadInputError(f"there is no weights file at {path}")
    return _load(path.resolve(), path.stat().st_mtime_ns, name, build, device)


@lru_cache(maxsize=16)
def _load(path: Path, modified: int, name: str, build: Callable[..., Any], device: torch.device) -> Any:
    tensors, card = read_tensors(path)
    if card.get("network", card.get("recipe")) != name:
        raise BadInputError(f"{path} does not hold weights for {name}")
    try:
        with torch.device("meta"):  # so that a file cannot ask for more memory than its own size
            network = build(**card["config"])
        network.load_state_dict({key: tensor.float() for key, tensor in tensors.items()}, assign=True)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise BadInputError(f"the tensors in {path} do not match the network it describes") from error
    channels_last(network.eval().requires_grad_(False), device)
    network.card, network.fingerprint = card, hashlib.sha256(path.read_bytes()).digest()[:8]
    return network
