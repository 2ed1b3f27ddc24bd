"""Weights files: fp16 safetensors whose metadata says how to build the networks and how they were trained."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from underpaint.analog.coder import BodyFactory, Coder
from underpaint.analog.config import NetworkConfig
from underpaint.errors import BadInputError

_METADATA_KEY = "underpaint"


@dataclass(frozen=True)
class Weights:
    coder: Coder
    fingerprint: bytes  # names these weights in a picture's header
    key_image: str | None  # the digest of the key image they were fitted to


def serialise(tensors: dict[str, Tensor], card: dict[str, Any]) -> bytes:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    return safetensors.torch.save(tensors, {_METADATA_KEY: json.dumps(card)})


def serialise_half(network: nn.Module, config: NetworkConfig, card: dict[str, Any]) -> bytes:
    state = network.state_dict()
    halved = {name: value.half() if value.is_floating_point() else value for name, value in state.items()}
    return serialise(halved, card | {"config": asdict(config)})


def read_tensors(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            card = json.loads((file.metadata() or {})[_METADATA_KEY])
            return {name: file.get_tensor(name) for name in list(file.keys())}, dict(card)
    except OSError as error:
        raise BadInputError(f"cannot read the weights in {path}: {error}") from error
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise BadInputError(f"{path} is not a safetensors file from `underpaint train`") from error


def load_weights(path: Path, recipe: str, body: BodyFactory, *, keyed: bool) -> Weights:
    if not path.is_file():
        raise BadInputError(f"there is no weights file at {path}")
    return _load(path.resolve(), path.stat().st_mtime_ns, recipe, body, keyed)


@lru_cache(maxsize=4)
def _load(path: Path, modified: int, recipe: str, body: BodyFactory, keyed: bool) -> Weights:
    tensors, card = read_tensors(path)
    if card.get("recipe") != recipe:
        raise BadInputError(f"{path} does not hold weights for {recipe}")
    try:
        config = NetworkConfig(**card["config"])
        coder = Coder(body, config, keyed=keyed)
        coder.load_state_dict(tensors)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise BadInputError(f"the tensors in {path} do not match the networks it describes") from error
    coder.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return Weights(coder, hashlib.sha256(path.read_bytes()).digest()[:8], card.get("key_image"))
