"""What a change of one costs at each place. The cost is infinite where a picture is flat."""

import numpy as np

from underpaint.support.arrays import Bytes, Floats, Integers

_HILL_WINDOW = 15
_DEAREST_DIFFERENCE = (
    100  # a last resort, yet not forbidden, or a grey picture saved as RGB would hold nothing
)
_STRIP_SAMPLES = 1 << 18  # stays in cache


def _run_sums(values: np.ndarray, length: int) -> np.ndarray:
    """Sums of 2**k - 1 rows, by doubling. A running total would let one infinity spoil all after it."""
    total, block, size = values, values, 1
    while 2 * size - 1 < length:
        block = block[:-size] + block[size:]
        size *= 2
        total = total[: len(block) - size + 1] + block[size - 1 :]
    return total


def _box_sum(plane: np.ndarray, side: int) -> np.ndarray:
    return _run_sums(_run_sums(plane, side).T, side).T


def hill(plane: Integers) -> Floats:
    """Li, Wang, Huang and Li, "A New Cost Function for Spatial Image Steganography"."""
    margin = 2 + _HILL_WINDOW // 2
    padded, costs = np.pad(plane, margin, mode="symmetric"), np.empty(plane.shape, np.float32)
    rows = max(_STRIP_SAMPLES // plane.shape[1], 4 * margin)
    for top in range(0, len(plane), rows):
        strip = padded[top : top + rows + 2 * margin].astype(np.int16)
        strip = strip[:-2] + strip[2:] - 2 * strip[1:-1]
        residual = np.abs(strip[:, :-2] + strip[:, 2:] - 2 * strip[:, 1:-1])
        with np.errstate(divide="ignore"):
            flatness = np.float32(4 * 9 / _HILL_WINDOW**2) / _box_sum(residual, 3)
        costs[top : top + rows] = _box_sum(flatness, _HILL_WINDOW)
    return costs


def hill_in_colour(planes: Bytes) -> Floats:
    """The differences between colours are smoother than the colours, so they set most of the price."""
    costs: Floats = np.empty(planes.shape, np.float32)
    for colour in range(planes.shape[2]):
        costs[..., colour] = hill(planes[..., colour])
    for colour in (0, 2) if planes.shape[2] == 3 else ():
        against_green = hill(np.subtract(planes[..., colour], planes[..., 1], dtype=np.int16))
        np.minimum(against_green, _DEAREST_DIFFERENCE, out=against_green)
        costs[..., colour] += against_green
        costs[..., 1] += against_green
    return costs


def uerd(blocks: Integers, table: Integers) -> Floats:
    """Guo et al., "Using Statistical Image Model for JPEG Steganography: Uniform Embedding Revisited"."""
    steps = table.astype(np.float32).ravel()
    energy = np.array([np.abs(row.reshape(-1, 64)[:, 1:]) @ steps[1:] for row in blocks])
    busyness = 0.75 * energy + 0.25 * _box_sum(np.pad(energy, 1, mode="symmetric"), 3)
    steps[0] = (steps[1] + steps[8]) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        return (steps / busyness[..., None]).reshape(blocks.shape)
