"""Paints a picture from starting noise, and corrects it until the noise can be read well enough."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from PIL import Image

from underpaint.carriers.diffusion.backbone import latent_shape
from underpaint.channels import Channel
from underpaint.methods.generated import choice_of
from underpaint.methods.prompt_free import noise, style
from underpaint.methods.prompt_free.header import NO_PRIOR, SHIPPED_PRIOR
from underpaint.methods.prompt_free.transceiver import Prior, Transceiver
from underpaint.support.arrays import Floats

PAINTINGS = 4
# A correction takes the picture further from its photo, so it is no larger than the shortfall asks for.
_STEP_PER_DB, _LEAST_STEP, _MOST_STEP = 0.14, 0.12, 0.6


class Sender:
    def __init__(
        self, transceiver: Transceiver, secret: bytes | Image.Image, size: tuple[int, int], nonce: bytes
    ) -> None:
        self.transceiver, self.backbone, self.size = transceiver, transceiver.backbone, size
        options, key = transceiver.options, transceiver.body_key(nonce)
        self.priors: list[Prior] = []  # what the receiver will know
        if options.cover:
            reference, self.trajectory = NO_PRIOR, self.backbone.repainting(options.cover, size)
        else:
            prior: Prior = choice_of(key)
            reference = SHIPPED_PRIOR
            if options.style:
                prior = style.pick(options.style, None if isinstance(secret, bytes) else secret, size)
                reference = style.name_of(prior, key)
            self.priors, self.trajectory = [prior], transceiver.trajectory(prior, size)
        self.start = transceiver.start(secret, size, nonce, reference)
        self.snr = -np.inf  # of the latest painting after its worst channel, in dB

    def paint(self, drive: Floats) -> Image.Image:
        planes = torch.from_numpy(drive).float().view(latent_shape(self.size)).to(self.backbone.device)
        return self.backbone.decode(self.trajectory.sample(planes))

    def paintings(self, channels: Sequence[Channel], wanted_snr: float) -> Iterator[Image.Image]:
        """The first is the paper's. Each later one leans against the error that the receiver met."""
        drive = sent = self.start.noise
        for _ in range(PAINTINGS):
            picture, rng = self.paint(drive), np.random.default_rng(1)
            readings = (self._read(channel.apply(picture, rng)) for channel in channels)
            heard, variance = max(readings, key=lambda reading: reading[1])
            self.snr = -10 * np.log10(variance)
            yield picture
            step = np.clip(_STEP_PER_DB * (wanted_snr - self.snr) + _LEAST_STEP / 2, _LEAST_STEP, _MOST_STEP)
            drive = drive + step * (sent - heard / heard.std())

    def _read(self, picture: Image.Image) -> tuple[Floats, float]:
        estimates = self.transceiver.estimates(self.backbone.perceive(picture.resize(self.size)), self.priors)
        return noise.blend(estimates, self.start.noise, np.ones(len(self.start.noise), bool))
