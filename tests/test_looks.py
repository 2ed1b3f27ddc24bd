"""A picture is read as a viewer shows it, however its file says so, and is written with the same look."""

import io
import struct
import subprocess
import sys
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pillow_heif
import pytest
from conftest import encoded
from PIL import Image, PngImagePlugin

from underpaint import BadInputError, hide
from underpaint.metrics import psnr
from underpaint.pictures import (
    FORMATS,
    as_seen,
    format_named,
    output_for,
    read_photo,
    read_picture,
    without_inferred_profile,
)
from underpaint.pictures.boxes import Boxes
from underpaint.pictures.quiet import no_warnings

P3 = (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
PATCH = Image.new("RGB", (32, 32), (200, 100, 50))
# PATCH in sRGB, by the matrices and curves of CSS Color 4.
FROM_P3, FROM_ADOBE_RGB, FROM_LINEAR = (215, 93, 31), (227, 100, 42), (229, 168, 122)


@pytest.fixture(scope="module")
def photo(cat):
    return cat.crop((150, 80, 246, 144))


def png_with(image, **chunks):
    info = PngImagePlugin.PngInfo()
    for kind, body in chunks.items():
        info.add(kind.encode(), body)
    return encoded(image, "PNG", pnginfo=info)


def fixed(*values):
    return b"".join(round(value * 100_000).to_bytes(4) for value in values)


def heic(image, **options):
    stream = io.BytesIO()
    pillow_heif.encode(image.mode, image.size, image.tobytes(), stream, **options)
    return stream.getvalue()


def adobe_jpeg(image):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    return encoded(image, "JPEG", quality=100, exif=exif)


def tiff(rows, width, depth, order="<", *, kind=1, photometric=1, samples=1, deflate=False, predictor=1):
    body = zlib.compress(b"".join(rows)) if deflate else b"".join(rows)
    tags = {256: width, 257: len(rows), 258: depth, 259: 8 if deflate else 1, 262: photometric, 273: 8}
    tags |= {277: samples, 278: len(rows), 279: len(body), 317: predictor, 339: kind}
    entries = b"".join(struct.pack(f"{order}HHIH2x", tag, 3, 1, value) for tag, value in tags.items())
    head = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body))
    return head + body + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)


TAGGED = {
    "gAMA": (lambda: png_with(PATCH, gAMA=fixed(1)), FROM_LINEAR),
    "grey gAMA": (lambda: png_with(Image.new("L", (32, 32), 100), gAMA=fixed(1)), (168, 168, 168)),
    "cHRM": (lambda: png_with(PATCH, cHRM=fixed(*P3)), FROM_P3),
    "cICP": (lambda: png_with(PATCH, cICP=bytes([12, 13, 0, 1]), gAMA=fixed(1)), FROM_P3),
    "sRGB": (lambda: png_with(PATCH, sRGB=b"\0", gAMA=fixed(1)), (200, 100, 50)),
    "HEIC": (lambda: heic(PATCH, quality=95, color_primaries=12, transfer_characteristics=13), FROM_P3),
    "AVIF": (lambda: Boxes(encoded(PATCH, "AVIF", quality=95)).with_cicp(bytes([12, 13])), FROM_P3),
    "EXIF": (lambda: adobe_jpeg(PATCH), FROM_ADOBE_RGB),
}


@pytest.mark.parametrize("tag", TAGGED)
def test_stated_colour_is_kept_in_every_format(tag):
    make, seen = TAGGED[tag]
    picture = read_picture(make())
    for name in FORMATS:
        saved = read_picture(format_named(name).encode(picture))
        assert as_seen(saved).getpixel((9, 9)) == pytest.approx(seen, abs=4), name


def test_a_png_keeps_its_own_chunks_and_levels():
    saved = Image.open(io.BytesIO(format_named("png").encode(read_picture(TAGGED["gAMA"][0]()))))
    assert saved.info == {"gamma": 1.0} and saved.tobytes() == PATCH.tobytes()


