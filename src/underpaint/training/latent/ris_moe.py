"""RIS-MoE's three stages (Algorithm 1), through the real decoder."""

from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.optim import Optimizer

from underpaint.carriers.diffusion.autoencoder import load_autoencoder
from underpaint.carriers.diffusion.backbone import picture_size
from underpaint.carriers.diffusion.bundled import BundledBackbone
from underpaint.carriers.diffusion.encoder import Encoder
from underpaint.carriers.diffusion.restorer import Restorer
from underpaint.carriers.diffusion.sampler import step
from underpaint.methods.ris_moe.networks import GENTLEST_PSNR, STRONGEST_PSNR, RisMoe
from underpaint.training.latent.base import LatentRecipe, adamw, cut, groups_of, log_error, window
from underpaint.training.latent.damage import damaged, jpeg, saved, variously_damaged
from underpaint.training.latent.pictures import LATENT_SIDE, Painter
from underpaint.training.losses import mse, ssim
from underpaint.training.photos import PhotoSet
from underpaint.training.settings import Settings

_STAGE_2_FROM, _STAGE_3_FROM = 0.08, 0.55  # shares of the budget
_STAGE_1_WEIGHTS, _STAGE_2_WEIGHTS = (10, 1, 1), (1, 5, 5)  # recovery, perceptual, latent; then (1, 0, 0)
# These bring our perceptual and latent losses to the size that the paper's weights suit.
_PERCEPTUAL_SCALE, _LATENT_SCALE = 0.1, 0.02
_FIDELITY_SCALE = 0.05
_CROP = 32
_HALF_GRADIENT_SCALE = 4096  # keeps gradients within fp16's range inside the decoder


def _recovery(logits: Tensor, signs: Tensor) -> Tensor:
    return functional.softplus(-logits * signs).mean()


def _signs(like: Tensor) -> Tensor:
    return 2 * torch.rand_like(like).round() - 1


def _with_gradient_times(tensor: Tensor, factor: float) -> Tensor:
    return tensor.detach() + (tensor - tensor.detach()) * factor


