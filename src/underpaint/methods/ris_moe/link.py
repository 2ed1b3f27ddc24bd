"""From a sealed secret to a picture and back, given the cover that both sides can make."""

import torch
from PIL import Image, ImageOps

from underpaint.diffusion.backbone import Backbone
from underpaint.methods.base import Options
from underpaint.methods.generated import choice_of, value_count
from underpaint.methods.ris_moe.header import BACKBONE, PHOTO, STRONGEST, Header
from underpaint.methods.ris_moe.networks import RisMoe
from underpaint.payload.keys import Key
from underpaint.payload.seal import seal, unseal
from underpaint.payload.signs import from_signs, to_signs

_SOFTEST, _BOOST = 0.75, 0.9


class Link:
    def __init__(
        self, backbone: Backbone, options: Options, key: Key, nonce: bytes, source: int, size: tuple[int, int]
    ) -> None:
        self.backbone, self.key = backbone, key.derive("body", nonce)
        self.networks = RisMoe.load(options.weights, backbone.device)
        self.fingerprint = backbone.weights_name(self.networks, key)
        if source == PHOTO and options.cover:
            self.cover = backbone.encode(ImageOps.fit(options.cover, size, Image.Resampling.LANCZOS))
        else:
            condition = (options.prompt or "") if source == BACKBONE else choice_of(self.key)
            self.cover = backbone.generate(backbone.keyed_noise(self.key.derive("noise"), size), condition)

    def send(self, packed: bytes, header: Header, *, corrected: bool = False) -> Image.Image:
        signs = to_signs(seal(self.key, packed, header.to_bytes()), value_count(header.size), self.key)
        planes = torch.from_numpy(signs).to(self.cover.dtype).view(self.cover.shape).to(self.cover.device)
        return self.paint(planes, header, corrected=corrected)

    def paint(self, signs: torch.Tensor, header: Header, *, corrected: bool) -> Image.Image:
        """`corrected` paints again: louder where the first painting read badly, and softer elsewhere."""
        picture = self.backbone.decode(self.networks.hide(self.cover, signs, self._strength(header)))
        if not corrected:
            return picture
        margins = self.read(picture, header) * signs
        lacking = (1 - margins / margins.median().clamp_min(1e-3)).clamp(0, 2)
        return self.paint(signs * (_SOFTEST + _BOOST * lacking), header, corrected=False)

    def read(self, picture: Image.Image, header: Header) -> torch.Tensor:
        received = self.backbone.receive(picture.resize(header.size))
        return self.networks.reveal(received, self.cover, self._strength(header)).float()

    def receive(self, picture: Image.Image, header: Header) -> bytes:
        ratios = self.read(picture, header).flatten().cpu().numpy()
        return unseal(self.key, from_signs(ratios, header.length, self.key), header.to_bytes())

    def _strength(self, header: Header) -> torch.Tensor:
        return torch.tensor([header.strength / STRONGEST], device=self.cover.device)
