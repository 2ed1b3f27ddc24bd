"""`ris-moe` and `prompt-free`, through the shipped weights and the real autoencoder, at the smallest size."""

import random
import shutil

import numpy as np
import pytest
import tiny_models
import torch
from conftest import encoded, random_bytes
from PIL import Image
from skimage import data

from underpaint import BadInputError, DoesNotFitError, NothingFoundError, capacity, degrade, hide, reveal
from underpaint.diffusion import stable
from underpaint.diffusion.bundled import BundledBackbone
from underpaint.diffusion.inversion import calibrate, invert
from underpaint.methods.ris_moe.networks import RisMoe
from underpaint.metrics import psnr
from underpaint.neural.weights import shipped
from underpaint.payload import seal
from underpaint.progress import listening

SIZE, CPU = 256, torch.device("cpu")
METHODS = "ris-moe", "prompt-free"


@pytest.fixture(scope="module")
def full(key):
    """Each method's picture, holding as many bytes as it can."""
    pictures = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(seal, "token_bytes", random.Random(1).randbytes)
        for method in METHODS:
            secret = random_bytes(capacity(method=method, size=SIZE).bytes)
            pictures[method] = secret, hide(secret, passphrase=key, method=method, size=SIZE)
    return pictures


@pytest.mark.parametrize("method", METHODS)
def test_bytes_come_back_exactly_after_jpeg(full, key, method):
    secret, hidden = full[method]
    assert hidden.image.size == (SIZE, SIZE)
    assert reveal(degrade(hidden, "jpeg:50"), passphrase=key, method=method).data == secret


@pytest.mark.parametrize("method", METHODS)
def test_a_receiver_with_other_arithmetic_reads_it(full, key, method):
    secret, hidden = full[method]
    threads = torch.get_num_threads()
    torch.set_num_threads(threads + 1)
    try:
        with torch.autocast("cpu", torch.bfloat16):
            assert reveal(hidden, passphrase=key, method=method).data == secret
    finally:
        torch.set_num_threads(threads)


@pytest.mark.parametrize("method", METHODS)
def test_a_wrong_key_or_a_plain_photo_finds_nothing(full, key, other_key, astronaut, method):
    for picture, tried in (
        (full[method][1], other_key),
        (astronaut.resize((SIZE, SIZE)), key),
        (astronaut.resize((99, 70)), key),
    ):
        with pytest.raises(NothingFoundError):
            reveal(picture, passphrase=tried, method=method)


def test_a_resized_picture_opens(full, key):
    secret, hidden = full["ris-moe"]
    assert reveal(degrade(hidden, "resize:0.6"), passphrase=key).data == secret
    secret, hidden = full["prompt-free"]
    assert (
        reveal(degrade(hidden, "resize:0.9"), passphrase=key, method="prompt-free", size=SIZE).data == secret
    )


@pytest.mark.parametrize("method", METHODS)
def test_one_byte_too_many_is_refused_and_so_is_an_odd_size(key, method):
    room = capacity(method=method, size="320x256").bytes
    with pytest.raises(DoesNotFitError) as refusal:
        hide(random_bytes(room + 1), passphrase=key, method=method, size=(320, 256))
    assert refusal.value.capacity == room
    for size in 100, 2048, "big", "512x", 0:
        with pytest.raises(BadInputError, match="--size"):
            hide(text="a", passphrase=key, method=method, size=size)


def test_two_messages_under_one_passphrase_get_different_covers(full, key):
    again = hide(text="another", passphrase=key, method="ris-moe", size=SIZE)
    assert psnr(again.image, full["ris-moe"][1].image) < 16


def test_a_photo_as_the_cover_is_needed_again(key, cat, astronaut):
    hidden = hide(text="whiskers", cover=cat, passphrase=key, method="ris-moe", size=(320, 256))
    assert reveal(hidden, passphrase=key, cover=encoded(cat, "JPEG", quality=95)).text == "whiskers"
    with pytest.raises(BadInputError, match="with --cover"):
        reveal(hidden, passphrase=key)
    with pytest.raises(NothingFoundError, match="cover differs"):
        reveal(hidden, passphrase=key, method="ris-moe", cover=astronaut)


