"""libjpeg, through Pillow, is the reference: its files have to come back byte for byte."""

import io
import tempfile
from contextlib import suppress

import numpy as np
import pytest
from conftest import encoded
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.fft import idctn

from underpaint import BadInputError, NothingFoundError, hide, reveal
from underpaint.pictures import segments
from underpaint.pictures.coefficients import Coefficients

CODINGS = [
    {},
    {"optimize": True},
    {"progressive": True},
    {"restart_marker_blocks": 3},
    {"progressive": True, "restart_marker_rows": 1},
]


@pytest.fixture(scope="module")
def photo(cat):
    return cat.crop((150, 80, 287, 163))


@pytest.mark.parametrize("coding", CODINGS, ids=str)
@pytest.mark.parametrize(("mode", "subsampling"), [("L", 0), ("RGB", 0), ("RGB", 1), ("RGB", 2), ("CMYK", 0)])
def test_an_unchanged_file_is_written_as_libjpeg_wrote_it(photo, mode, subsampling, coding):
    for quality in 30, 100:
        data = encoded(photo.convert(mode), "JPEG", quality=quality, subsampling=subsampling, **coding)
        file = Coefficients(data)
        assert file.encode(file.values) == data


def test_the_longest_runs_of_empty_blocks():
    data = encoded(Image.new("L", (1500, 1500)), "JPEG", progressive=True)
    file = Coefficients(data)
    assert file.encode(file.values) == data


@pytest.mark.parametrize("coding", CODINGS, ids=str)
def test_changed_coefficients_are_the_picture_that_libjpeg_shows(photo, coding):
    file = Coefficients(encoded(photo.convert("L"), "JPEG", quality=95, **coding))
    values = file.values + np.random.default_rng(0).integers(-1, 2, len(file.values), np.int16)
    data = file.encode(values)
    blocks = idctn(file.split(values)[0] * file.tables[0], axes=(2, 3), norm="ortho") + 128
    pixels = blocks.swapaxes(1, 2).reshape(8 * len(blocks), -1)[: photo.height, : photo.width]
    assert np.abs(pixels.clip(0, 255) - Image.open(io.BytesIO(data))).max() < 1.5
    assert np.array_equal(Coefficients(data).values, values)


def test_a_video_frame_without_huffman_tables(photo):
    data = encoded(photo, "JPEG")
    found, scans = segments.parse(data)
    frame = segments.assemble([each for each in found if each[0] != 0xC4], scans)
    assert np.array_equal(Coefficients(frame).values, Coefficients(data).values)


@given(st.sampled_from(CODINGS), st.floats(0, 1), st.integers(0, 255))
def test_a_damaged_file_is_read_or_refused(photo, coding, place, byte):
    data = bytearray(encoded(photo.resize((24, 24)), "JPEG", **coding))
    data[180 + int(place * (len(data) - 181))] = byte  # past the frame's size
    with suppress(BadInputError):
        file = Coefficients(bytes(data))
        assert np.array_equal(Coefficients(file.encode(file.values)).values, file.values)


def test_a_scan_that_ends_early_is_a_miss_and_no_cover(photo, key):
    data = encoded(photo, "JPEG")[:-300] + segments.END
    with pytest.raises(NothingFoundError):
        reveal(data, passphrase=key, method="stealth")
    with pytest.raises(BadInputError, match="damaged"):
        hide(b"x", data, passphrase=key, method="stealth")


def test_no_temporary_folder_is_needed(photo, key, other_key, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    hidden = hide(b"x", encoded(photo, "JPEG", quality=95), passphrase=key, method="stealth")
    with pytest.raises(NothingFoundError):
        reveal(hidden, passphrase=other_key)
