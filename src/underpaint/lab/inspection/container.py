"""Data in a picture file's chunks and segments."""

import base64
import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from underpaint.lab.inspection import signatures
from underpaint.lab.inspection.findings import Content, Finding, Level
from underpaint.lab.inspection.layouts import Layout, Part
from underpaint.lab.inspection.phones import Declared
from underpaint.lab.inspection.trailers import described, is_padding, looks_encrypted
from underpaint.support.text import escaped

_PIXELS = {"IDAT", "fdAT", "VP8 ", "VP8L", "ALPH", "ANMF", "frame", "coding"}
_COMMENTS = {"tEXt", "zTXt", "iTXt", "COM", "comment"}
_USUAL = {
    "PNG": "IHDR PLTE tRNS cHRM gAMA iCCP sBIT sRGB cICP mDCV cLLI mDCv cLLi bKGD hIST pHYs sPLT eXIf exIf "
    "zxIf tIME acTL fcTL oFFs pCAL sCAL sTER gIFg gIFx dSIG iDOT CgBI vpAg caNv orNT caBX npTc npOl npLb "
    "mkBF mkBS mkBT mkTS prVW msOG cmOD cpIp meTa skMf skRf gmAP gdAT",
    "WebP": "VP8X ANIM ICCP EXIF XMP PSAI C2PA",
    "HEIF": "ftyp meta moov moof mfra uuid sefd",
    "GIF": "timing",
}
# How the bodies of a JPEG's application segments and of a GIF's begin.
_USUAL_BODY = re.compile(
    rb"JFIF\0|JFXX\0|Exif\0|http://ns\.adobe\.com/|ICC_PROFILE\0|MPF\0|FPXR\0|Photoshop 3\.0|Adobe|Ducky|AVI1"
    rb"|JP..\0\0\0|urn:iso:|AROT|AMPF|Meta\0|II\x1a\0|\[picture info|OLYMPUS|Agfa|.?Qualcomm|GoPro|\[?DJI"
    rb"|NETSCAPE2|ANIMEXTS|XMP Data|ICCRGBG1|ImageMag|MGK8BIM|MGKIPTC",
    re.DOTALL,
)
_BOOKKEEPING = re.compile(rb"(XML:|Raw profile|date:|exif:|icc:|xmp:|Software\0|Creation Time\0)")
_BASE64 = re.compile(rb"[A-Za-z0-9+/\r\n]{24,}={0,2}")
_F5_ENCODER = b"JPEG Encoder Copyright 1998, James R. Weeks and BioElectroMech"
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by a PNG's colour type
# Each pass of an interlaced PNG: its first column and row, and its steps across and down.
_PASSES = (0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)
_MOST_KINDS, _MOST_UNPACKED = 64, 1 << 21  # the second in bytes, for each kind


def _finding(level: Level, sentence: str, part: Part, content: Content) -> Finding:
    evidence: dict[str, str | float] = {"part": escaped(part.name), "offset": part.offset}
    return Finding(level, "container", sentence, evidence | {"type": content.what}, content)


def _comment_body(part: Part, limit: int) -> bytes:
    """Without a PNG's keyword and compression."""
    if part.name not in ("tEXt", "zTXt", "iTXt"):
        return part.body
    body = part.body.partition(b"\0")[2] if b"\0" in part.body[:80] else part.body
    packed = part.name == "zTXt" or (part.name == "iTXt" and body[:1] == b"\1")
    body = body[2:].split(b"\0", 2)[-1] if part.name == "iTXt" else body[packed:]
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(body, limit + len(body)) if packed else body
    return body


def _decoded_file(text: bytes) -> Content | None:
    with suppress(ValueError):
        found = _BASE64.fullmatch(text.strip()) and next(signatures.files_in(base64.b64decode(text)), None)
        return found.content if found else None
    return None


