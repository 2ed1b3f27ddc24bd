"""Writing each format with its colour tags, and with the metadata that was asked for."""

import io
from collections.abc import Callable
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from underpaint.errors import BadInputError
from underpaint.pictures import segments
from underpaint.pictures.boxes import Boxes
from underpaint.pictures.colour import colour_tags, has_inferred_profile
from underpaint.pictures.metadata import Metadata
from underpaint.pictures.profiles import ADOBE_RGB

Settings = dict[str, Any]

SMALL_PIXELS = 4_000_000  # up to here, halving the colour resolution would show, and time matters less
_SRGB, _UNSPECIFIED = (1, 13), (2, 2)  # primaries and transfer function, by ITU-T H.273


def jpeg_metadata(exif: Image.Exif, xmp: bytes) -> list[segments.Segment]:
    bodies = [exif.tobytes()] * bool(exif) + [segments.XMP_NAME + xmp] * bool(xmp)
    if any(len(body) > segments.LONGEST_BODY for body in bodies):
        raise BadInputError("the cover's caption and credits are too long for a JPEG; save it as .png")
    return [(segments.EXIF, body) for body in bodies]


def hevc_preset(image: Image.Image) -> str:
    """x265's default takes twice as long as the first for no gain. The second is thrice as quick again."""
    return "superfast" if image.width * image.height <= SMALL_PIXELS else "ultrafast"


def _save(image: Image.Image, name: str, settings: Settings) -> bytes:
    stream = io.BytesIO()
    image.save(stream, name, **{"icc_profile": image.info.get("icc_profile")} | settings)
    return stream.getvalue()


def _blocks(metadata: Metadata) -> Settings:
    exif = metadata.exif()
    found = {"exif": exif.tobytes() if exif else None, "xmp": metadata.xmp(), "dpi": metadata.dpi}
    return {name: value for name, value in found.items() if value}


def _stated_cicp(image: Image.Image) -> bytes | None:
    return colour_tags(image).cicp if has_inferred_profile(image) else None


def _png(image: Image.Image, metadata: Metadata, settings: Settings) -> bytes:
    from PIL.PngImagePlugin import PngInfo

    chunks, tags = PngInfo(), colour_tags(image)
    for kind, body in tags.chunks().items():
        chunks.add(kind, body)
    if xmp := metadata.xmp():
        chunks.add_itxt("XML:com.adobe.xmp", xmp)
    for keyword, text in metadata.png_texts().items():
        chunks.add_text(keyword, text)
    # With the cover's own gAMA and cHRM alone, even a viewer that ignores them shows both pictures alike.
    if has_inferred_profile(image) and not tags.cicp and tags != ADOBE_RGB:
        settings = settings | {"icc_profile": None}
    return _save(image, "PNG", _blocks(metadata) | {"pnginfo": chunks} | settings)


def _jpeg(image: Image.Image, metadata: Metadata, settings: Settings) -> bytes:
    data = _save(image, "JPEG", ({"dpi": metadata.dpi} if metadata.dpi else {}) | settings)
    if not (added := jpeg_metadata(metadata.exif(), metadata.xmp())):
        return data
    (jfif, *rest), scans = segments.parse(data)
    return segments.assemble([jfif, *added, *rest], scans)


def _webp(image: Image.Image, metadata: Metadata, settings: Settings) -> bytes:
    return _save(image, "WEBP", _blocks(metadata) | settings)


def _avif(image: Image.Image, metadata: Metadata, settings: Settings) -> bytes:
    if not (cicp := _stated_cicp(image)):
        return _save(image, "AVIF", _blocks(metadata) | settings)
    # Pillow passes the code points to the codec, but writes sRGB's into the box.
    points = {"color-primaries": str(cicp[0]), "transfer-characteristics": str(cicp[1])}
    settings = settings | {"icc_profile": None, "advanced": settings.get("advanced", {}) | points}
    return Boxes(_save(image, "AVIF", _blocks(metadata) | settings)).with_cicp(cicp)


def _heif(image: Image.Image, metadata: Metadata, settings: Settings) -> bytes:
    import pillow_heif

    cicp, stream = _stated_cicp(image), io.BytesIO()
    primaries, transfer = cicp[:2] if cicp else _UNSPECIFIED if "icc_profile" in image.info else _SRGB
    colour = {
        "icc_profile": None if cicp else image.info.get("icc_profile"),
        "save_nclx_profile": True,
        "color_primaries": primaries,
        "transfer_characteristics": transfer,
        "matrix_coefficients": 6,
        "full_range_flag": 1,
    }
    speed = {"enc_params": {"preset": settings.get("preset") or hevc_preset(image)}, "tile_size": 0}
    pillow_heif.encode(
        image.mode, image.size, image.tobytes(), stream, **_blocks(metadata) | colour | speed | settings
    )
    return stream.getvalue()


def _tiff(image: Image.Image, metadata: Metadata, settings: Settings) -> bytes:
    tags = dict(metadata.exif())
    if taken := tags.pop(IFD.Exif, None):  # libtiff cannot write a second directory from here
        tags[Base.DateTime] = taken[Base.DateTimeOriginal]
    if xmp := metadata.xmp():
        tags[Base.XMLPacket] = xmp
    if "compression" in settings:
        tags[Base.Predictor] = 2
    return _save(image, "TIFF", {"tiffinfo": tags} | settings)


def _bmp(image: Image.Image, metadata: Metadata, settings: Settings) -> bytes:
    return _save(image, "BMP", _blocks(metadata) | settings)


ENCODERS: dict[str, Callable[[Image.Image, Metadata, Settings], bytes]] = {
    "PNG": _png,
    "JPEG": _jpeg,
    "WEBP": _webp,
    "AVIF": _avif,
    "HEIF": _heif,
    "TIFF": _tiff,
    "BMP": _bmp,
}
