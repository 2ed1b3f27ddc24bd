"""The header, which is part of the starting noise and can be read without knowing the prior."""

from dataclasses import dataclass

from underpaint.payload.envelope import TaggedEnvelope, bits
from underpaint.pictures import MAX_PIXELS

BYTES, COLOUR, GREY = range(3)  # what the secret is
SHIPPED_PRIOR, NO_PRIOR = b"\0\0", b"\1\0"  # no style photo's name ends in a zero


@dataclass(frozen=True)
class Header(TaggedEnvelope):
    VERSION = 2
    VERSION_BITS = 4

    kind: int = bits(4)
    weights: bytes = bits(16)
    reference: bytes = bits(16)  # names one photo of a style folder
    size: tuple[int, int] = bits(16, 16)  # a picture's; for bytes, their sealed length and 0
    loudness: float = bits(16)  # the RMS that a picture's numbers had

    def believable(self, room: int) -> bool:
        pixels = self.size[0] * self.size[1] if self.kind != BYTES else 1
        return self.kind <= GREY and 0 < self.loudness < float("inf") and 0 < pixels <= MAX_PIXELS


@dataclass(frozen=True)
class UnsaltedHeader(Header):
    """Only read, never written."""

    VERSION = 1
