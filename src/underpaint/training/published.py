"""The papers' own wirings, with no skip path and no passphrase. They are baselines, not methods."""

from dataclasses import asdict
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn

from underpaint.carriers.analog.coder import KEY_TILE, BodyFactory
from underpaint.carriers.analog.config import NetworkConfig
from underpaint.neural.weights import serialise_half
from underpaint.training.recipe import HidingRecipe, Loss

Wiring = Literal["ddh", "udh", "digdh"]

_SECRET_WEIGHT = 0.75  # DIGDH, Eq. 10
_CHANGE_SCALE = 16  # grey levels for one unit of the hiding network's output


def _saved(pictures: Tensor) -> Tensor:
    """Clip and round to 8 bits, passing the gradient straight through the rounding."""
    clipped = pictures.clamp(0, 255)
    return clipped + (clipped.round() - clipped).detach()


class PublishedRecipe(HidingRecipe):
    crop = KEY_TILE
    batch_size = 4
    key_tile: Tensor

    def __init__(
        self, wiring: Wiring, body: BodyFactory, config: NetworkConfig, loss: Loss, key_tile: Tensor | None
    ) -> None:
        super().__init__()
        self.wiring, self.config, self.loss = wiring, config, loss
        self.hiding = body(3 if wiring == "udh" else 6, 3, config)
        self.revealing = body(3, 3, config)
        grey = torch.full((1, 3, KEY_TILE, KEY_TILE), 128.0)
        self.register_buffer("key_tile", grey if key_tile is None else key_tile, persistent=False)

    def hide(self, covers: Tensor, secrets: Tensor, key_tile: Tensor) -> Tensor:
        """DIGDH's Eqs. 1, 5 and 11. H adds to its background, so `H - background` is its own output."""
        background = {"ddh": [covers], "udh": [], "digdh": [_repeated(key_tile, covers)]}[self.wiring]
        return _saved(
            covers + _CHANGE_SCALE * self.hiding(torch.cat([*background, secrets], dim=1) / 128 - 1)
        )

    def reveal(self, containers: Tensor, covers: Tensor, key_tile: Tensor) -> Tensor:
        """Eqs. 2, 7 and 13."""
        if self.wiring == "digdh":
            containers = containers - covers + _repeated(key_tile, covers)
        return 128 + 64 * self.revealing(containers / 128 - 1)

    def round_trip(self, covers: Tensor, secrets: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        containers = self.hide(covers, secrets, self.key_tile)
        return containers, self.reveal(containers, covers, self.key_tile)

    def loss_on(self, photos: Tensor, rng: np.random.Generator) -> Tensor:
        secrets = photos.roll(1, 0)
        containers, revealed = self.round_trip(photos, secrets, rng)
        return (self.loss(containers, photos) + _SECRET_WEIGHT * self.loss(revealed, secrets)).mean()

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": list(self.parameters()), "lr": 0.003, "weight_decay": 0.01}]

    def export(self, card: dict[str, Any]) -> dict[str, bytes]:
        networks = nn.ModuleDict(dict(self.named_children()))
        return {card["recipe"]: serialise_half(networks, asdict(self.config), card)}


def _repeated(key_tile: Tensor, like: Tensor) -> Tensor:
    count, _, height, width = like.shape
    return key_tile.repeat(count, 1, -(-height // KEY_TILE), -(-width // KEY_TILE))[..., :height, :width]