class RisMoeRecipe(LatentRecipe):
    kind, rate, gpu_batch, sized_by = RisMoe, 2e-3, 6, "reveal_widths"
    presets: ClassVar = {
        "small": {"hide_widths": [32, 48, 64], "reveal_widths": [48, 64, 80], "depth": 3},
        "paper": {"hide_widths": [64, 128, 256, 512], "reveal_widths": [64, 128, 256, 512], "depth": 7},
    }

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.restorer = self.trainable(Restorer)

    def gather(self, photos: PhotoSet, rng: np.random.Generator) -> None:
        self.painter, weights = Painter(self.device), self.settings.start_from
        covers = self.painter.cover_latents(photos, self.affordable(350), weights, rng)
        self.held_out, self.covers = covers.tensor_split([16 if self.on_gpu else 1])
        self.backbone, self.autoencoder = BundledBackbone(weights, self.device), load_autoencoder(self.device)
        self.encode = Encoder.load(weights, self.device).forward
        self.decode = (
            torch.compile(self.autoencoder.decode, dynamic=False) if self.on_gpu else self.autoencoder.decode
        )
        self.sent: tuple[Tensor, ...] = ()

    def forward(self, rng: np.random.Generator, done: float) -> Tensor:
        with torch.autocast("cuda", torch.bfloat16, enabled=self.on_gpu):
            return self._receiver_loss(rng) if done >= _STAGE_3_FROM else self._sender_loss(rng, done)

    def _paint(self, latents: Tensor) -> Tensor:
        with torch.autocast(self.device.type, enabled=False):
            painted = self.decode(_with_gradient_times(latents, 1 / _HALF_GRADIENT_SCALE).contiguous())
        return _with_gradient_times(painted, _HALF_GRADIENT_SCALE).clamp(0, 255)

    def _sender_loss(self, rng: np.random.Generator, done: float) -> Tensor:
        self.network.transform.turn.requires_grad_(False)
        covers = cut(self.covers, window(_CROP, LATENT_SIDE, rng), _CROP)[
            self.pick(self.batch, len(self.covers))
        ]
        signs, strength = _signs(covers), torch.rand(self.batch, device=self.device)
        with torch.no_grad():
            plain = self._paint(covers)
        stego = self.network.hide(covers, signs, strength)
        pictures = self._paint(stego)
        # The paper's stage 2 has no channel. With one, the change goes where JPEG and noise leave it.
        channels = [[]] if done < _STAGE_2_FROM else [[], ["jpeg"], [str(rng.choice(["jpeg", "noise"]))]]
        arrived = torch.cat(
            [pictures + (damaged(pictures, kinds, rng) - pictures).detach() for kinds in channels]
        )
        again = len(channels), 1, 1, 1
        logits = self.network.reveal(
            self.encode(arrived), covers.repeat(again), strength.repeat(len(channels))
        )
        losses = (
            _recovery(logits, signs.repeat(again)),
            _PERCEPTUAL_SCALE * (1 - ssim(pictures, plain)).mean(),
            _LATENT_SCALE * self._inversion_distance(covers, stego, rng),
        )
        weights = _STAGE_1_WEIGHTS if done < _STAGE_2_FROM else _STAGE_2_WEIGHTS
        too_strong = (
            10 * mse(pictures, plain).log10() + GENTLEST_PSNR + (STRONGEST_PSNR - GENTLEST_PSNR) * strength
        )
        fidelity = _FIDELITY_SCALE * functional.huber_loss(too_strong, torch.zeros_like(too_strong), delta=2)
        return (
            sum(weight * loss for weight, loss in zip(weights, losses, strict=True)) / weights[0]
            + 4 * fidelity
        )

    def _inversion_distance(self, covers: Tensor, stego: Tensor, rng: np.random.Generator) -> Tensor:
        """Eq. 18, over two steps of inversion to random levels."""
        trajectory = self.backbone.trajectory(None, picture_size(covers))
        *noisier, cleanest = trajectory.levels
        path = [
            cleanest,
            *(noisier[i] for i in sorted(rng.choice(len(noisier), 2, replace=False), reverse=True)),
        ]
        state = torch.cat([covers, stego])
        for start, end in pairwise(path):
            state = step(state, trajectory.predict(state, start), start, end)
        return torch.log1p(state.unflatten(0, (2, -1)).diff(dim=0).square().mean())

    @torch.no_grad()
    def _send(self, covers: Tensor, strength: Tensor) -> tuple[Tensor, ...]:
        signs = _signs(covers)
        stego = torch.cat(
            [
                self.network.hide(*part)
                for part in zip(covers.split(64), signs.split(64), strength.split(64), strict=True)
            ]
        )
        return covers, signs, strength, stego, self.painter.decode(stego)

    def _receiver_loss(self, rng: np.random.Generator) -> Tensor:
        """The Hide network is frozen, so its pictures are painted once."""
        self.network.hiding.requires_grad_(False)
        self.network.transform.turn.requires_grad_(True)
        self.sent = self.sent or self._send(self.covers, torch.rand(len(self.covers), device=self.device))
        few = self.painter.batch
        chosen = self.pick(6 * few, len(self.covers))
        covers, signs, strength, stego, pictures = (part[chosen] for part in self.sent)
        arrived = variously_damaged(pictures, 6, rng)
        received = self.encode(arrived).float()
        if rng.random() < 0.35:  # the restorer serves the autoencoder's own encoder too
            received[:few] = self.painter.encode(arrived[:few])
        # The transform has turned a little since then. The channel's error is taken to be the same.
        now = self.network.hide(covers, signs, strength)
        restored = self.restorer(received + now - stego)
        # The second term keeps the restorer a restorer, fit for other methods.
        return _recovery(self.network.reveal(restored, covers, strength), signs) + 0.1 * log_error(
            restored, now.detach()
        )

    def validate(self, rng: np.random.Generator) -> dict[str, float]:
        figures, plain = {}, self.painter.decode(self.held_out).float()
        for name, level in ("gentle", 0.25), ("strong", 1.0):
            covers, signs, strength, _, pictures = self._send(
                self.held_out, plain.new_full((len(plain),), level)
            )
            figures[f"{name}_psnr"] = round(-10 * mse(pictures, plain).log10().mean().item(), 2)
            for channel, arrived in ("png", pictures.float()), ("jpeg_50", saved(jpeg(pictures.float(), 50))):
                logits = self.network.reveal(self.restorer(self.encode(arrived)), covers, strength)
                figures[f"{name}_{channel}"] = round(100 * (logits * signs > 0).float().mean().item(), 2)
        return figures

    def optimiser(self) -> Optimizer:
        # A higher rate turns it further, and gains nothing on pictures that it has not seen.
        turn = {"params": [self.network.transform.turn], "lr": 1e-5, "weight_decay": 0}
        mappings = (groups_of(part, self.rate) for part in (self.network.hiding, self.network.revealing))
        return adamw(
            [turn, *groups_of(self.restorer, self.rate / 2), *(group for part in mappings for group in part)]
        )

    def export(self, card: dict[str, Any]) -> dict[str, bytes]:
        return self.network.to_file(card) | self.restorer.to_file(card)


RECIPE = RisMoeRecipe
