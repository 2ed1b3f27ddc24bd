"""JSteg and F5 on a JPEG's coefficients, simulated from their published descriptions."""

import numpy as np

from underpaint.lab.scan_order import in_scan_order
from underpaint.pictures.coefficients import Coefficients
from underpaint.support.arrays import Bits

JPEG_CONTROL = "f5"
_F5_CODES = range(1, 8)  # k bits ride on 2^k - 1 coefficients


def with_jsteg(
    cover: bytes,
    message: float | Bits,
    rng: np.random.Generator,
    *,
    scattered: bool = False,
    by_magnitude: bool = False,
) -> bytes:
    """`message` is its bits, or the share of the capacity to fill with random ones.

    Upham's JSteg replaces the lowest bit of every coefficient but 0 and 1. The Go program of that name works
    `by_magnitude`, on the brightness's AC coefficients beyond 1 and -1.
    """
    file = Coefficients(cover)
    values = file.values.copy()
    planes = file.split(np.arange(1, len(values) + 1))
    order = in_scan_order(planes).ravel()
    order = order[order > 0] - 1
    if by_magnitude:
        order = order[(order < planes[0].size) & (order % 64 > 0) & (np.abs(values[order]) > 1)]
    else:
        order = order[values[order] >> 1 != 0]
    bits = message if isinstance(message, np.ndarray) else rng.integers(2, size=round(message * len(order)))
    used = (rng.permutation(order) if scattered else order)[: len(bits)]
    signs = np.sign(values[used]) if by_magnitude else 1
    values[used] = signs * (signs * values[used] & ~1 | bits)
    return file.encode(values)


def with_f5(cover: bytes, share: float, rng: np.random.Generator) -> bytes:
    """Westfeld, "F5: A Steganographic Algorithm": the changes that fill this share of its capacity."""
    file = Coefficients(cover)
    values = file.values.copy()
    usable = np.flatnonzero(values)
    usable = usable[usable % 64 > 0]
    ones = np.count_nonzero(np.abs(values[usable]) == 1)
    bits = share * (len(usable) - 0.51 * ones)
    k = max(k for k in _F5_CODES if k == 1 or k / (2**k - 1) >= share)
    # A group needs a change unless it fits by chance, and is sent again if the change leaves a zero.
    misfit = 1 - 2.0**-k
    changes = bits / k * misfit / (1 - misfit * ones / max(len(usable), 1))
    changed = rng.permutation(usable)[: round(changes)]
    values[changed] -= np.sign(values[changed])
    return file.encode(values)


def jpeg_control(cover: bytes, rng: np.random.Generator) -> bytes:
    return with_f5(cover, 1, rng)
