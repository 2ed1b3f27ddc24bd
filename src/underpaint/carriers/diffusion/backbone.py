"""One interface over a latent diffusion model."""

from abc import ABC, abstractmethod
from functools import lru_cache
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from underpaint.carriers.diffusion.autoencoder import (
    LATENT_CHANNELS,
    PIXELS_PER_LATENT,
    Autoencoder,
    load_autoencoder,
)
from underpaint.carriers.diffusion.encoder import Encoder
from underpaint.carriers.diffusion.restorer import Restorer
from underpaint.carriers.diffusion.sampler import Trajectory
from underpaint.neural.photos import to_batch, to_picture
from underpaint.neural.weights import Network
from underpaint.payload.keys import Key
from underpaint.pictures import as_seen

# What steers a picture: a number that picks a shipped reference, a photo, a prompt, or nothing.
Condition = int | Image.Image | str | None


def latent_shape(size: tuple[int, int]) -> tuple[int, int, int, int]:
    return 1, LATENT_CHANNELS, size[1] // PIXELS_PER_LATENT, size[0] // PIXELS_PER_LATENT


def picture_size(latents: Tensor) -> tuple[int, int]:
    return latents.shape[3] * PIXELS_PER_LATENT, latents.shape[2] * PIXELS_PER_LATENT


@lru_cache(maxsize=1)
def _encoded(autoencoder: Autoencoder, pixels: bytes, size: tuple[int, int], device: torch.device) -> Tensor:
    """It takes seconds, and each try and each reading of one cover needs it."""
    return autoencoder.encode(to_batch([Image.frombytes("RGB", size, pixels)]).to(device).float())


class Backbone(ABC):
    """Every backbone has Stable Diffusion's latent space, and so one autoencoder serves all."""

    fingerprint = b""  # of any bundled weights that decide its pictures
    checkpoint = b""  # the same, of someone else's model

    def __init__(self, weights: Path | None, device: torch.device) -> None:
        self.weights, self.device = weights, device

    @abstractmethod
    def trajectory(self, condition: Condition, size: tuple[int, int]) -> Trajectory: ...

    def repainting(self, photo: Image.Image, size: tuple[int, int]) -> Trajectory:
        """From this photo, steered by nothing, so that it can be retraced without the photo."""
        raise NotImplementedError

    def lookalikes(self, latents: Tensor) -> list[int]:
        """The shipped reference that these latents seem to be repainted from, if there is one."""
        return []

    def weights_name(self, network: Network, key: Key, *, names_checkpoint: bool = True) -> bytes:
        """What a header calls a method's network together with this backbone."""
        named = network.fingerprint + self.fingerprint + (self.checkpoint if names_checkpoint else b"")
        return key.derive("weights", named).material[:2]

    def generate(self, noise: Tensor, condition: Condition) -> Tensor:
        return self.trajectory(condition, picture_size(noise)).sample(noise)

    def keyed_noise(self, key: Key, size: tuple[int, int]) -> Tensor:
        shape = torch.Size(latent_shape(size))
        return torch.from_numpy(key.gaussian(shape.numel())).float().view(shape).to(self.device)

    def decode(self, latents: Tensor) -> Image.Image:
        return to_picture(load_autoencoder(self.device).decode(latents)[0])

    def encode(self, photo: Image.Image) -> Tensor:
        """The latent that paints this photo best."""
        seen = as_seen(photo).convert("RGB")
        return _encoded(load_autoencoder(self.device), seen.tobytes(), seen.size, self.device)

    def receive(self, picture: Image.Image) -> Tensor:
        """The latent that this picture was painted from, whatever has happened to it since."""
        return self.restore(self.perceive(picture))

    def perceive(self, picture: Image.Image) -> Tensor:
        return Encoder.load(self.weights, self.device)(self.planes(picture))

    def restore(self, latents: Tensor) -> Tensor:
        return Restorer.load(self.weights, self.device)(latents)

    def planes(self, picture: Image.Image) -> Tensor:
        return to_batch([as_seen(picture)]).to(self.device).float()
