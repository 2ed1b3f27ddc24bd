"""A JPEG's coefficients: the trained detector, and the plain bits that JSteg leaves."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from underpaint.errors import BadInputError
from underpaint.lab.inspection import messages
from underpaint.lab.inspection.findings import Finding, Reading
from underpaint.lab.inspection.texts import BIT_ORDERS, Source
from underpaint.lab.jpeg_detector import TOOLS, margins, shipped_weights
from underpaint.lab.jpeg_features import jpeg_features
from underpaint.lab.scan_order import in_scan_order
from underpaint.pictures.coefficients import Coefficients
from underpaint.support.arrays import Integers

LEAST_DETAIL = 3000
_START_BLOCKS = 1 << 11
# F5 has an encoder of its own, which few other programs use: a bare header, with all tables of a kind joined.
_F5_ENCODER = re.compile(
    rb"\xff\xd8\xff\xe0\0\x10JFIF\0\x01[\0\x01]\0\0\x01\0\x01\0\0(?:\xff\xfe.{2,200})?"
    rb"\xff\xdb\0\x84.{130}\xff\xc0\0\x11.{7}\x22.{7}\xff\xc4\x01\xa2",
    re.DOTALL,
)
_F5_ENCODER_ODDS = 3  # their logarithm


def _jsteg_streams(planes: Sequence[Integers]) -> Iterator[tuple[bytes, Source, str]]:
    units = in_scan_order(planes)
    luma = units[:, : units.shape[1] - len(planes) + 1, 1:]
    for which, values in (
        ("all but 0 and 1", units[units >> 1 != 0]),
        ("AC, all but 0 and 1", units[..., 1:][units[..., 1:] >> 1 != 0]),
        ("AC of brightness, beyond 1 and -1", luma[np.abs(luma) > 1]),
    ):
        for order in BIT_ORDERS:
            yield np.packbits(values & 1, bitorder=order).tobytes(), Source(bit_order=order), which


def _plain_messages(planes: Sequence[Integers]) -> Iterator[Finding]:
    units = max(_START_BLOCKS // planes[0].shape[1], 1)
    top = [plane[: units * -(-len(plane) // len(planes[-1]))] for plane in planes]
    if any(
        messages.is_promising(stream[: messages.HEAD_BYTES], way) for stream, way, _ in _jsteg_streams(top)
    ):
        found = (
            (messages.message_at_start(stream, way), which) for stream, way, which in _jsteg_streams(planes)
        )
        if readable := [(message, which) for message, which in found if message]:
            message, which = max(readable, key=lambda each: (each[0].evidence, each[0].end))
            sentence = f"There is {message.content} in the coefficients' lowest bits, where JSteg puts it."
            yield Finding("suspect", "coefficients", sentence, {"coefficients": which}, message.content)


def _cannot_judge(why: str) -> Finding:
    return Finding("unchecked", "coefficients", f"Its coefficients were not judged: {why}.")


def detail(file: Coefficients) -> int:
    """How many of the AC coefficients are not zero."""
    return int(np.count_nonzero(file.values) - np.count_nonzero(file.values[::64]))


def _detected(file: Coefficients, by_f5s_encoder: bool) -> tuple[Reading, Finding | None]:
    if detail(file) < LEAST_DETAIL:
        return Reading(0, 1), _cannot_judge("the picture is too small or too plain")
    weights, features = shipped_weights(), jpeg_features(file.split(file.values), file.tables)
    found = margins(features[None], weights)[0]
    found[TOOLS.index("F5")] += _F5_ENCODER_ODDS * by_f5s_encoder
    reading = Reading(float(1 + np.tanh(found.max() / 4)) / 2, 0.5)
    tool = TOOLS[np.argmax(found + weights["thresholds"])]
    evidence = {"tool": tool} | reading.as_evidence() | ({"encoder": "F5's"} if by_f5s_encoder else {})
    sentence = f"The coefficients look changed, most like {tool} changes them."
    return reading, Finding("suspect", "coefficients", sentence, evidence) if reading.accuses else None


def coefficient_findings(data: bytes) -> tuple[Reading, list[Finding]]:
    try:
        file = Coefficients(data)
    except BadInputError as error:
        return Reading(0, 1), [_cannot_judge(str(error))]
    reading, finding = _detected(file, bool(_F5_ENCODER.match(data)))
    return reading, [*_plain_messages(file.split(file.values)), *filter(None, [finding])]
