"""A JPEG file as its marker segments."""

from underpaint.errors import BadInputError

JFIF, EXIF, ICC, PHOTOSHOP, ADOBE, COMMENT = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE
EXIF_NAME, XMP_NAME, ICC_NAME = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0", b"ICC_PROFILE\0"
LONGEST_BODY = 0xFFFF - 2

START, END, SCAN = b"\xff\xd8", b"\xff\xd9", 0xDA

Segment = tuple[int, bytes]


def parse(data: bytes) -> tuple[list[Segment], memoryview]:
    """The segments before the first scan, and all from there on."""
    segments, at = up_to_scan(data, len(START))
    if at is None:
        raise BadInputError("this JPEG is truncated: it has no picture data")
    return segments, memoryview(data)[at:]


def up_to_scan(data: bytes, at: int) -> tuple[list[Segment], int | None]:
    """The segments from `at` on, and where the next scan's marker is, if there is one."""
    segments: list[Segment] = []
    while 0 <= (at := data.find(0xFF, at)) < len(data) - 4 and not data.startswith(END, at):
        marker, end = data[at + 1], at + 2 + int.from_bytes(data[at + 2 : at + 4])
        if marker == SCAN:
            return segments, at
        if marker in (0, 1, 0xFF) or 0xD0 <= marker <= 0xD8:  # padding, and markers with no body
            at += 1
        else:
            segments.append((marker, data[at + 4 : end]))
            at = end
    return segments, None


def framed(segments: list[Segment]) -> bytes:
    return b"".join(bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body for marker, body in segments)


def assemble(segments: list[Segment], scans: memoryview) -> bytes:
    return b"".join([START, framed(segments), scans])


def is_metadata(segment: Segment) -> bool:
    return JFIF <= segment[0] <= 0xEF or segment[0] == COMMENT


def named(segments: list[Segment], marker: int, name: bytes) -> list[Segment]:
    return [segment for segment in segments if segment[0] == marker and segment[1].startswith(name)]


def for_decoding(segments: list[Segment]) -> list[Segment]:
    """The tables, and the two markers that tell a decoder what the components are."""
    jfif = [
        (JFIF, body[:12].ljust(14, b"\0")) for _, body in named(segments, JFIF, b"JFIF\0")
    ]  # no thumbnail
    tables = [segment for segment in segments if not is_metadata(segment)]
    return jfif[:1] + named(segments, ADOBE, b"Adobe")[-1:] + tables


def of_profile(profile: bytes) -> list[Segment]:
    size = LONGEST_BODY - len(ICC_NAME) - 2
    parts = [profile[start : start + size] for start in range(0, len(profile), size)]
    return [(ICC, ICC_NAME + bytes([number, len(parts)]) + part) for number, part in enumerate(parts, 1)]
