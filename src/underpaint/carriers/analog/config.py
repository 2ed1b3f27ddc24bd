"""The size of a pair of networks. It is stored in the weights file."""

from collections.abc import Sequence
from dataclasses import dataclass

from underpaint.errors import BadInputError

MAX_CHANNELS = 3 * 8**2
_MAX_WIDTH = 2048
_MAX_DEPTH = 6


@dataclass(frozen=True)
class NetworkConfig:
    patch: int  # the networks see a square of this many pixels a side as one position
    widths: Sequence[int]  # channels at each level; their number is the depth
    pyramid: Sequence[int] = ()  # StegoPNet's pooling windows

    def __post_init__(self) -> None:
        # A weights file is someone's input too, and must not be able to demand any amount of memory.
        if not 2 <= len(self.widths) <= _MAX_DEPTH or not all(
            4 <= width <= _MAX_WIDTH for width in self.widths
        ):
            raise BadInputError(f"a network has 2 to {_MAX_DEPTH} widths, each from 4 to {_MAX_WIDTH}")
        if (
            self.patch not in (1, 2, 4, 8)
            or not set(self.pyramid) <= {1, 2, 4, 8, 16}
            or len(self.pyramid) > 5
        ):
            raise BadInputError("a network's patch and pooling windows are small powers of two")
