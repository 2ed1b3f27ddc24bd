"""Data after the end of a picture's file."""

import zlib
from collections.abc import Iterator

from PIL import Image

from underpaint.lab.inspection import signatures
from underpaint.lab.inspection.findings import Content, Finding, Level
from underpaint.lab.inspection.layouts import Layout
from underpaint.lab.inspection.phones import Declared, samsung_records

LEAST_DATA = 8  # bytes; fewer are a stray line ending or alignment
_PADDING = b"\0\xff \r\n"
# How the records of editors and of cameras that leave no directory begin or end.
_RECORD_MARKS = (b"CANON OPTIONAL DATA\0", b"cbipcbbl", b"AXS!", b"AXS*", b"NIKON APP", b"\xa1\xb2\xc3\xd4")


def is_padding(data: bytes) -> bool:
    return len(data.strip(_PADDING)) < LEAST_DATA or not data.strip(data[:1])


def looks_encrypted(data: bytes) -> bool:
    """A camera's records are full of zeros and repeats."""
    sample = data[: 1 << 16]
    return len(sample) >= 32 and len(zlib.compress(sample, 1)) > len(sample) and b"\0\0\0" not in sample[:64]


def described(data: bytes) -> Content:
    packed = signatures.zlib_stream_in(data, 0)
    return packed.content if packed and packed.end == len(data) else signatures.identified(data)


def _finding(level: Level, sentence: str, offset: int, content: Content) -> Finding:
    return Finding(level, "appended", sentence, {"offset": offset, "type": content.what}, content)


def _unnamed(data: bytes, offset: int, layout: Layout, by_camera: bool) -> Iterator[Finding]:
    if is_padding(data):
        return
    content = described(data)
    is_record = any(mark in data[:32] or mark in data[-64:] for mark in _RECORD_MARKS)
    if is_record or (by_camera and content.suffix == "bin" and not looks_encrypted(data)):
        sentence = f"The {len(data):,} bytes after the picture look like a camera's or an editor's records."
        yield _finding("note", sentence, offset, content)
    else:
        yield _finding(
            "suspect", f"There is {content} after the end of the {layout.format}.", offset, content
        )


def trailer_findings(data: bytes, layout: Layout, image: Image.Image | None) -> Iterator[Finding]:
    if layout.end is None or layout.end == len(data):
        return
    declared = Declared.by(layout)
    samsung = list(samsung_records(data, layout.end))[:256]
    explained = list(samsung)
    for number, file in enumerate(signatures.files_in(data[layout.end :])):
        start, end, content = layout.end + file.start, layout.end + file.end, file.content
        explained.append((start, end))
        purpose = declared.purpose(file, start, number, image)
        if not purpose and file.is_media and any(low <= start < high for low, high in samsung):
            purpose = "the video of a motion photo" if content.suffix == "mp4" else "a phone's second picture"
        if purpose:
            yield _finding("note", f"The file also holds {purpose} ({end - start:,} bytes).", start, content)
        else:
            yield _finding(
                "suspect", f"There is {content} after the end of the {layout.format}.", start, content
            )
    if samsung:
        yield Finding("note", "appended", "The file ends with a Samsung phone's records.")
    at = layout.end
    for start, end in [*sorted(explained), (len(data), len(data))]:
        yield from _unnamed(data[at:start], at, layout, declared.by_camera)
        at = max(at, end)
