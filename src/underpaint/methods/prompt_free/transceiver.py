"""From starting noise to a picture and back (SADM and TCM), and from a secret picture to numbers and back."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from underpaint.carriers.diffusion.backbone import Backbone, picture_size
from underpaint.carriers.diffusion.inversion import calibrate, invert
from underpaint.carriers.diffusion.sampler import Trajectory
from underpaint.errors import NothingFoundError
from underpaint.methods.base import Options
from underpaint.methods.generated import choice_of, other_weights, value_count
from underpaint.methods.prompt_free import noise, style
from underpaint.methods.prompt_free.cacm import CELL, KEPT, Cacm
from underpaint.methods.prompt_free.header import BYTES, COLOUR, GREY, NO_PRIOR, SHIPPED_PRIOR, Header
from underpaint.methods.prompt_free.noise import Layout
from underpaint.neural.photos import shared_photo, to_picture
from underpaint.payload.keys import Key
from underpaint.payload.seal import TAG_BYTES
from underpaint.support.arrays import Floats

# The autoencoder's round trip errs by far more than this leaves.
CORRECTIONS, TOLERANCE = 3, 0.02

Prior = int | Path | None  # a shipped reference, a style photo, or nothing


class Start(NamedTuple):
    """A picture's starting noise, and what went into it."""

    header: Header
    layout: Layout
    noise: Floats


class Reading(NamedTuple):
    header: Header
    body: Floats
    variance: float
    knew_prior: bool


def _flat(planes: torch.Tensor) -> Floats:
    return planes.float().flatten().cpu().numpy()


