"""Names for the array types that cross module boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Complexes = NDArray[np.complexfloating[Any, Any]]
Integers = NDArray[np.integer[Any]]
Bytes = NDArray[np.uint8]
Bits = Integers  # one bit in each element
Mask = NDArray[np.bool_]


def to_bits(data: bytes) -> Bits:
    return np.unpackbits(np.frombuffer(data, np.uint8))