@pytest.mark.parametrize("tag", ["gAMA", "grey gAMA"])
def test_linear_light_is_moved_to_srgb_before_a_change_that_would_show(tag):
    cover = read_photo(TAGGED[tag][0]())
    moved = output_for(cover, FORMATS, lossy=True).prepare(cover.image)
    assert (moved.mode, moved.info) == (cover.image.mode, {})
    assert moved.convert("RGB").getpixel((0, 0)) == TAGGED[tag][1]
    assert output_for(cover, FORMATS, lossy=False).prepare(cover.image) is cover.image


@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_stays_hdr_where_the_format_can_say_so(transfer):
    picture = read_picture(heic(PATCH, color_primaries=9, transfer_characteristics=transfer))
    for name in "avif", "heic":
        assert b"nclx\0\x09\0" + bytes([transfer]) in format_named(name).encode(picture)
    for name, mark in ("png", b"cICP"), ("jpg", b"cicp\0\0\0\0"):
        assert mark + bytes([9, transfer, 0, 1]) in format_named(name).encode(picture)


def test_a_shared_picture_is_computed_with_as_format_1_did():
    assert as_seen(without_inferred_profile(read_picture(TAGGED["gAMA"][0]()))).tobytes() == PATCH.tobytes()


def test_stealth_keeps_a_cameras_adobe_rgb(photo, key):
    cover = adobe_jpeg(photo)
    hidden = hide(b"x", cover, passphrase=key, method="stealth")
    assert psnr(as_seen(read_picture(cover)), as_seen(hidden.image)) > 50


def cropped(data, width, height, across, down):
    """With a clean aperture in place of the colour property, which was padded to make room."""
    start = data.index(b"colrprof") - 4
    spare = int.from_bytes(data[start : start + 4]) - 40
    assert spare == 0
    aperture = struct.pack(">I4s4IiIiI", 40, b"clap", width, 1, height, 1, across, 1, down, 1)
    data = bytearray(data[:start] + aperture + data[start + 40 :])
    at = data.index(b"ipma") + 14
    numbers = data[at + 1 : at + 1 + data[at]]
    boxes = Boxes(bytes(data))._all
    order = {b"clap": 1, b"irot": 2}  # which come last, and are essential
    ranks = {number: order.get(boxes[(number & 127) - 1][0], 0) for number in numbers}
    data[at + 1 : at + 1 + data[at]] = [
        each | 128 * bool(ranks[each]) for each in sorted(ranks, key=ranks.get)
    ]
    return bytes(data)


