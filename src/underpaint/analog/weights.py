"""The weights of `unet` and `digdh`."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from underpaint.analog.coder import BodyFactory, Coder
from underpaint.analog.config import NetworkConfig
from underpaint.errors import BadInputError
from underpaint.neural.weights import channels_last, fingerprint_of, read_tensors, shipped


@dataclass(frozen=True)
class Weights:
    coder: Coder
    fingerprint: bytes  # names these weights in a picture's header
    key_image: str | None  # the digest of the key image they were fitted to


def load_weights(path: Path | None, recipe: str, body: BodyFactory, *, keyed: bool) -> Weights:
    path = path or shipped(recipe)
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
    channels_last(coder.eval())
    return Weights(coder, fingerprint_of(path), card.get("key_image"))
