"""The measures that need no model. Pictures are 8-bit, compared over RGB as they look on a white ground."""

import math
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageChops

from underpaint.pictures import flatten, strips
from underpaint.support.arrays import Floats

_SSIM_WINDOW = 7


def _rgb(image: Image.Image) -> Image.Image:
    return flatten(image).convert("RGB")


def psnr(first: Image.Image, second: Image.Image) -> float:
    """In dB; infinite for equal pictures."""
    differences = (
        ImageChops.difference(_rgb(first.crop(box)), _rgb(second.crop(box))) for box in strips(first.size)
    )
    counts = (
        np.sum([difference.histogram() for difference in differences], axis=0).reshape(3, 256).sum(axis=0)
    )
    error = counts @ np.arange(256) ** 2 / counts.sum()
    return 10 * math.log10(255**2 / error) if error else math.inf


def ssim(first: Image.Image, second: Image.Image) -> float:
    """Wang et al.'s index with a uniform 7x7 window, averaged over the channels."""
    from scipy.ndimage import uniform_filter

    def local_mean(values: np.ndarray) -> np.ndarray:
        edge = _SSIM_WINDOW // 2
        return uniform_filter(values, _SSIM_WINDOW)[edge:-edge, edge:-edge]

    c1, c2, unbiased = (0.01 * 255) ** 2, (0.03 * 255) ** 2, _SSIM_WINDOW**2 / (_SSIM_WINDOW**2 - 1)
    scores = []
    for planes in zip(_rgb(first).split(), _rgb(second).split(), strict=True):
        a, b = (np.asarray(plane, np.float64) for plane in planes)
        mean_a, mean_b = local_mean(a), local_mean(b)
        product, energy = mean_a * mean_b, mean_a**2 + mean_b**2
        covariance = unbiased * (local_mean(a * b) - product)
        variances = unbiased * (local_mean(a * a + b * b) - energy)
        scores.append(
            np.mean((2 * product + c1) * (2 * covariance + c2) / ((energy + c1) * (variances + c2)))
        )
    return float(np.mean(scores))


def bit_accuracy(sent: bytes, received: bytes) -> float:
    """The share of the sent bits that arrived. A missing bit counts a half, as a guess would."""
    shared = min(len(sent), len(received))
    wrong = (int.from_bytes(sent[:shared]) ^ int.from_bytes(received[:shared])).bit_count()
    return 1 - (wrong + 4 * (len(sent) - shared)) / (8 * len(sent)) if sent else 1.0


def recovery_rate(exact: Iterable[bool]) -> float:
    """The share of attempts that gave the secret back. A refusal to hide is an attempt too."""
    return float(np.mean(list(exact)))


def bits_per_pixel(byte_count: int, size: tuple[int, int]) -> float:
    """Of the secret alone, for each pixel and not each colour sample."""
    return 8 * byte_count / (size[0] * size[1])


def frechet_distance(first: Floats, second: Floats) -> float:
    """Between Gaussians fitted to two sets of feature rows, squared as in FID. Small sets inflate it."""
    a, b = ((rows - rows.mean(0, np.float64)) / math.sqrt(len(rows) - 1) for rows in (first, second))
    # The trace of the root of the covariances' product, without a root that fails on singular matrices.
    root_a, root_b = (np.asarray(np.linalg.qr(rows, "r")) for rows in (a, b))
    overlap = np.linalg.norm(root_a @ root_b.T, "nuc")
    shift = first.mean(0, np.float64) - second.mean(0, np.float64)
    return max(float(shift @ shift + np.sum(a * a) + np.sum(b * b) - 2 * overlap), 0)
