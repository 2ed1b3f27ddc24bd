import subprocess
import sys

import numpy as np
import pytest
import torch
from conftest import encoded
from PIL import Image

from underpaint import BadInputError, DoesNotFitError, NothingFoundError, capacity, hide, reveal
from underpaint.carriers.analog import inference
from underpaint.methods import method_named
from underpaint.metrics import psnr

methods = pytest.mark.parametrize("method", ["unet", "digdh"])


@pytest.fixture(scope="module")
def cover(astronaut):
    return astronaut.resize((256, 256), Image.Resampling.LANCZOS)


@pytest.fixture(scope="module")
def secret(cat):
    return cat.crop((100, 20, 356, 276))


def likeness(first, second):
    return abs(np.corrcoef(np.ravel(first), np.ravel(second))[0, 1])


@methods
def test_both_pictures_keep_their_quality(cover, secret, key, method):
    hidden = hide(secret, cover, passphrase=key, method=method)
    assert hidden.psnr == psnr(cover, hidden.image) > 44
    assert hidden.secret_psnr == psnr(secret, reveal(hidden, passphrase=key, cover=cover).image) > 46


@methods
@pytest.mark.parametrize(
    ("cover_size", "size", "mode"),
    [
        ((101, 67), (101, 67), "RGB"),
        ((90, 60), (33, 140), "L"),
        ((40, 40), (1, 1), "RGB"),
        ((64, 64), (2000, 2), "L"),
    ],
)
def test_any_secret_comes_back_in_its_own_shape(cover, secret, key, method, cover_size, size, mode):
    small_cover, picture = cover.resize(cover_size).convert("L"), secret.resize(size).convert(mode)
    hidden = hide(picture, small_cover, passphrase=key, method=method)
    revealed = reveal(hidden, passphrase=key, cover=small_cover).image
    assert (revealed.size, revealed.mode) == (size, mode) and psnr(picture, revealed) > 38


@methods
@pytest.mark.parametrize("colour", ["white", "black"])
def test_clipped_covers_and_flat_secrets_lose_nothing(cover, secret, key, method, colour):
    flat = Image.new("RGB", cover.size, colour)
    assert hide(secret, flat, passphrase=key, method=method).secret_psnr > 46
    assert hide(flat, cover, passphrase=key, method=method).secret_psnr > 50


@methods
def test_without_the_key_nothing_shows(cover, secret, key, other_key, method):
    hidden = hide(secret, cover, passphrase=key, method=method)
    with pytest.raises(NothingFoundError):
        reveal(hidden, passphrase=other_key, cover=cover)
    difference = np.asarray(hidden.image, float) - np.asarray(cover)
    assert likeness(difference, secret) < 0.02 and likeness(np.abs(difference), secret) < 0.02

    chosen = method_named(method)
    signal, plan = inference.encode(chosen.load(None).coder, secret, None, 190000, chosen.modem)
    guessed = plan.receive(*plan.send(signal, key), other_key)
    assert likeness(inference.decode(chosen.load(None).coder, guessed, plan, None, secret.size), secret) < 0.1


@pytest.mark.slow
def test_digdh_needs_the_right_cover_and_key_image(cover, secret, cat, key):
    hidden = hide(secret, cover, passphrase=key, method="digdh", key_image=cat)
    revealed = reveal(hidden, passphrase=key, cover=encoded(cover, "BMP"), key_image=encoded(cat, "PNG"))
    assert psnr(secret, revealed.image) > 46
    for wrong in (cover, None), (cover, secret), (secret, cat), (cat, cat):
        with pytest.raises(NothingFoundError):
            reveal(hidden, passphrase=key, cover=wrong[0], key_image=wrong[1])
    with pytest.raises(BadInputError, match="--cover"):
        reveal(hidden, passphrase=key, method="digdh")


def test_what_cannot_be_carried_needs_fit(cover, cat, key):
    assert capacity(cover, method="unet").picture_size == cover.size
    with pytest.raises(DoesNotFitError, match="--fit"):
        hide(cat, cover, passphrase=key, method="unet")
    hidden = hide(cat, cover, passphrase=key, method="unet", fit=True)
    assert reveal(hidden, passphrase=key).image.size == hidden.refit.size == (313, 208)
    with pytest.raises(BadInputError, match="transparency"):
        hide(Image.new("RGBA", (9, 9)), cover, passphrase=key, method="unet")


def test_a_text_or_a_lossy_format_is_refused(cover, secret, key):
    with pytest.raises(BadInputError, match="pictures only"):
        hide(text="hi", cover=cover, passphrase=key, method="unet")
    with pytest.raises(BadInputError, match="does not survive"):
        hide(secret, cover, passphrase=key, method="digdh", format="jpg")


@methods
def test_tiles_leave_no_seams(astronaut, method, monkeypatch):
    chosen = method_named(method)
    coder, results = chosen.load(None).coder, []
    signal, plan = inference.encode(coder, astronaut, None, 700000, chosen.modem)
    for side in 1000, 16:
        monkeypatch.setattr(inference, "_TILE_SIDE", side)
        sent = inference.encode(coder, astronaut, None, 700000, chosen.modem)[0]
        results.append((sent, np.asarray(inference.decode(coder, signal, plan, None, astronaut.size), int)))
    assert np.allclose(results[0][0], results[1][0], atol=1e-3)
    assert np.abs(results[0][1] - results[1][1]).mean() < 1e-3


def test_a_pickle_is_not_taken_for_weights(cover, secret, key, tmp_path):
    torch.save({}, tmp_path / "weights")
    with pytest.raises(BadInputError, match="not a safetensors"):
        hide(secret, cover, passphrase=key, method="unet", weights=tmp_path / "weights")


@pytest.mark.slow
def test_without_torch_the_base_works_and_the_error_names_the_extra():
    script = """
import sys
sys.modules.update(torch=None, safetensors=None, accelerate=None)
import underpaint
from underpaint.showcase import bundled_photo
cat, key = bundled_photo("cat"), underpaint.Key(bytes(32))
print(underpaint.reveal(underpaint.hide(text="base", cover=cat, passphrase=key), passphrase=key).text)
for call, arguments, method in (underpaint.reveal, [cat], None), (underpaint.hide, [cat, cat], "unet"):
    try:
        call(*arguments, passphrase=key, method=method)
    except underpaint.UnderpaintError as error:
        print(error)
"""
    lines = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.splitlines()
    assert lines[0] == "base" and "nothing found" in lines[1] and 'pip install ".[neural]"' in lines[2]
