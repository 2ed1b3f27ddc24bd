"""From starting noise to a picture and back (SADM and TCM), and from a secret picture to numbers and back."""

import math
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image

from underpaint.arrays import Floats
from underpaint.diffusion.backbone import Backbone, Condition, latent_shape
from underpaint.diffusion.inversion import calibrate, invert
from underpaint.errors import BadInputError
from underpaint.methods.base import Options
from underpaint.methods.generated import choice_of, value_count
from underpaint.methods.prompt_free import noise, style
from underpaint.methods.prompt_free.cacm import CELL, KEPT, Cacm
from underpaint.methods.prompt_free.header import BYTES, COLOUR, GREY, SHIPPED_PRIOR, Header
from underpaint.neural.photos import to_picture
from underpaint.payload.keys import Key
from underpaint.payload.seal import TAG_BYTES, fresh_nonce, seal, unseal

# The autoencoder's round trip errs by far more than this leaves.
CORRECTIONS, TOLERANCE = 3, 0.02


class Reading(NamedTuple):
    header: Header
    body: Floats
    variance: float
    knew_prior: bool


def _grid(size: tuple[int, int], count: int) -> tuple[int, int]:
    """The rows and columns of cells, in about the secret's shape, that `count` numbers hold."""
    cells = count // KEPT
    rows = min(max(round(math.sqrt(cells * size[1] / size[0])), 1), cells)
    return rows, cells // rows


class Link:
    def __init__(self, backbone: Backbone, options: Options, key: Key) -> None:
        self.backbone, self.style, self.key = backbone, options.style, key
        self.cacm = Cacm.load(options.weights, backbone.device)
        self.fingerprint = backbone.weights_name(self.cacm, key)

    def send(self, secret: bytes | Image.Image, size: tuple[int, int]) -> Image.Image:
        nonce = fresh_nonce()
        condition: Condition
        reference, condition = SHIPPED_PRIOR, choice_of(self._body_key(nonce))
        if self.style:
            reference, condition = style.pick(self.style, self._body_key(nonce))
        start = torch.from_numpy(self.starting_noise(secret, size, nonce, reference))
        return self.backbone.decode(
            self.backbone.generate(start.view(latent_shape(size)).to(self.backbone.device), condition)
        )

    def starting_noise(
        self, secret: bytes | Image.Image, size: tuple[int, int], nonce: bytes, reference: bytes
    ) -> Floats:
        key, count = self._body_key(nonce), value_count(size) - noise.HEADER_VALUES
        if isinstance(secret, bytes):
            header = Header(nonce, BYTES, self.fingerprint, reference, (len(secret) + TAG_BYTES, 0), 1)
            body = noise.from_bytes(seal(key, secret, header.to_bytes(self.key)), count, key)
        else:
            rows, columns = _grid(secret.size, count)
            small = secret.resize((columns * CELL, rows * CELL), Image.Resampling.LANCZOS)
            values = self.cacm.encode(self.backbone.planes(small)).flatten().cpu().numpy()
            values += 1e-3 * key.derive("floor").gaussian(len(values))  # one plain grey would be all zeros
            loudness = float(np.sqrt(np.mean(np.square(values))))
            kind = GREY if secret.mode == "L" else COLOUR
            header = Header(nonce, kind, self.fingerprint, reference, secret.size, loudness)
            body = noise.spread(values / loudness, count, key)
        return noise.join(header, body, self.key)

    def receive(self, picture: Image.Image, size: tuple[int, int]) -> Reading:
        return self.read(self.backbone.receive(picture.resize(size)))

    def read(self, latents: torch.Tensor) -> Reading:
        """First without a prior, as in the paper. The header then tells the prior, for a closer try."""
        backbone = self.backbone
        rough = invert(backbone.predictor(None), latents, backbone.levels).float().flatten().cpu().numpy()
        header = noise.read_header(rough, self.key)
        if header.weights != self.fingerprint:
            raise BadInputError("this picture was made with other weights; name them with --weights")
        priors = self.priors(header)
        readings = [Reading(header, *noise.read_body(rough, header, self.key), bool(priors))]
        for condition in priors or [None]:
            predict = backbone.predictor(condition)
            start = calibrate(
                predict, latents, backbone.levels, most_corrections=CORRECTIONS, tolerance=TOLERANCE
            )
            readings.append(
                Reading(
                    header,
                    *noise.read_body(start.float().flatten().cpu().numpy(), header, self.key),
                    bool(priors),
                )
            )
        return min(readings, key=lambda reading: reading.variance)

    def priors(self, header: Header) -> list[Condition]:
        key = self._body_key(header.nonce)
        if header.reference == SHIPPED_PRIOR:
            return [choice_of(key)]
        return [*style.find(self.style, header.reference, key)] if self.style else []

    def to_bytes(self, reading: Reading) -> bytes:
        header, key = reading.header, self._body_key(reading.header.nonce)
        sealed = noise.to_bytes(reading.body, reading.variance, header.size[0], key)
        return unseal(key, sealed, header.to_bytes(self.key))

    def to_picture(self, reading: Reading) -> Image.Image:
        header, device = reading.header, self.backbone.device
        rows, columns = _grid(header.size, len(reading.body))
        values = (
            noise.gather(reading.body, self._body_key(header.nonce))[: KEPT * rows * columns]
            * header.loudness
        )
        received = torch.from_numpy(values).float().view(1, KEPT, rows, columns).to(device)
        variance = torch.tensor([reading.variance * header.loudness**2], device=device)
        small = to_picture(self.cacm.decode(self.cacm.denoise(received, variance))[0])
        return small.convert("L" if header.kind == GREY else "RGB").resize(
            header.size, Image.Resampling.LANCZOS
        )

    def _body_key(self, nonce: bytes) -> Key:
        return self.key.derive("body", nonce)
