"""A trained coder applied to whole pictures, tile by tile."""

from collections.abc import Iterator

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from underpaint.carriers.analog.coder import Coder
from underpaint.carriers.analog.link import Modem, Plan
from underpaint.carriers.analog.tensors import link_state, plan_for, to_key_tile
from underpaint.carriers.analog.tiles import Tile, scaled, tiles
from underpaint.progress import tracked
from underpaint.support.arrays import Floats

_TILE_SIDE = 192  # positions


def grid_of(size: tuple[int, int], patch: int) -> tuple[int, int]:
    return -(-size[1] // patch), -(-size[0] // patch)


def _network_tiles(
    coder: Coder, signal: Floats, key_image: Image.Image | None, label: str
) -> Iterator[tuple[Tile, Tensor, Tensor | None]]:
    body, key_tile = coder.hiding.body, None if key_image is None else to_key_tile(key_image)
    parts = tiles((signal.shape[1], signal.shape[2]), _TILE_SIDE, stride=body.stride, reach=body.reach)
    for tile in tracked(list(parts), label):
        window = torch.from_numpy(signal[None, :, *tile.read]).contiguous(memory_format=torch.channels_last)
        yield tile, window, None if key_tile is None else coder.key_planes(key_tile, tile.read)


@torch.inference_mode()
def encode(
    coder: Coder, secret: Image.Image, key_image: Image.Image | None, room: int, modem: Modem
) -> tuple[Floats, Plan]:
    """The signal for an RGB secret, and the plan that sends it in `room` symbols."""
    patch = coder.config.patch
    grid = grid_of(secret.size, patch)
    padding = (0, -secret.height % patch), (0, -secret.width % patch), (0, 0)
    pixels = torch.from_numpy(np.pad(np.asarray(secret), padding, mode="edge")).permute(2, 0, 1)
    plain = np.empty((*grid, coder.skip.channels), np.float32).transpose(2, 0, 1)  # as torch keeps it
    scale_energy = np.zeros(coder.skip.channels)
    for tile in tiles(grid, _TILE_SIDE):
        companded, scale = coder.compand(pixels[None, :, *scaled(tile.read, patch)].float())
        plain[:, *tile.write] = companded[0].numpy()
        scale_energy += scale.square().sum((0, 2, 3)).numpy()
    scale_rms = np.sqrt(scale_energy / plain[0].size)

    state = link_state([plan_for(plain, scale_rms, room, modem)])
    signal = np.empty(plain.shape, np.float32)
    for tile, window, key in _network_tiles(coder, plain, key_image, "Encoding the secret"):
        signal[:, *tile.write] = coder.hiding(window, *state, key)[0, :, *tile.keep].numpy()
    return signal, plan_for(signal, scale_rms, room, modem)


@torch.inference_mode()
def decode(
    coder: Coder, received: Floats, plan: Plan, key_image: Image.Image | None, size: tuple[int, int]
) -> Image.Image:
    patch, state = coder.config.patch, link_state([plan])
    pixels = np.empty((plan.grid[0] * patch, plan.grid[1] * patch, 3), np.uint8)
    for tile, window, key in _network_tiles(coder, received, key_image, "Decoding the secret"):
        restored = coder.restore(window, *state, key)[0, :, *scaled(tile.keep, patch)]
        pixels[scaled(tile.write, patch)] = restored.round().clamp(0, 255).permute(1, 2, 0).numpy()
    return Image.fromarray(pixels[: size[1], : size[0]])
