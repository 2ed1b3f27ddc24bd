"""Four classic estimates of the share of a colour plane whose lowest bits were replaced."""

import math

import numpy as np

from underpaint.support.arrays import Bytes, Floats, Integers

_WIDEST_TRACE = 30  # Dumitrescu's choice; wider differences add more bias than signal
_PREFIXES = 32
_LEAST_PAIR_COUNT = 10  # the chi-square law needs about five expected in each bin
# Clipping piles samples up at 0 and 255, which reads as a message. No flip crosses these limits.
_DARKEST, _BRIGHTEST = 2, 253
_LOW, _HIGH = (levels + _DARKEST for levels in np.triu_indices(_BRIGHTEST - _DARKEST + 1))
_TRACE, _GAP, _LOW_IS_EVEN = _HIGH // 2 - _LOW // 2, _HIGH - _LOW, _LOW % 2 == 0


def _smaller_root(a: float, b: float, c: float) -> float:
    """Near full embedding noise makes the roots complex, and their real part is the best guess."""
    discriminant = b * b - 4 * a * c
    if discriminant < 0:
        return -b / (2 * a)
    larger = -(b + math.copysign(math.sqrt(discriminant), b)) / 2
    return c / larger if larger else 0.0


def pair_counts(plane: Bytes) -> Integers:
    """How often each unordered pair of values is adjacent, across or down."""
    shifted = plane.astype(np.uint16) << 8
    counts = sum(
        np.bincount(codes.ravel(), minlength=1 << 16).reshape(256, 256)
        for codes in (shifted[:, :-1] | plane[:, 1:], shifted[:-1] | plane[1:])
    )
    return (counts + np.tril(counts, -1).T)[_LOW, _HIGH]


def _pairs_estimate(pairs: Integers, widest: int) -> float:
    def count(where: np.ndarray) -> float:
        return float(pairs[where].sum())

    odd = (_GAP % 2 == 1) & np.less_equal(_GAP, 2 * widest + 1)
    surplus = count(odd & _LOW_IS_EVEN) - count(odd & ~_LOW_IS_EVEN)
    traces = 2 * count(_TRACE == 0) - count(np.equal(_TRACE, widest + 1))
    equal = 2 * count(_GAP == 0) - count(np.equal(_GAP, 2 * widest + 2))
    return _smaller_root(traces / 4, -(equal / 2 + surplus), surplus)


def sample_pairs(pairs: Integers) -> float:
    """Dumitrescu, Wu and Wang, "Detection of LSB Steganography via Sample Pair Analysis"."""
    return _pairs_estimate(pairs, _WIDEST_TRACE)


def primary_sets(pairs: Integers) -> float:
    """Dumitrescu, Wu and Memon, "On Steganalysis of Random LSB Embedding in Continuous-tone Images".

    It is the same equation over all pairs, however far apart their values.
    """
    return _pairs_estimate(pairs, 127)


def group_counts(plane: Bytes) -> Integers:
    """Regular less singular groups of four, under both flips, as the plane is and with every bit flipped."""
    width = plane.shape[1] // 4 * 4
    a, b, c, d = (plane[:, start:width:4].astype(np.int16) for start in range(4))
    unclipped = ((plane - np.uint8(_DARKEST))[:, :width] > _BRIGHTEST - _DARKEST).view(np.uint32) == 0
    counts = []
    for _ in range(2):
        ab, bc, cd = a - b, b - c, c - d
        roughness = np.abs(ab) + np.abs(bc) + np.abs(cd)
        up_b, up_c = 1 - 2 * (b & 1), 1 - 2 * (c & 1)
        for step_b, step_c in (up_b, up_c), (-up_b, -up_c):
            flipped = np.abs(ab - step_b) + np.abs(bc + step_b - step_c) + np.abs(cd + step_c)
            counts.append(
                np.count_nonzero(unclipped & (flipped > roughness))
                - np.count_nonzero(unclipped & (flipped < roughness))
            )
        a, b, c, d = a ^ 1, b ^ 1, c ^ 1, d ^ 1
    return np.array(counts)


def regular_singular(groups: Integers) -> float:
    """Fridrich, Goljan and Du, "Reliable Detection of LSB Steganography in Color and Grayscale Images"."""
    plain, negative, flipped, flipped_negative = map(float, groups)
    z = _smaller_root(
        2 * (flipped + plain), negative - flipped_negative - flipped - 3 * plain, plain - negative
    )
    # The equation degenerates at full embedding, where only the negative flip still tells groups apart.
    full = negative > 0 and max(abs(plain), abs(flipped)) < 0.1 * negative
    return 1.0 if full or z == 0.5 else z / (z - 0.5)


def _evenness(histograms: Integers) -> Floats:
    """1 for each histogram whose pairs of bins differ by no more than chance, or else 0."""
    first, second = histograms[:, 0::2], histograms[:, 1::2]
    used = first + second >= _LEAST_PAIR_COUNT
    statistic = (used * (first - second) ** 2 / np.maximum(first + second, 1)).sum(axis=1)
    freedom = np.maximum(used.sum(axis=1), 1)
    # Wilson and Hilferty's approximation spares the import of SciPy.
    deviation = (np.cbrt(statistic / freedom) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom))
    return (deviation < 3).astype(float)


def chi_square(plane: Bytes) -> float:
    """Westfeld and Pfitzmann, "Attacks on Steganographic Systems": how far from the top the pairs are even.

    A smooth histogram is even by nature, so a part counts only if its pairs shifted by one are not.
    """
    parts = np.array_split(plane.ravel(), _PREFIXES)
    histograms = np.cumsum([np.bincount(part, minlength=256) for part in parts], axis=0)
    return float(np.mean(_evenness(histograms) - _evenness(histograms[:, 1:-1])))


def natural_error(pairs: Integers) -> float:
    """How far a ragged histogram alone would move the pair estimates.

    They rest on a ripple of period two along the grey levels. Ripples of other periods carry no message.
    """
    odd = _GAP % 2 == 1
    ripples = np.abs(np.fft.rfft(np.bincount(_LOW[odd], pairs[odd], 256)))[80:112]
    return float(np.sqrt(np.mean(ripples**2)) / max(pairs[_GAP == 0].sum(), 1))
