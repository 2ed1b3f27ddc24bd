"""From a sealed secret to a picture and back, given the cover that both sides can make."""

from collections.abc import Iterator

import torch
from PIL import Image, ImageOps

from underpaint.carriers.diffusion.backbone import Backbone
from underpaint.methods.base import Options
from underpaint.methods.generated import choice_of, value_count
from underpaint.methods.ris_moe.header import BUNDLED, PHOTO, STRONGEST, Header
from underpaint.methods.ris_moe.networks import RisMoe
from underpaint.payload.keys import Key
from underpaint.payload.signs import from_signs, to_signs
from underpaint.pictures import without_inferred_profile

_SOFTEST, _LOUDER = 0.85, 0.9
_TRUST = 0.7  # Reveal is too sure of itself on soft photos, and the decoder minds that more than doubt


class Transceiver:
    def __init__(self, backbone: Backbone, options: Options, key: Key, header: Header) -> None:
        self.backbone, self.header, self.method_key = backbone, header, key
        self.key = header.key_for(key, "body")
        self.networks = RisMoe.load(options.weights, backbone.device)
        if header.source == PHOTO and options.cover:
            photo = without_inferred_profile(options.cover)
            self.cover = backbone.encode(ImageOps.fit(photo, header.size, Image.Resampling.LANCZOS))
        else:
            condition = choice_of(self.key) if header.source == BUNDLED else options.prompt or ""
            self.cover = backbone.generate(
                backbone.keyed_noise(self.key.derive("noise"), header.size), condition
            )
        self.strength = torch.tensor([header.strength / STRONGEST], device=backbone.device)
        probe = backbone.keyed_noise(self.key.derive("probe"), header.size).sign()
        self.boost = self.networks.boost(self.cover, probe, self.strength)

    def send(self, packed: bytes) -> Iterator[Image.Image]:
        signs = to_signs(self.header.seal(self.method_key, packed), value_count(self.header.size), self.key)
        return self.paintings(
            torch.from_numpy(signs).to(self.cover.dtype).view(self.cover.shape).to(self.cover.device)
        )

    def paintings(self, signs: torch.Tensor) -> Iterator[Image.Image]:
        """The second corrects the first: it is louder where that read badly, and softer elsewhere."""
        yield (first := self._paint(signs))
        margins = self.read(first) * signs
        lacking = (1 - margins / margins.median().clamp_min(1e-3)).clamp(0, 2)
        yield self._paint(signs * (_SOFTEST + _LOUDER * lacking))

    def _paint(self, signs: torch.Tensor) -> Image.Image:
        return self.backbone.decode(self.networks.hide(self.cover, signs, self.strength, self.boost))

    def read(self, picture: Image.Image) -> torch.Tensor:
        received = self.backbone.receive(picture.resize(self.header.size))
        return self.networks.reveal(received, self.cover, self.strength, self.boost).float()

    def receive(self, picture: Image.Image) -> bytes:
        llrs = _TRUST * self.read(picture).flatten().cpu().numpy()
        return self.header.unseal(self.method_key, from_signs(llrs, self.header.length, self.key))


def weights_name(backbone: Backbone, options: Options, key: Key, *, names_checkpoint: bool = True) -> bytes:
    networks = RisMoe.load(options.weights, backbone.device)
    return backbone.weights_name(networks, key, names_checkpoint=names_checkpoint)
