import io
import json
from pathlib import Path

import numpy as np
import pytest
from conftest import encoded, random_bytes
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from underpaint import BadInputError, DoesNotFitError, Key, NothingFoundError, capacity, degrade, hide, reveal
from underpaint.methods.stealth.costs import hill, uerd
from underpaint.metrics import psnr
from underpaint.pictures import read_picture
from underpaint.pictures.coefficients import Coefficients

FROZEN = Path(__file__).parent / "frozen"


@pytest.fixture(scope="module")
def cover(cat):
    return cat.crop((150, 80, 310, 200))


def change(hidden, cover):
    return np.asarray(hidden.image, int) - np.asarray(cover)


@pytest.mark.parametrize("method", ["stealth", "dense"])
@pytest.mark.parametrize("mode", ["L", pytest.param("RGB", marks=pytest.mark.slow)])
def test_capacity_is_exact_and_a_plain_reveal_finds_it(cover, key, other_key, method, mode):
    picture = cover.convert(mode)
    room = capacity(picture, method=method).bytes
    samples = np.asarray(picture).size
    assert 8 * room >= 2 * samples if method == "dense" else 0.4 <= 8 * room / (160 * 120) < 0.45
    hidden = hide(random_bytes(room), picture, passphrase=key, method=method)
    assert reveal(hidden, passphrase=key).data == random_bytes(room)
    assert hidden.image.mode == mode and hidden.psnr > 47
    with pytest.raises(NothingFoundError):
        reveal(hidden, passphrase=other_key)
    with pytest.raises(NothingFoundError):
        reveal(degrade(hidden, "jpeg:100"), passphrase=key)
    with pytest.raises(DoesNotFitError, match="larger photo"):
        hide(random_bytes(room + 1), picture, passphrase=key, method=method)


@pytest.mark.slow
@settings(max_examples=15)
@given(st.integers(32, 60), st.floats(0, 1), st.sampled_from([(0, 0), (255, 255), (0, 255), (250, 255)]))
def test_dense_works_on_any_cover_and_never_wraps(side, fill, levels):
    pixels = np.random.default_rng(side).integers(*levels, (side, 41, 3), np.uint8, endpoint=True)
    key, secret = Key(bytes(32)), random_bytes(int(fill * capacity(pixels, method="dense").bytes))
    hidden = hide(secret, pixels, passphrase=key, method="dense")
    assert reveal(hidden, passphrase=key, method="dense").data == secret
    assert np.abs(change(hidden, pixels)).max() < 8


@pytest.mark.parametrize("size", [0, 150])
def test_stealth_steps_by_one_and_only_in_visible_texture(cover, key, size):
    picture = cover.convert("RGBA")
    picture.paste((90, 120, 200, 255), (0, 0, 160, 40))
    picture.paste((255, 255, 255, 255), (0, 100, 160, 104))
    pixels = np.array(picture)
    pixels[:, :30, 3] = 0
    steps = change(hide(random_bytes(size), pixels, passphrase=key, method="stealth"), pixels)
    assert np.abs(steps).max() == 1
    assert not (steps[:40].any() or steps[100:104].any() or steps[:, :30].any() or steps[..., 3].any())


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {"subsampling": "4:2:0"}),
        ("RGB", {"subsampling": "4:2:2", "progressive": True}),
        ("RGB", {"subsampling": "4:4:4", "optimize": True, "restart_marker_rows": 1}),
        ("RGB", {"keep_rgb": True}),
        ("L", {"progressive": True}),
        ("CMYK", {}),
    ],
)
def test_stealth_changes_a_jpegs_coefficients_and_nothing_else(cat, key, mode, options):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "A camera maker"
    source = encoded(cat.convert(mode), "JPEG", quality=88, exif=exif, comment="a comment", **options)
    source = source[:2] + b"\xff\xe5\x00\x04hi" * 80 + source[2:] + b"a trailer"
    hidden = hide(random_bytes(40), source, passphrase=key, method="stealth")
    assert reveal(hidden, passphrase=key).data == random_bytes(40)
    before, after = Image.open(io.BytesIO(source)), Image.open(io.BytesIO(hidden.data))
    assert (after.quantization, after.layer) == (before.quantization, before.layer)
    assert after.info.get("progressive") == before.info.get("progressive")
    assert not any(trace in hidden.data for trace in (b"camera maker", b"a comment", b"a trailer"))
    steps = Coefficients(hidden.data).values - Coefficients(source).values
    assert np.abs(steps).max() == 1 and np.count_nonzero(steps) < 150
    assert psnr(read_picture(source), hidden.image) > 55


