import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from conftest import encoded
from PIL import Image, ImageCms
from skimage import metrics

from underpaint import BadInputError
from underpaint.metrics import psnr, ssim
from underpaint.pictures import format_named, read_photo, read_picture
from underpaint.support.files import write_file

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()

pillow_heif.register_heif_opener()


@pytest.mark.parametrize("name", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF"])
def test_every_format_is_read(cat, name):
    assert psnr(cat, read_picture(encoded(cat, name))) > 30


@pytest.mark.parametrize("name", ["png", "jpg", "webp", "avif", "heic", "tiff", "bmp"])
def test_writing_keeps_the_look_and_drops_the_location(cat, name):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A camera maker"
    exif.get_ifd(0x8825)[1] = "N"
    source = encoded(
        cat.rotate(90, expand=True), "TIFF" if name == "tiff" else "PNG", exif=exif, icc_profile=SRGB
    )
    data = format_named(name).encode(read_picture(source))
    saved = Image.open(io.BytesIO(data))
    assert psnr(cat, saved) > 38
    assert b"camera maker" not in data and 0x8825 not in saved.getexif()
    assert name == "bmp" or saved.info["icc_profile"] == SRGB


@pytest.mark.parametrize("name", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_an_embedded_profile_is_read(cat, name):
    assert read_picture(encoded(cat.resize((32, 32)), name, icc_profile=SRGB)).info == {"icc_profile": SRGB}


def test_sixteen_bit_grey_is_scaled_not_clipped():
    deep = np.arange(256, dtype=np.uint16).reshape(16, 16) * 257
    for source in encoded(Image.fromarray(deep), "PNG"), encoded(Image.fromarray(deep), "TIFF"), deep:
        assert np.array_equal(read_picture(source), deep // 257)


def test_cmyk_becomes_rgb(cat):
    assert psnr(cat, read_picture(encoded(cat.convert("CMYK"), "JPEG", quality=95))) > 38


def test_palette_transparency_becomes_alpha_and_unused_alpha_goes(cat):
    palette = cat.quantize()
    picture = read_picture(encoded(palette, "PNG", transparency=0))
    assert np.array_equal(np.asarray(picture)[..., 3] == 0, np.asarray(palette) == 0)
    assert read_picture(cat.convert("RGBA")).mode == "RGB"


def test_an_animation_gives_its_first_frame(cat):
    photo = read_photo(encoded(cat, "GIF", save_all=True, append_images=[cat.rotate(180)]))
    assert photo.animated and psnr(cat, photo.image) > 30


def test_a_callers_image_is_left_alone(cat):
    original = cat.copy()
    original.info["note"] = "kept"
    assert read_picture(original).info == {} and original.info == {"note": "kept"}


def test_arrays_of_floats_are_read_and_odd_ones_refused(cat):
    assert np.array_equal(read_picture(np.asarray(cat) / 255), cat)
    for array in np.zeros(5, np.uint8), np.zeros((4, 4, 7), np.uint8), np.full((4, 4), 200.0):
        with pytest.raises(BadInputError, match="array"):
            read_picture(array)


@pytest.mark.parametrize("name", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF"])
def test_a_truncated_file_is_refused(cat, name):
    data = encoded(cat, name)
    with pytest.raises(BadInputError, match=r"truncated|not a readable"):
        read_picture(data[: len(data) // 2])


@pytest.mark.parametrize("side", [15000, 60000])
def test_a_huge_picture_is_refused_from_its_header(side):
    data = bytearray(encoded(Image.new("L", (1, 1)), "PNG"))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(BadInputError, match="200 megapixels"):
        read_picture(bytes(data))


def test_metrics_agree_with_scikit_image(cat):
    damaged = read_picture(encoded(cat, "JPEG", quality=30))
    arrays = np.asarray(cat), np.asarray(damaged)
    assert psnr(cat, damaged) == pytest.approx(metrics.peak_signal_noise_ratio(*arrays))
    assert ssim(cat, damaged) == pytest.approx(metrics.structural_similarity(*arrays, channel_axis=2))


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "file").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(BadInputError, match="No space"):
        write_file(tmp_path / "file", b"new", force=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