def _smoothed(planes: torch.Tensor, side: int = 3) -> torch.Tensor:
    return functional.avg_pool2d(planes, side, 1, side // 2, count_include_pad=False)


def _normalised(trace: torch.Tensor) -> torch.Tensor:
    """True noise is equally loud everywhere, so a louder part of a trace is mostly error."""
    return trace * (_smoothed(trace.square().mean(1, keepdim=True), 5) + 1e-6).rsqrt()


def _grid(size: tuple[int, int], count: int) -> tuple[int, int]:
    """The rows and columns of cells, in about the secret's shape, that `count` numbers hold."""
    cells = count // KEPT
    rows = min(max(round(math.sqrt(cells * size[1] / size[0])), 1), cells)
    return rows, cells // rows


class Transceiver:
    def __init__(self, backbone: Backbone, options: Options, key: Key) -> None:
        self.backbone, self.options, self.style, self.key = backbone, options, options.style, key
        self.cacm = Cacm.load(options.weights, backbone.device)
        self.trajectory = cache(self._trajectory)  # a style photo takes seconds to encode

    def _trajectory(self, prior: Prior, size: tuple[int, int]) -> Trajectory:
        return self.backbone.trajectory(shared_photo(prior) if isinstance(prior, Path) else prior, size)

    def start(
        self, secret: bytes | Image.Image, size: tuple[int, int], nonce: bytes, reference: bytes
    ) -> Start:
        key, weights = self.body_key(nonce), self.backbone.weights_name(self.cacm, self.key)
        length = len(secret) + TAG_BYTES if isinstance(secret, bytes) else None
        layout = Layout.fresh(self.key, value_count(size), nonce, length)
        if isinstance(secret, bytes):
            header = Header(BYTES, weights, reference, (len(secret) + TAG_BYTES, 0), 1.0, nonce=nonce)
            body = noise.from_bytes(header.seal(self.key, secret), layout.body_count, key)
        else:
            rows, columns = _grid(secret.size, layout.body_count)
            small = secret.resize((columns * CELL, rows * CELL), Image.Resampling.LANCZOS)
            values = _flat(self.cacm.encode(self.backbone.planes(small)))
            values += 1e-3 * key.derive("floor").gaussian(len(values))  # one plain grey would be all zeros
            loudness = float(np.sqrt(np.mean(np.square(values))))
            kind = GREY if secret.mode == "L" else COLOUR
            header = Header(kind, weights, reference, secret.size, loudness, nonce=nonce)
            body = noise.spread(values / loudness, layout.body_count, key)
        return Start(header, layout, layout.join(header, body))

    def receive(self, picture: Image.Image, size: tuple[int, int]) -> Reading:
        """A rough trace gives the header. That tells the prior, and how far to trust each closer trace."""
        picture = picture.resize(size)
        unrestored = self.backbone.perceive(picture)
        header, layout = self.find_header(picture, unrestored)
        named = layout.salt is not None
        if header.weights != self.backbone.weights_name(self.cacm, self.key, names_checkpoint=named):
            raise other_weights(self.options)
        needs_none = header.reference == NO_PRIOR
        priors = [] if needs_none else self.priors(header) or self._style_lookalikes(picture)
        body, variance = layout.read_body(self.estimates(unrestored, priors), header)
        return Reading(header, body, variance, needs_none or bool(priors))

    def estimates(self, unrestored: torch.Tensor, priors: Sequence[Prior]) -> list[Floats]:
        """Of the starting noise, each with errors of its own."""
        size, latents = picture_size(unrestored), self.backbone.restore(unrestored)
        traces = [invert(self.trajectory(None, size), latents)] if priors else []
        for prior in priors or [None]:
            trajectory = self.trajectory(prior, size)
            traces.append(calibrate(trajectory, latents, most_corrections=CORRECTIONS, tolerance=TOLERANCE))
            traces.append(invert(trajectory, unrestored))  # the restorer sharpens what was only soft
        return [_flat(form(trace)) for trace in traces for form in (torch.clone, _normalised, _smoothed)]

    def find_header(self, picture: Image.Image, unrestored: torch.Tensor) -> tuple[Header, Layout]:
        latents = self.backbone.restore(unrestored)
        for prior in self._guesses(picture, latents):
            rough = _normalised(invert(self.trajectory(prior, picture.size), latents))
            with suppress(NothingFoundError):
                return noise.find_header(_flat(rough), self.key)
        raise NothingFoundError

    def _guesses(self, picture: Image.Image, latents: torch.Tensor) -> Iterator[Prior]:
        """A repainted reference can be recognised, and knowing it lets a header outlast more damage."""
        yield from self.backbone.lookalikes(latents)
        yield None
        yield from self._style_lookalikes(picture)

    def _style_lookalikes(self, picture: Image.Image) -> Sequence[Prior]:
        return style.lookalikes(self.style, picture) if self.style else []

    def priors(self, header: Header) -> Sequence[Prior]:
        key = self.body_key(header.nonce)
        if header.reference == SHIPPED_PRIOR:
            return [choice_of(key)]
        return style.named(self.style, header.reference, key) if self.style else []

    def to_bytes(self, reading: Reading) -> bytes:
        header, key = reading.header, self.body_key(reading.header.nonce)
        sealed = noise.to_bytes(reading.body, reading.variance, header.size[0], key)
        return header.unseal(self.key, sealed)

    def to_picture(self, reading: Reading) -> Image.Image:
        header, device = reading.header, self.backbone.device
        rows, columns = _grid(header.size, len(reading.body))
        values = (
            noise.gather(reading.body, self.body_key(header.nonce))[: KEPT * rows * columns] * header.loudness
        )
        received = torch.from_numpy(values).float().view(1, KEPT, rows, columns).to(device)
        variance = torch.tensor([reading.variance * header.loudness**2], device=device)
        small = to_picture(self.cacm.without_grid(self.cacm.decode(self.cacm.denoise(received, variance)))[0])
        return small.convert("L" if header.kind == GREY else "RGB").resize(
            header.size, Image.Resampling.LANCZOS
        )

    def body_key(self, nonce: bytes) -> Key:
        return self.key.derive("body", nonce)