def test_a_format_that_would_destroy_or_betray_the_payload_is_refused(cover, key):
    jpeg = encoded(cover, "JPEG")
    for method, picture, name, reason in (
        ("stealth", cover, "jpg", "does not survive"),
        ("dense", jpeg, "avif", "does not survive"),
        ("stealth", jpeg, "png", "trivially detected"),
        ("stealth", Image.open(io.BytesIO(jpeg)), None, "own file"),
    ):
        with pytest.raises(BadInputError, match=reason):
            hide(b"x", picture, passphrase=key, method=method, format=name)


@pytest.mark.parametrize("name", ["webp", "tiff", "bmp"])
def test_other_lossless_formats_work(cover, key, name):
    assert reveal(hide(b"x", cover, passphrase=key, method="dense", format=name), passphrase=key).data == b"x"


def test_dense_with_fit_is_picture_in_picture(cover, astronaut, key):
    secret = astronaut.crop((140, 60, 300, 180))
    hidden = hide(secret, cover, passphrase=key, method="dense", fit=True)
    assert hidden.psnr > 48 and psnr(secret, reveal(hidden, passphrase=key).image) > 40


def test_stealth_holds_its_rate_in_a_named_file_though_part_of_the_photo_is_flat(cover, key, tmp_path):
    picture = cover.convert("L")
    picture.paste(255, (0, 0, 160, 30))
    (tmp_path / "a secret.bin").write_bytes(random_bytes(160 * 120 * 4 // 80))
    hidden = hide(tmp_path / "a secret.bin", picture, passphrase=key, method="stealth")
    assert reveal(hidden, passphrase=key, method="stealth").data == random_bytes(960)
    assert not change(hidden, picture)[:30].any()


@pytest.mark.parametrize(("name", "mode"), [("GIF", "P"), ("PNG", "P"), ("BMP", "P"), ("PNG", "RGB")])
def test_stealth_refuses_a_palette(cover, key, name, mode):
    picture = encoded(cover.quantize().convert(mode), name)
    with pytest.raises(BadInputError, match="256 colours"):
        hide(b"x", picture, passphrase=key, method="stealth")
    with pytest.raises(BadInputError, match="256 colours"):
        capacity(picture, method="stealth")


def test_fit_tells_that_an_animation_lost_its_frames(cover, cat, key):
    for frames in [], [cat.rotate(180)]:
        secret = encoded(cat, "GIF", save_all=True, append_images=frames)
        small = cover.resize((48, 48))
        hidden = hide(secret, small, passphrase=key, method="dense", fit=True)
        assert hidden.refit.first_frame_only == bool(frames)


def test_a_frozen_polar_coded_picture_opens():
    secret = reveal(FROZEN / "stealth.polar.png", passphrase=Key(bytes(32)), method="stealth")
    assert secret.data == Key(bytes(32)).stream(700).tobytes()


def test_costs_agree_with_conseal():
    vectors = json.loads((FROZEN / "costs.json").read_text())
    jpeg = Coefficients((FROZEN / "stealth.jpg").read_bytes())
    ours = {
        "hill": hill(np.asarray(Image.open(FROZEN / "stealth.png"))[..., 1]),
        "uerd": uerd(jpeg.split(jpeg.values)[0], jpeg.tables[0]),
    }
    for name, costs in ours.items():
        assert costs.ravel()[:: vectors["stride"]] == pytest.approx(vectors[name], rel=1e-4)


@pytest.mark.parametrize(("side", "holds"), [(90, False), (260, True)])
def test_capacity_is_true_for_a_patch_of_texture_on_a_flat_page(astronaut, key, side, holds):
    page = Image.new("L", (700, 700), 200)
    page.paste(astronaut.crop((100, 0, 100 + side, side)), (50, 300))
    room = capacity(page, method="stealth").bytes
    assert bool(room) == holds
    if holds:
        hidden = hide(random_bytes(room), page, passphrase=key, method="stealth")
        assert reveal(hidden, passphrase=key).data == random_bytes(room)
