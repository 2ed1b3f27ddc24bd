"""Reading the bit planes in the orders that simple tools write them in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, product

import numpy as np

from underpaint.lab.inspection import messages
from underpaint.lab.inspection.findings import Finding
from underpaint.lab.inspection.messages import Message
from underpaint.lab.inspection.samples import NAMES, Samples
from underpaint.lab.inspection.texts import BIT_ORDERS, BitOrder, Source
from underpaint.support.arrays import Bytes

_ROWS, _COLUMNS = "row by row", "column by column"
_PATHS: dict[str, Callable[[Bytes], Bytes]] = {
    _ROWS: lambda values: values,
    _COLUMNS: lambda values: values.swapaxes(0, 1),
    "row by row from the bottom": lambda values: values[::-1],
    "backwards from the last pixel": lambda values: values[::-1, ::-1],
}
_TOGETHER = ("RGB", "BGR", "RGBA", "ABGR", "ARGB", "BGRA", "LA", "CMYK")
_BITS = ((0,), (1, 0), (0, 1), (1,), (2, 1, 0), (0, 1, 2), (3, 2, 1, 0), (0, 1, 2, 3), (2,), (7,))
_MOST_FINDINGS = 16
_HEAD_START, _TOO_CLOSE = 60, 12  # bits of evidence
_SMALL = 1 << 20  # pixels, up to which the columns are read to their end as well


@dataclass(frozen=True)
class Order:
    path: str
    channels: str
    bits: tuple[int, ...] = (0,)  # of each sample, where 0 is the lowest
    bit_order: BitOrder = "big"  # in each byte of the message
    nine_to_a_byte: bool = False  # three pixels hold a byte and a flag, as a much copied tutorial has it

    def __str__(self) -> str:
        depth, names = len(self.bits), [NAMES[channel] for channel in self.channels]
        bits = f"bit {self.bits[0]}" if self.bits[0] else "the lowest bit"
        channels = f"{', '.join(names[:-1])} and {names[-1]}" if names[1:] else f"the {names[0]} channel"
        return f"{bits if depth == 1 else f'the {depth} lowest bits'} of {channels}, read {self.path}"

    @property
    def source(self) -> Source:
        return Source(len(self.bits), len(self.channels), self.bit_order)

    def packed(self, samples: Bytes) -> bytes:
        """From the samples in this order."""
        if self.nine_to_a_byte:
            samples = samples[: len(samples) // 9 * 9].reshape(-1, 9)[:, :8]
        masked = [samples & (1 << bit) for bit in self.bits]
        bits = np.stack(masked, axis=-1) if masked[1:] else masked[0]
        return np.packbits(bits, bitorder=self.bit_order).tobytes()

    def pixel_of(self, byte: int) -> int:
        return byte * (8 + self.nine_to_a_byte) // (len(self.bits) * len(self.channels))


def _along(samples: Samples, order: Order, pixels: int | None = None) -> Bytes:
    """The first pixels' samples, in one row."""
    view = _PATHS[order.path](samples.values)
    if pixels:
        view = view[: -(-pixels // view.shape[1]), :pixels]
    if order.channels != samples.channels:
        view = np.stack([view[..., samples.channels.index(name)] for name in order.channels], axis=-1)
    return view.ravel()


def _channel_orders(samples: Samples) -> list[str]:
    return [each for each in _TOGETHER if set(each) <= set(samples.channels)] + list(samples.channels)


def _at_the_start(samples: Samples) -> Iterator[tuple[Order, Message]]:
    for path, channels in product(_PATHS, _channel_orders(samples)):
        first, count = Order(path, channels), 9 * messages.HEAD_BYTES
        head = _along(samples, first, count)[:count]
        orders = [Order(path, channels, *way) for way in product(_BITS, BIT_ORDERS)]
        for order in orders + [replace(first, nine_to_a_byte=True)] * (channels == "RGB"):
            if messages.is_promising(order.packed(head[: count // len(order.bits)]), order.source):
                stream = order.packed(_along(samples, order))
                if message := messages.message_at_start(stream, order.source):
                    yield order, message


def _further_in(samples: Samples) -> Iterator[tuple[Order, Message]]:
    small = samples.values[..., 0].size <= _SMALL
    for path, channels in product((_ROWS, _COLUMNS)[: 1 + small], _channel_orders(samples)):
        order = Order(path, channels)
        along = _along(samples, order)
        stream, reverse = order.packed(along), replace(order, bit_order="little")
        for message, source in islice(messages.texts_anywhere(stream, order.source), _MOST_FINDINGS):
            yield replace(order, bit_order=source.bit_order), message
        yield from ((order, message) for message in messages.files_anywhere(stream))
        yield from ((reverse, message) for message in messages.files_anywhere(reverse.packed(along)))


def _span(order: Order, message: Message, samples: Samples) -> tuple[int, int]:
    """The pixels that it lies between, counted from the top left."""
    height, width, _ = samples.values.shape
    first, last = (order.pixel_of(at) for at in (message.start, message.end))
    if order.path in (_ROWS, _COLUMNS):
        return first, last
    return (height - 1 - last // width) * width, (height - first // width) * width


def _same_bits(one: tuple[Order, Message], other: tuple[Order, Message], samples: Samples) -> bool:
    """A message read in a wrong order can still look like text."""
    (a, first), (b, second) = one, other
    same_way = (a.path == _COLUMNS) == (b.path == _COLUMNS)
    shared = same_way and set(a.channels) & set(b.channels) and set(a.bits) & set(b.bits)
    starts, ends = zip(_span(*one, samples), _span(*other, samples), strict=True)
    return first.content.data == second.content.data or (bool(shared) and max(starts) < min(ends))


def _likelihood(message: Message) -> float:
    """In bits. Tools begin at the first pixel, while the same text read backwards begins anywhere."""
    return message.evidence + _HEAD_START * (message.start <= messages.LONGEST_LENGTH)


def plane_findings(samples: Samples, *, only_the_start: bool = False) -> list[Finding]:
    found = [*_at_the_start(samples), *(() if only_the_start else _further_in(samples))]
    kept: list[tuple[Order, Message]] = []
    for order, message in sorted(found, key=lambda each: -_likelihood(each[1])):
        rivals = [other[1] for other in kept if _same_bits((order, message), other, samples)]
        # Base64 is as good in one order as in another, so all such readings are given.
        if len(kept) < _MOST_FINDINGS and all(
            _likelihood(message) > _likelihood(rival) - _TOO_CLOSE
            and message.content.data != rival.content.data
            for rival in rivals
        ):
            kept.append((order, message))
    return [
        Finding(
            "suspect",
            "bit-plane",
            f"There is {message.content} in {order}.",
            {
                "channels": order.channels,
                "bits": ",".join(map(str, order.bits)),
                "path": order.path,
                "bytes_start_with": "high bit" if order.bit_order == "big" else "low bit",
                "first_pixel": order.pixel_of(message.start),
            },
            message.content,
        )
        for order, message in kept
    ]
