"""The recipe of the shipped networks: the real keyed link, with its rounding and clipping, in the loop."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from underpaint.carriers.analog.coder import KEY_TILE, Coder
from underpaint.carriers.analog.link import Modem, Plan
from underpaint.carriers.analog.tensors import link_state, per_channel, plan_for
from underpaint.neural.weights import serialise_half
from underpaint.payload.keys import Key
from underpaint.support.arrays import Bytes, Floats
from underpaint.training.recipe import HidingRecipe, Loss

_HEADER_SHARE = 0.01
_ROUNDING_LOSS = 0.2 / 255**2  # keeps a nearly flat crop from ruling the mean of logarithms


def _rms(planes: Tensor) -> Tensor:
    return (planes.square().mean((2, 3), keepdim=True) + 1e-8).sqrt()


def _arrays(batch: Tensor) -> Floats:
    return batch.detach().cpu().contiguous().numpy()


class LinkedRecipe(HidingRecipe):
    crop = KEY_TILE
    batch_size = 4
    key_tile: Tensor | None

    def __init__(
        self, coder: Coder, modem: Modem, loss: Loss, key_tile: Tensor | None, rate_scale: float
    ) -> None:
        super().__init__()
        self.coder, self.modem, self.loss, self.rate_scale = coder, modem, loss, rate_scale
        self.register_buffer("key_tile", key_tile, persistent=False)
        if key_tile is None:
            for name, parameter in coder.named_parameters():
                parameter.requires_grad_("read_key" not in name)

    def loss_on(self, photos: Tensor, rng: np.random.Generator) -> Tensor:
        secrets = photos.roll(1, 0)
        # Now and then a larger cover, or the networks would spoil the cleaner link that a small secret gets.
        covers = photos.repeat(1, 1, 1, int(rng.choice([1, 2, 4], p=[0.8, 0.12, 0.08])))
        _, revealed = self.round_trip(covers, secrets, rng)
        # The modem fixes the cover's error. The logarithm counts every secret alike, as PSNR does.
        return (self.loss(revealed, secrets) + _ROUNDING_LOSS).log().mean()

    def round_trip(self, covers: Tensor, secrets: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        signal, scale = self.coder.compand(secrets)
        window = slice(0, signal.shape[2]), slice(0, signal.shape[3])
        key_planes = None if self.key_tile is None else self.coder.key_planes(self.key_tile, window)
        scale_rms, room = _arrays(_rms(scale).flatten(1)), int(covers[0].numel() * (1 - _HEADER_SHARE))

        def plans(signal: Tensor) -> list[Plan]:
            return [
                plan_for(*pair, room, self.modem) for pair in zip(_arrays(signal), scale_rms, strict=True)
            ]

        signal = self.coder.hiding(signal, *link_state(plans(signal), signal.device), key_planes)
        final, containers = plans(signal), _arrays(covers).astype(np.uint8)
        jobs = zip(final, _arrays(signal), containers, strict=True)
        arrived = np.stack([self._carry(*job, Key(rng.bytes(32))) for job in jobs])
        # The value is the real link's; the gradient sees a shrunk signal plus noise that grows with it.
        kept = signal * per_channel([1 - plan.lost for plan in final], signal.device)
        rms = _rms(signal)
        received = kept + rms * ((torch.from_numpy(arrived).to(signal) - kept) / rms).detach()
        revealed = self.coder.restore(received, *link_state(final, signal.device), key_planes)
        return torch.from_numpy(containers).to(covers), revealed

    def _carry(self, plan: Plan, signal: Floats, cover: Bytes, key: Key) -> Floats:
        """Write the signal into `cover`, in place, and read it back."""
        symbols, levels = plan.send(signal, key)
        samples = cover.reshape(-1)[: len(symbols)]
        written = self.modem.write(samples, symbols, key)
        symbols = self.modem.read(written, samples, key)
        samples[:] = written
        return plan.receive(symbols, levels, key)

    def parameter_groups(self) -> list[dict[str, Any]]:
        networks = [*self.coder.hiding.parameters(), *self.coder.revealing.parameters()]
        return [
            {"params": list(self.coder.skip.parameters()), "lr": 0.006 * self.rate_scale, "weight_decay": 0},
            {"params": networks, "lr": 0.003 * self.rate_scale, "weight_decay": 0.02},
        ]

    def export(self, card: dict[str, Any]) -> dict[str, bytes]:
        return {card["recipe"]: serialise_half(self.coder, asdict(self.coder.config), card)}
