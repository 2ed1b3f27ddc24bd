"""How close two 8-bit pictures are, over RGB, as they look on a white ground."""

import math

import numpy as np
from PIL import Image, ImageChops

from underpaint.pictures import flatten, strips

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