def _judge(part: Part, layout: Layout, by_camera: bool) -> Iterator[Finding]:
    body, where = part.body, f"the {layout.format}'s {escaped(part.name)} {layout.part_word}"
    if part.name == "gap":
        where = f"a gap between the {layout.format}'s {layout.part_word}s"
    usual = part.name.strip() in _USUAL.get(layout.format, "").split() or (
        part.name.startswith(("APP", "application")) and _USUAL_BODY.match(body)
    )
    if part.name == "mpvd":
        video = Content(body, "a video", "mp4")
        yield _finding(
            "note", f"The file also holds the video of a motion photo ({len(body):,} bytes).", part, video
        )
        usual = True
    files = [file for file in signatures.files_in(body) if not (file.is_media and (usual or by_camera))]
    for file in files:
        yield _finding("suspect", f"There is {file.content} in {where}.", part, file.content)
    if usual or files or is_padding(body):
        return
    content, is_comment = described(body), part.name in _COMMENTS
    if body.startswith(_F5_ENCODER):
        yield _finding(
            "suspect", "The comment names the encoder that F5 writes its JPEGs with.", part, content
        )
    elif encoded := _decoded_file(body):
        yield _finding("suspect", f"There is {encoded}, written in Base64, in {where}.", part, encoded)
    elif is_comment and (content.text or len(body) < 64):
        yield _finding("note", f"The file has a comment or a caption ({len(body):,} bytes).", part, content)
    elif by_camera and content.suffix == "bin" and not looks_encrypted(body):
        yield _finding(
            "note", f"The {len(body):,} bytes in {where} look like a camera's records.", part, content
        )
    else:
        yield _finding("suspect", f"There is {content} in {where}, which viewers skip.", part, content)


def _png_length(header: bytes) -> int:
    """Of the pixels, unpacked."""
    width, height, depth, colour, _, _, interlaced = struct.unpack_from(">2I5B", header)
    total = 0
    for left, top, across, down in _PASSES if interlaced else [(0, 0, 1, 1)]:
        if columns := len(range(left, width, across)):
            total += len(range(top, height, down)) * (1 + (columns * depth * _CHANNELS[colour] + 7) // 8)
    return total


def beyond_png_pixels(layout: Layout) -> Iterator[Finding]:
    """Rows that the header leaves out, and bytes after the compressed stream. The PNG must be readable."""
    chunks = [part for part in layout.parts if part.name == "IDAT"]
    header = next(part.body for part in layout.parts if part.name == "IHDR")
    stream, left, unpacker = b"".join(part.body for part in chunks), _png_length(header), zlib.decompressobj()
    surplus, at = bytearray(), 0
    with suppress(zlib.error):
        while at < len(stream) and not unpacker.eof and len(surplus) < signatures.MOST_UNPACKED:
            piece = unpacker.decompress(stream[at : (at := at + (1 << 14))])
            surplus += piece[left:]
            left = max(left - len(piece), 0)
    after = unpacker.unused_data + stream[at:] if unpacker.eof else b""
    for data, where in (bytes(surplus), "beyond the last row"), (after, "after the compressed pixels"):
        if not is_padding(data):
            content = described(data)
            yield _finding("suspect", f"There is {content} {where} of the PNG.", chunks[-1], content)


def container_findings(layout: Layout) -> Iterator[Finding]:
    by_camera = layout.format == "JPEG" and Declared.by(layout).by_camera
    # What is too long for one part is spread over several of the same name.
    kinds: dict[tuple[str, bytes], list[Part]] = defaultdict(list)
    for part in layout.parts:
        if part.name not in _PIXELS and not (part.name in _COMMENTS and _BOOKKEEPING.match(part.body)):
            usual = _USUAL_BODY.match(part.body)
            keyword = part.body[:80].partition(b"\0")[0] if part.name.endswith("Xt") else b""
            kinds[part.name, usual[0][:4] if usual else keyword].append(part)
    for parts in list(kinds.values())[:_MOST_KINDS]:
        bodies = (_comment_body(part, _MOST_UNPACKED // len(parts) + 1) for part in parts)
        whole = Part(parts[0].name, parts[0].offset, b"".join(bodies))
        yield from _judge(whole, layout, by_camera)
    if len(kinds) > _MOST_KINDS:
        sentence = f"Only the first {_MOST_KINDS} of {len(kinds):,} kinds of {layout.part_word} were read."
        yield Finding("unchecked", "container", sentence)