@pytest.mark.parametrize("name", ["AVIF", "HEIF"])
def test_what_was_cropped_away_stays_away(photo, name, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    options = {"quality": 95, "icc_profile": bytes(28), "exif": exif.tobytes()}
    whole = heic(photo, **options) if name == "HEIF" else encoded(photo, name, **options)
    data, expected = cropped(whole, 40, 20, -10, 6), photo.crop((18, 28, 58, 48)).rotate(-90, expand=True)
    (tmp_path / "file").write_bytes(data)
    for source in (
        [data, Image.open(io.BytesIO(data)), Image.open(tmp_path / "file")] if name == "AVIF" else [data]
    ):
        assert psnr(expected, read_picture(source)) > 35


@pytest.mark.parametrize("order", ["<", ">"])
@pytest.mark.parametrize("photometric", [0, 1, 2])
@pytest.mark.parametrize("layout", [10, 12, 14, "u2", "u4", "u8", "i2", "f2", "f4", "f8"])
def test_a_tiff_of_any_depth(photo, layout, photometric, order):
    picture = photo.resize((15, 9)).convert("RGB" if photometric == 2 else "L")
    levels = np.asarray(picture).reshape(9, -1) / 255
    levels, kind = levels if photometric else 1 - levels, 1
    if isinstance(depth := layout, int):
        digits = np.rint(levels * (2**depth - 1)).astype(int)[..., None] >> np.arange(depth)[::-1] & 1
        numbers = np.packbits(digits.reshape(9, -1), axis=1)
    else:
        depth, kind = 8 * int(layout[1]), "uif".index(layout[0]) + 1
        numbers = (levels if kind == 3 else levels * (2.0**depth - 1) - (kind - 1) * 2**15).astype(
            order + layout
        )
    options = {
        "kind": kind,
        "photometric": photometric,
        "samples": len(picture.mode),
        "deflate": order == ">",
    }
    photo = read_photo(tiff([row.tobytes() for row in numbers], 15, depth, order, **options))
    assert np.abs(np.asarray(photo.image, int) - picture).max() <= 1 and photo.depth == depth


def test_a_deep_tiff_of_differences_and_one_that_the_caller_opened():
    levels = np.array([[9, 200, 3, 77]], "<u2") * 257
    differences = np.diff(levels, prepend=np.uint16(0)).tobytes()
    assert read_picture(tiff([differences], 4, 16, deflate=True, predictor=2)).tobytes() == bytes(
        [9, 200, 3, 77]
    )
    assert read_picture(Image.open(io.BytesIO(tiff([b"\xff\xf8\x00"], 2, 12)))).tobytes() == bytes([255, 128])


def test_a_tiff_that_cannot_be_read_says_why():
    with pytest.raises(BadInputError, match="4 x 32 bits"):
        read_picture(tiff([bytes(16)], 1, 32, photometric=5, samples=4))


def test_a_png_with_megabytes_of_xmp(photo):
    info = PngImagePlugin.PngInfo()
    info.add_itxt("XML:com.adobe.xmp", " " * (3 << 20) + '<x tiff:Orientation="3"/>', zip=True)
    info.add_text("Comment", " " * (70 << 20), zip=True)
    assert read_picture(encoded(photo, "PNG", pnginfo=info)).tobytes() == photo.rotate(180).tobytes()


@pytest.mark.parametrize("name", ["JPEG", "PNG", "WEBP", "AVIF"])
@pytest.mark.parametrize(
    "entry",
    [
        (282, 5, 0, 0),
        (282, 2, 1, 0),
        (282, 1, 1, 7),
        (282, 5, 1, 9999),
        (0x8769, 4, 1, 9999),
        (0x8298, 3, 2, 1),
    ],
)
def test_damaged_exif_spoils_neither_the_picture_nor_its_turn(photo, name, entry):
    entries = [struct.pack("<HHII", *each) for each in ((274, 3, 1, 3), (296, 3, 1, 2), entry)]
    exif, stand_in = b"II*\0\x08\0\0\0\x03\0" + b"".join(entries) + bytes(4), Image.Exif()
    stand_in.endian, stand_in[270] = "<", "x" * (len(exif) - 27)
    data = encoded(photo, name, exif=stand_in.tobytes()).replace(stand_in.tobytes()[6:], exif)
    assert exif in data
    with warnings.catch_warnings(action="error"):
        read = read_photo(data)
        assert read.metadata.date is None
    assert psnr(photo if name == "AVIF" else photo.rotate(180), read.image) > 30  # an AVIF's boxes decide


def test_threads_leave_the_hosts_warnings_alone(photo):
    data = encoded(photo, "JPEG")
    with warnings.catch_warnings(record=True, action="always") as seen, ThreadPoolExecutor(4) as pool:
        before = list(warnings.filters)
        list(pool.map(read_picture, [data] * 200))
        assert warnings.filters == before
        with no_warnings():
            warnings.warn("ours", stacklevel=1)
            pool.submit(warnings.warn, "the host's").result()
    assert [str(each.message) for each in seen] == ["the host's"]


def test_the_hosts_pillow_is_neither_changed_nor_obeyed():
    program = """
import pillow_heif
from PIL import Image
Image.MAX_IMAGE_PIXELS = 100
from underpaint.pictures import format_named, read_picture
for name in "png", "jpg", "heic", "avif", "tif", "bmp":
    assert read_picture(format_named(name).encode(Image.new("RGB", (64, 64)))).size == (64, 64)
assert Image.MAX_IMAGE_PIXELS == 100 and pillow_heif.options.THUMBNAILS and "HEIF" not in Image.OPEN
"""
    subprocess.run([sys.executable, "-W", "error", "-c", program], check=True)
