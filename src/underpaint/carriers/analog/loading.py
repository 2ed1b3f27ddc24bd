"""The weights of `unet` and `digdh`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch

from underpaint.carriers.analog.coder import BodyFactory, Coder
from underpaint.carriers.analog.config import NetworkConfig
from underpaint.neural.weights import load_network, shipped


@dataclass(frozen=True)
class Weights:
    coder: Coder
    fingerprint: bytes  # names these weights in a picture's header
    key_image: str | None  # the digest of the key image they were fitted to


@cache
def _builder(body: BodyFactory, keyed: bool) -> Callable[..., Coder]:
    return lambda **config: Coder(body, NetworkConfig(**config), keyed=keyed)


def load_weights(path: Path | None, recipe: str, body: BodyFactory, *, keyed: bool) -> Weights:
    coder = load_network(path or shipped(recipe), recipe, _builder(body, keyed), torch.device("cpu"))
    return Weights(coder, coder.fingerprint, coder.card.get("key_image"))
