"""Opening each format without changing, or depending on, what the host has set up in Pillow.

A decoder's class is called directly, since `Image.open` applies the host's pixel limit. Its `info` gains
`depth`, `gain_map`, `lossy`, `crop`, `cicp` and `iptc` where they apply. Pixels are decoded by `load`.
"""

import io
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image

from underpaint.pictures import chunks, segments
from underpaint.pictures.boxes import Boxes

_AVIF_BRANDS = (b"avif", b"avis")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"hevm", b"hevs", b"mif1", b"msf1")
_SIGNATURES = {
    "JPEG": (b"\xff\xd8\xff",),
    "PNG": (b"\x89PNG\r\n\x1a\n",),
    "GIF": (b"GIF87a", b"GIF89a"),
    "BMP": (b"BM",),
    "TIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
}
_GAIN_MAP_SIGNS = (b"hdr-gain-map", b"HDRGainMap", b"hdrgainmap", b"urn:iso:std:iso:ts:21496")
HEAD_BYTES = 64  # enough for `identify`


def identify(data: bytes) -> str | None:
    """Pillow's name for the format. A fixed list keeps its rarely used parsers from strangers' files."""
    if data[:4] == b"RIFF" and data[8:12] == b"WEBP":
        return "WEBP"
    if data[4:8] == b"ftyp":
        brands = [data[at : at + 4] for at in range(8, min(int.from_bytes(data[:4]), HEAD_BYTES), 4)]
        if set(brands) & set(_AVIF_BRANDS):
            return "AVIF"
        return "HEIF" if data[8:12] in _HEIF_BRANDS else None
    return next((name for name, signatures in _SIGNATURES.items() if data.startswith(signatures)), None)


def _jpeg(data: bytes) -> Image.Image:
    from PIL.JpegImagePlugin import JpegImageFile

    found, scans = segments.parse(data)
    # Pillow refuses a whole picture for one damaged tag, so it sees none.
    shown = segments.named(found, segments.ICC, segments.ICC_NAME) + segments.for_decoding(found)
    image = JpegImageFile(io.BytesIO(segments.assemble(shown, scans)))
    for key, marker, name in (
        ("exif", segments.EXIF, segments.EXIF_NAME),
        ("xmp", segments.EXIF, segments.XMP_NAME),
        ("iptc", segments.PHOTOSHOP, b"Photoshop 3.0\0"),
    ):
        image.info[key] = b"".join(body[len(name) :] for _, body in segments.named(found, marker, name))
    # A gain map is a further JPEG in the file, and may be named only in its own header.
    if segments.named(found, segments.ICC, b"MPF\0"):
        image.info["gain_map"] = any(sign in data for sign in _GAIN_MAP_SIGNS)
    return image


def _png(data: bytes) -> Image.Image:
    from PIL.PngImagePlugin import PngImageFile

    bare, info = chunks.split_metadata(data)
    image = PngImageFile(io.BytesIO(bare))
    image.info.update(info, depth=data[24])
    return image


def _gif(data: bytes) -> Image.Image:
    from PIL.GifImagePlugin import GifImageFile

    return GifImageFile(io.BytesIO(data))


def _bmp(data: bytes) -> Image.Image:
    from PIL.BmpImagePlugin import BmpImageFile

    return BmpImageFile(io.BytesIO(data))


def _tiff(data: bytes) -> Image.Image:
    from underpaint.pictures.tiff import Tiff

    image = Tiff(data)
    image.info["exif"] = data  # a TIFF is its own EXIF
    return image


def _webp(data: bytes) -> Image.Image:
    from PIL.WebPImagePlugin import WebPImageFile

    image, at = WebPImageFile(io.BytesIO(data)), 12
    while (kind := data[at : at + 4]) not in (b"VP8 ", b"VP8L", b""):
        # A frame of an animation has chunks of its own.
        at += 24 if kind == b"ANMF" else 8 + (int.from_bytes(data[at + 4 : at + 8], "little") + 1 & ~1)
    image.info["lossy"] = kind == b"VP8 "
    return image


def _avif(data: bytes) -> Image.Image:
    from PIL.AvifImagePlugin import AvifImageFile

    boxes, image = Boxes(data), None
    with suppress(Exception):  # damaged EXIF fails in many ways, and any other damage will fail again
        image = AvifImageFile(io.BytesIO(data))
    image = image or AvifImageFile(io.BytesIO(boxes.without_exif()))
    image.info |= _stated_by_avif(boxes, image)
    return image


def unread_info(image: Image.Image) -> dict[Any, Any]:
    """For an AVIF that the caller opened, where Pillow shows the part that was cropped away."""
    if image.format == "AVIF":
        name, stream = getattr(image, "filename", ""), getattr(image, "fp", None)
        with suppress(OSError, AttributeError):
            data = Path(name).read_bytes() if name else stream.getvalue()  # type: ignore[union-attr]
            return _stated_by_avif(Boxes(data), image) if identify(data) == "AVIF" else {}
    return {}


def _stated_by_avif(boxes: Boxes, image: Image.Image) -> dict[Any, Any]:
    return _stated(boxes, image) | {"crop": boxes.crop(image.size), "full_chroma": boxes.has_full_chroma()}


def _heif(data: bytes) -> Image.Image:
    from pillow_heif import HeifImageFile

    image = HeifImageFile(io.BytesIO(data))  # type: ignore[no-untyped-call]
    image.info |= _stated(Boxes(data), image)  # libheif itself crops and turns
    return image


def _stated(boxes: Boxes, image: Image.Image) -> dict[Any, Any]:
    cicp = None if image.info.get("icc_profile") else boxes.cicp()  # the profile takes precedence
    return {"depth": boxes.depth(), "gain_map": boxes.has_gain_map(), "cicp": cicp}


DECODERS: dict[str, Callable[[bytes], Image.Image]] = {
    "JPEG": _jpeg,
    "PNG": _png,
    "GIF": _gif,
    "BMP": _bmp,
    "TIFF": _tiff,
    "WEBP": _webp,
    "AVIF": _avif,
    "HEIF": _heif,
}
