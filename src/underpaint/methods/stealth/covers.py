"""The two kinds of samples that `stealth` changes: a lossless picture's pixels, and a JPEG's coefficients."""

from typing import Protocol

import numpy as np

from underpaint.carriers.trellis.code import WET
from underpaint.methods.stealth.costs import hill_in_colour, uerd
from underpaint.pictures import FileFormat, Photo, colour_samples, has_alpha, with_samples
from underpaint.pictures.coefficients import Coefficients
from underpaint.support.arrays import Floats, Integers

_LARGEST_COEFFICIENT = 1023
_LEAST_TEXTURE = 2000  # pixels or coefficients; with fewer the header alone is too dense
_RATE = 0.4  # bits for each pixel, or each non-zero AC coefficient: the field's standard
_DENSEST = 0.8  # bits for each sample that may change, which is half of what it could hold
_NAME_BITS = 8 * 80  # beyond the rate, so that a file of just that size fits with its name and seal


class Cover(Protocol):
    samples: Integers

    def costs(self) -> tuple[Floats, int]:
        """WET where a sample must stay, and how many bits the others may hold."""

    def encode(self, samples: Integers, output: FileFormat) -> bytes: ...


def _bits(counted: int, usable: int) -> int:
    return int(min(_RATE * counted + _NAME_BITS, _DENSEST * usable))


class Pixels:
    def __init__(self, photo: Photo) -> None:
        self._image = photo.image
        self._planes = colour_samples(photo.image)
        self.samples: Integers = self._planes.reshape(-1)

    def costs(self) -> tuple[Floats, int]:
        costs = hill_in_colour(self._planes)
        # Black and white could step one way only, and an unclipped pixel among clipped ones stands out.
        costs[self._planes + np.uint8(1) < 2] = WET
        if has_alpha(self._image):
            costs[np.asarray(self._image.getchannel("A")) == 0] = WET
        usable, (height, width, colours) = int(np.count_nonzero(costs < WET)), costs.shape
        bits = _bits(height * width, usable) if usable >= _LEAST_TEXTURE * colours else 0
        return np.minimum(costs, WET, out=costs).reshape(-1), bits

    def encode(self, samples: Integers, output: FileFormat) -> bytes:
        return output.encode(with_samples(self._image, samples.reshape(self._planes.shape)))


class Jpeg:
    def __init__(self, data: bytes) -> None:
        self._file = Coefficients(data)
        self.samples: Integers = self._file.values

    def costs(self) -> tuple[Floats, int]:
        costs = np.empty(len(self.samples), np.float32)
        parts = self._file.split(costs), self._file.split(self.samples), self._file.tables
        for part, blocks, table in zip(*parts, strict=True):
            np.fmin(uerd(blocks, table), WET, out=part)
        costs[np.abs(self.samples) >= _LARGEST_COEFFICIENT] = WET
        non_zero = int(np.count_nonzero(self.samples) - np.count_nonzero(self.samples[::64]))
        return costs, _bits(non_zero, non_zero) if non_zero >= _LEAST_TEXTURE else 0

    def encode(self, samples: Integers, output: FileFormat) -> bytes:
        return self._file.encode(samples, output.metadata)


def cover_of(photo: Photo) -> Cover:
    return Jpeg(photo.data) if photo.is_jpeg and photo.data else Pixels(photo)
