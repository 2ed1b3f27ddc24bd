"""The file that a cover comes out as: its format, its size, and its metadata."""

import io
import struct

import numpy as np
import pytest
from conftest import encoded
from PIL import Image, ImageChops, PngImagePlugin

from underpaint import BadInputError, hide
from underpaint.metrics import psnr
from underpaint.pictures import (
    COPYRIGHT,
    FORMATS,
    LOSSLESS_FORMATS,
    dropped,
    format_named,
    format_of,
    output_for,
    read_photo,
    read_picture,
    segments,
    suffix_for,
)

XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:p="http://ns.adobe.com/photoshop/1.0/"
p:City="Private town" p:Credit="An agency">
<dc:description><rdf:Alt><rdf:li>Tom &amp; &lt;Jerry&gt;</rdf:li></rdf:Alt></dc:description>
</rdf:Description></rdf:RDF></x:xmpmeta>"""
TEXTS = {"author": ["Zoë 山田"], "rights": ["© Zoë"], "caption": ["Tom & <Jerry>"], "credit": ["An agency"]}


@pytest.fixture(scope="module")
def photo(astronaut):
    return astronaut.resize((256, 256))


@pytest.fixture(scope="module")
def credited(photo):
    exif = Image.Exif()
    exif.update({0x013B: "Zoë 山田".encode(), 0x8298: "© Zoë".encode(), 0x010F: "Private maker"})
    exif[0x8769] = {0x9003: "2021:03:04 05:06:07", 0x9011: "+01:00", 0xA431: "Private serial"}
    exif[0x8825] = {18: "Private datum"}
    return encoded(photo, "JPEG", exif=exif, xmp=XMP.encode(), dpi=(300, 300), comment="Private comment")


def changed(image):
    noise = np.random.default_rng(0).normal(128, 2, (image.height // 2, image.width // 2))
    offsets = Image.fromarray(noise.round().astype(np.uint8)).resize(image.size).convert(image.mode)
    return ImageChops.add(image, offsets, offset=-128)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("jpg", {"quality": 50, "subsampling": "4:2:0", "optimize": True}),
        ("jpg", {"quality": 92}),
        ("webp", {"quality": 75, "lossless": False, "method": 4}),
        ("webp", {}),
        ("avif", {"quality": 50, "subsampling": "4:2:0"}),
        ("heic", {"quality": 45, "subsampling": "4:2:0"}),
        ("png", {"compress_type": 0}),
        ("tif", {"compression": "tiff_adobe_deflate"}),
    ],
)
def test_the_result_has_its_covers_format_and_about_its_size(photo, name, options, tmp_path):
    path = tmp_path / "wrongly named.gif"
    path.write_bytes(format_named(name).encode(photo, **options))
    cover = read_photo(path)
    output, image = output_for(cover, FORMATS, lossy=True), changed(cover.image)
    data = output.encode(image)
    assert format_of(data).suffix == suffix_for(path, FORMATS) == name and output.lossless != cover.lossy
    assert 0.8 < len(data) / len(cover.data) <= 1.5
    error = psnr(image, read_picture(data))
    assert error >= psnr(photo, cover.image) - 1
    assert output.lossless or psnr(image, read_picture(output.finer().encode(image))) > error


def test_a_jpeg_keeps_its_tables_subsampling_and_progression(photo):
    data = encoded(photo, "JPEG", qtables=[list(range(2, 66)), [9] * 64], subsampling=1, progressive=True)
    saved = output_for(read_photo(data), FORMATS, lossy=True).encode(read_picture(data))
    before, after = Image.open(io.BytesIO(data)), Image.open(io.BytesIO(saved))
    assert (after.quantization, after.layer, after.info) == (before.quantization, before.layer, before.info)


def test_a_format_that_the_method_or_the_writer_lacks_becomes_png(photo):
    for cover, formats in (encoded(photo, "JPEG"), LOSSLESS_FORMATS), (encoded(photo, "GIF"), FORMATS):
        assert output_for(read_photo(cover), formats, lossy=False).name == "PNG"
    assert output_for(read_photo(encoded(photo, "WEBP")), LOSSLESS_FORMATS, lossy=False).lossless


def test_a_quality_is_obeyed_or_refused(photo):
    cover = read_photo(photo)
    for name in "jpg", "webp", "avif", "heic":
        low, high = (
            output_for(cover, FORMATS, lossy=True, named=format_named(name), quality=q) for q in (30, 80)
        )
        assert 2 * len(low.encode(photo)) < len(high.encode(photo)) and low.finer() is None
    for name, lossy, quality in ("png", True, 80), ("jpg", False, 80), ("jpg", True, 0), ("jpg", True, "80"):
        with pytest.raises(BadInputError, match="quality"):
            output_for(cover, FORMATS, lossy=lossy, named=format_named(name), quality=quality)


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "bmp"])
def test_credits_are_kept_on_request_and_nothing_private_ever(credited, name):
    cover = read_photo(credited)
    plain, keeping = (
        output_for(cover, FORMATS, lossy=True, named=format_named(name), keep_metadata=keep)
        for keep in (0, 1)
    )
    assert (dropped(cover, plain), dropped(cover, keeping)) == ((COPYRIGHT,), ())
    assert not read_photo(plain.encode(cover.image)).metadata.texts
    kept = read_photo(data := keeping.encode(cover.image)).metadata
    assert (kept.texts, kept.date, kept.dpi) == (TEXTS, "2021-03-04T05:06:07+01:00", (300, 300))
    assert b"Private" not in data


def test_stealth_keeps_credits_on_request(credited, key):
    data = hide(b"x", credited, passphrase=key, method="stealth", keep_metadata=True).data
    assert read_photo(data).metadata == read_photo(credited).metadata and b"Private" not in data


def test_a_copyright_is_found_in_iptc_and_in_a_pngs_text(photo):
    found, scans = segments.parse(encoded(photo, "JPEG"))
    record = b"\x1c\x02\x74" + struct.pack(">H", 5) + "© Zoë".encode("latin-1")
    resource = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(record)) + record
    text = PngImagePlugin.PngInfo()
    text.add_text("Copyright", "© Zoë")
    for data in segments.assemble([(0xED, resource), *found], scans), encoded(photo, "PNG", pnginfo=text):
        assert read_photo(data).metadata.texts == {"rights": ["© Zoë"]}


def test_lost_depth_and_gain_maps_are_named(photo):
    deep = encoded(Image.fromarray(np.zeros((4, 4), np.uint16)), "PNG")
    two_frames = {"save_all": True, "append_images": [photo]}
    gain_map = b'<x xmlns:hdrgm="http://ns.adobe.com/hdr-gain-map/1.0/"/>'
    for data, lost in (
        (deep, ("16-bit depth",)),
        (encoded(photo, "MPO", xmp=gain_map, **two_frames), ("the HDR gain map",)),
        (encoded(photo, "MPO", **two_frames), ()),
    ):
        assert dropped(read_photo(data), format_named("png")) == lost
