"""Embeddings that any working detector must find. They carry random bits, and have no receiver."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from underpaint.errors import BadInputError, DoesNotFitError
from underpaint.methods.base import Method, Options
from underpaint.methods.generated import GeneratedMethod, choice_of
from underpaint.payload.keys import Key
from underpaint.pictures import colour_samples, format_named, with_samples
from underpaint.support.arrays import Bytes, Mask

LSB_MATCHING = "lsb-matching"
NAIVE_NOISE = "naive-noise"
Random = np.random.Generator


def _matched(samples: Bytes, wrong: Mask, rng: Random) -> Bytes:
    up = (samples == 0) | ((rng.random(samples.shape) < 0.5) & (samples < 255))
    return samples + (wrong & up) - (wrong & ~up)


def _replaced(samples: Bytes, wrong: Mask, rng: Random) -> Bytes:
    return samples ^ wrong


PIXEL_CONTROLS: dict[str, Callable[[Bytes, Mask, Random], Bytes]] = {
    LSB_MATCHING: _matched,
    "lsb-replacement": _replaced,
}


def with_random_bits(name: str, cover: Image.Image, payload: float | None, rng: Random) -> Image.Image:
    """`payload` is in bits a pixel. Without one, every sample carries a bit."""
    samples = colour_samples(cover)
    share = 1 if payload is None else payload / samples.shape[2]
    if share > 1:
        raise DoesNotFitError(f"{name} holds at most {samples.shape[2]} bits a pixel")
    return with_samples(cover, PIXEL_CONTROLS[name](samples, rng.random(samples.shape) < share / 2, rng))


def generated_without_secret(generator: Method, side: int, naive: bool, seed: list[int]) -> bytes:
    """From Gaussian noise. A `naive` one starts from random signs alone, as if each were a message's bit."""
    key = Key(np.random.default_rng(seed).bytes(32))
    if not isinstance(generator, GeneratedMethod):
        raise BadInputError(
            f"{generator.name} makes its own pictures, so the lab needs it to be a GeneratedMethod"
        )
    with generator.running(Options()) as backbone:
        noise = backbone.keyed_noise(key, (side, side))
        latents = backbone.generate(noise.sign() if naive else noise, choice_of(key))
        return format_named("png").encode(backbone.decode(latents))