def test_a_stable_diffusion_checkpoint_and_its_prompt_are_needed_again(key, tmp_path, monkeypatch):
    tiny_models.pipeline(tmp_path, "v_prediction").save_pretrained(tmp_path / "model")
    monkeypatch.setattr(stable, "STEPS", 5)
    given = {"passphrase": key, "method": "ris-moe", "backbone": str(tmp_path / "model")}
    hidden = hide(text="thorns", prompt="a rose", size=SIZE, survive="none", **given)
    assert reveal(hidden, prompt="a rose", **given).text == "thorns"
    with pytest.raises(BadInputError, match="with --backbone"):
        reveal(hidden, passphrase=key)
    with pytest.raises(BadInputError, match="reads no prompt"):
        hide(text="thorns", passphrase=key, method="ris-moe", prompt="a rose")


def test_other_weights_are_named_as_the_cause(full, key, tmp_path):
    other = RisMoe(**RisMoe.load(None, CPU).config)
    (tmp_path / "ris-moe.safetensors").write_bytes(other.to_file({})["ris-moe"])
    with pytest.raises(BadInputError, match="other weights"):
        reveal(full["ris-moe"][1], passphrase=key, weights=tmp_path)
    shutil.copy(shipped("cacm"), tmp_path / "ris-moe.safetensors")
    with pytest.raises(BadInputError, match="does not hold weights for ris-moe"):
        reveal(full["ris-moe"][1], passphrase=key, weights=tmp_path)


def test_a_picture_comes_back_in_its_shape_and_follows_the_style(key, cat, tmp_path):
    secret, colour = cat.crop((0, 0, 451, 173)).convert("L"), np.array([40, 70, 200])
    (tmp_path / "style").mkdir()
    Image.blend(
        Image.fromarray(data.grass()).convert("RGB"), Image.new("RGB", (512, 512), tuple(colour)), 0.6
    ).save(tmp_path / "style" / "blue.png")
    hidden = hide(secret, passphrase=key, method="prompt-free", size=SIZE, style=tmp_path / "style")
    red, _, blue = np.mean(hidden.image, axis=(0, 1))
    assert blue > red + 50
    (tmp_path / "style" / "blue.png").rename(tmp_path / "style" / "renamed.png")
    with_style = reveal(hidden, passphrase=key, method="prompt-free", style=tmp_path / "style").image
    assert (with_style.size, with_style.mode) == (secret.size, "L")
    assert psnr(secret, with_style) == pytest.approx(hidden.secret_psnr, abs=0.01)
    assert hidden.secret_psnr > 23
    assert psnr(secret, reveal(hidden, passphrase=key, method="prompt-free").image) > 20


def test_transparency_is_not_dropped_unasked(key, cat):
    translucent = cat.copy()
    translucent.putalpha(128)
    with pytest.raises(BadInputError, match="--fit"):
        hide(translucent, passphrase=key, method="prompt-free")


def test_a_listener_stops_the_work_and_nothing_is_written(key, tmp_path):
    def interrupt(label, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with listening(interrupt), pytest.raises(KeyboardInterrupt):
        hide(text="a", passphrase=key, method="prompt-free", size=SIZE, output=tmp_path / "out.png")
    assert not list(tmp_path.iterdir())


@torch.no_grad()
def test_calibration_beats_plain_inversion(key):
    backbone = BundledBackbone(None, CPU)
    start = backbone.keyed_noise(key, (128, 128))
    given = backbone.predictor(5), backbone.generate(start, 5), backbone.levels
    plain = (invert(*given) - start).square().mean()
    for through_model, gain in (False, 100), (True, 10):
        found = calibrate(*given, most_corrections=6, tolerance=1e-4, through_model=through_model)
        assert (found - start).square().mean() < plain / gain
