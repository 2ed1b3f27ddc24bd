"""Random channels on batches of tensors, since Pillow could not feed a GPU."""

import io
from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from underpaint.carriers.diffusion.restorer import DISTORTIONS
from underpaint.neural.cosines import dct_matrix

Random = np.random.Generator
_TO_YCC = [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]]
_SHARES = {"resize": 0.2, "jpeg": 0.36, "blur": 0.13, "median": 0.12, "noise": 0.19}
_LENGTH_SHARES = (0.14, 0.54, 0.2, 0.12)


def saved(pictures: Tensor) -> Tensor:
    return pictures.round().clamp(0, 255)


@cache
def _jpeg_constants(quality: int, device: torch.device) -> list[Tensor]:
    file = io.BytesIO()
    Image.new("RGB", (8, 8)).save(file, "JPEG", quality=quality)
    steps = Image.open(file).quantization  # type: ignore[attr-defined]
    cosines = dct_matrix(8).numpy()
    constants = _TO_YCC, np.linalg.inv(_TO_YCC), np.kron(cosines, cosines), steps[0], steps[1]
    return [torch.tensor(constant, dtype=torch.float32, device=device) for constant in constants]


def jpeg(pictures: Tensor, quality: int) -> Tensor:
    """4:2:0, for sides that are multiples of 16."""
    to_ycc, to_rgb, cosines, luma_steps, colour_steps = _jpeg_constants(quality, pictures.device)

    def quantised(planes: Tensor, steps: Tensor) -> Tensor:
        blocks = functional.pixel_unshuffle(planes.round()[:, :, None], 8).movedim(2, -1)
        blocks = (blocks @ cosines.T / steps).round() * steps @ cosines
        return functional.pixel_shuffle(blocks.movedim(-1, 2), 8)[:, :, 0].round().clamp(-128, 127)

    def mixed(planes: Tensor, matrix: Tensor) -> Tensor:
        return (planes[:, None] * matrix[..., None, None]).sum(2)

    luma, colour = mixed(pictures - 128, to_ycc).tensor_split([1], dim=1)
    colour = quantised(functional.avg_pool2d(colour, 2), colour_steps)
    planes = quantised(luma, luma_steps), functional.interpolate(colour, scale_factor=2.0, mode="bilinear")
    return mixed(torch.cat(planes, dim=1), to_rgb) + 128


def _windows(planes: Tensor, size: int) -> Tensor:
    return functional.pad(planes, (size // 2,) * 4, mode="replicate").unfold(2, size, 1).unfold(3, size, 1)


def median(pictures: Tensor, size: int) -> Tensor:
    """Bit by bit, which is far quicker than sorting so many short rows."""
    windows = _windows(pictures, size).byte().permute(4, 5, 0, 1, 2, 3).flatten(0, 1)
    found = torch.zeros_like(windows[0])
    for bit in reversed(range(8)):
        raised = found | 1 << bit
        found = torch.where((windows >= raised).sum(0, dtype=torch.uint8) > size**2 // 2, raised, found)
    return found.float()


def _blur(pictures: Tensor, rng: Random) -> Tensor:
    size = int(rng.choice([3, 5, 7]))
    offsets = torch.arange(size, device=pictures.device) - size // 2
    bell = torch.softmax(-(offsets**2) / (2 * rng.uniform(0.5, 0.5 + size / 7) ** 2), dim=0)
    return (_windows(pictures, size) * torch.outer(bell, bell)).sum((4, 5))


def _noise(pictures: Tensor, rng: Random) -> Tensor:
    if rng.random() > 0.12:
        return pictures + rng.uniform(1, 15) * torch.randn_like(pictures)
    draw, share = torch.rand_like(pictures[:, :1]), rng.uniform(0.001, 0.02)
    return torch.where(draw < share, (draw < share / 2) * 255.0, pictures)


def _resized(pictures: Tensor, side: int, rng: Random) -> Tensor:
    mode, filtered = str(rng.choice(["bilinear", "bicubic"])), bool(rng.random() < 0.8)
    return saved(functional.interpolate(pictures, side, mode=mode, antialias=filtered))


def _resize(pictures: Tensor, rng: Random) -> Tensor:
    side = pictures.shape[-1]
    resized = _resized(pictures, 16 * round(side * rng.choice([0.5, 0.5, 0.625, 0.75, 1.25, 1.5]) / 16), rng)
    return resized if rng.random() < 0.5 else _resized(resized, side, rng)


_STEPS: dict[str, Callable[[Tensor, Random], Tensor]] = {
    "resize": _resize,
    "jpeg": lambda pictures, rng: jpeg(
        pictures, 5 * int(rng.choice([6, 8, 9, 10, 10, 10, 12, 14, 15, 16, 18, 19]))
    ),
    "blur": _blur,
    "median": lambda pictures, rng: median(pictures, int(rng.choice([3, 3, 3, 5, 5, 7]))),
    "noise": _noise,
}


def random_kinds(rng: Random) -> list[str]:
    length = rng.choice(len(_LENGTH_SHARES), p=_LENGTH_SHARES)
    return rng.choice(DISTORTIONS, length, replace=False, p=[_SHARES[kind] for kind in DISTORTIONS]).tolist()


@torch.no_grad()
def damaged(pictures: Tensor, kinds: list[str], rng: Random) -> Tensor:
    """Square pictures after one step of each kind, at the size they had."""
    with torch.autocast(pictures.device.type, enabled=False):
        side, pictures = pictures.shape[-1], saved(pictures.float())
        for kind in kinds:
            pictures = saved(_STEPS[kind](pictures, rng))
        return pictures if pictures.shape[-1] == side else _resized(pictures, side, rng)


def variously_damaged(pictures: Tensor, groups: int, rng: Random) -> Tensor:
    return torch.cat([damaged(group, random_kinds(rng), rng) for group in pictures.chunk(groups)])
