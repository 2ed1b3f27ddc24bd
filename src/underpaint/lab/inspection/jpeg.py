"""A JPEG's coefficients: the trained detector, and the plain bits that JSteg leaves."""

from collections.abc import Iterator, Sequence

import numpy as np

from underpaint.errors import BadInputError
from underpaint.lab.inspection import messages
from underpaint.lab.inspection.findings import Finding, Reading
from underpaint.lab.scan_order import in_scan_order
from underpaint.pictures.coefficients import Coefficients
from underpaint.support.arrays import Integers

_LEAST_COEFFICIENTS = 2000  # that are not zero
_START_BLOCKS = 1 << 13


def _jsteg_streams(planes: Sequence[Integers]) -> Iterator[tuple[str, bytes]]:
    units = in_scan_order(planes)
    luma = units[:, : units.shape[1] - len(planes) + 1, 1:]
    for which, bits in (
        ("every coefficient but 0 and 1", units[units >> 1 != 0] & 1),
        ("the AC coefficients but 0 and 1", units[..., 1:][units[..., 1:] >> 1 != 0] & 1),
        ("the brightness's AC coefficients beyond 1 and -1", luma[np.abs(luma) > 1] & 1),
    ):
        yield which, np.packbits(bits).tobytes()
        yield which, np.packbits(bits, bitorder="little").tobytes()


def _plain_messages(planes: Sequence[Integers]) -> Iterator[Finding]:
    units = max(_START_BLOCKS // planes[0].shape[1] // 2, 1)
    top = [plane[: units * -(-len(plane) // len(planes[-1]))] for plane in planes]
    if any(messages.is_promising(stream[: messages.HEAD_BYTES], 1) for _, stream in _jsteg_streams(top)):
        found = ((messages.message_at_start(stream, 1), which) for which, stream in _jsteg_streams(planes))
        if readable := [(message, which) for message, which in found if message]:
            message, which = max(readable, key=lambda each: (each[0].evidence, each[0].end))
            sentence = f"There is {message.content} in the coefficients' lowest bits, where JSteg puts it."
            yield Finding("suspect", "coefficients", sentence, {"coefficients": which}, message.content)


def _cannot_judge(why: str) -> Finding:
    return Finding("unchecked", "coefficients", f"Its coefficients were not judged: {why}.")


def coefficient_findings(data: bytes) -> tuple[Reading, list[Finding]]:
    try:
        file = Coefficients(data)
    except BadInputError as error:
        return Reading(0, 1), [_cannot_judge(str(error))]
    planes = file.split(file.values)
    findings = list(_plain_messages(planes))
    return Reading(0, 1), [*findings, _cannot_judge("no detector is installed")]
