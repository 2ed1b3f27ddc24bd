"""`ris-moe` and `prompt-free`, through the shipped weights and the real autoencoder, at the smallest size."""

import random
import shutil

import pytest
import tiny_models
import torch
from conftest import encoded, random_bytes
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from skimage import data

from underpaint import BadInputError, DoesNotFitError, NothingFoundError, capacity, degrade, hide, reveal
from underpaint.carriers.diffusion import stable
from underpaint.carriers.diffusion.bundled import BundledBackbone
from underpaint.carriers.diffusion.inversion import calibrate, invert
from underpaint.carriers.diffusion.references import References
from underpaint.methods import method_named
from underpaint.methods.base import Options
from underpaint.methods.prompt_free import noise, style
from underpaint.methods.ris_moe import transceiver as ris_moe_transceiver
from underpaint.methods.ris_moe.header import BUNDLED, Header
from underpaint.methods.ris_moe.networks import RisMoe
from underpaint.metrics import psnr
from underpaint.neural.weights import shipped
from underpaint.payload import seal
from underpaint.progress import listening

pytestmark = [pytest.mark.slow, pytest.mark.hub]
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
    assert reveal(degrade(hidden, "jpeg:50"), passphrase=key).data == secret
    assert "can be recognised" in hidden.notes[0]


def test_a_repainted_photo_needs_only_the_passphrase_and_is_no_cover_for_another(key, other_key, cat):
    chosen = {"cover": cat, "method": "prompt-free", "size": (320, 256)}
    secret = random_bytes(capacity(**chosen).bytes)
    assert len(secret) >= 64
    hidden = hide(secret, passphrase=key, **chosen)
    assert (psnr(ImageOps.fit(cat, (320, 256)), hidden.image) > 18, hidden.notes) == (True, ())
    assert reveal(degrade(hidden, "jpeg:70"), passphrase=key).data == secret
    for method in "dense", "robust":
        with pytest.raises(BadInputError, match="already holds a secret"):
            hide(text="newer", cover=degrade(hidden, "jpeg:70"), passphrase=key, method=method)
    hide(text="another's", cover=hidden.image, passphrase=other_key, method="dense")


@torch.no_grad()
def test_the_shipped_restorer_lowers_a_damaged_latents_error(key):
    backbone = BundledBackbone(None, CPU)
    latents = backbone.generate(backbone.keyed_noise(key, (SIZE, SIZE)), 0)
    received = backbone.encode(degrade(backbone.decode(latents), "noise:12.75"))
    assert (backbone.restore(received) - latents).std() < 0.8 * (received - latents).std()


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
    for told in {"size": SIZE}, {"method": "prompt-free"}:
        assert reveal(degrade(hidden, "resize:0.9"), passphrase=key, **told).data == secret


@pytest.mark.parametrize("method", METHODS)
def test_one_byte_too_many_is_refused_and_so_is_an_odd_size(key, method):
    room = capacity(method=method, size="320x256").bytes
    with pytest.raises(DoesNotFitError) as refusal:
        hide(random_bytes(room + 1), passphrase=key, method=method, size=(320, 256))
    assert refusal.value.capacity == room
    for size in 100, 2048, "big", "512x", 0:
        with pytest.raises(BadInputError, match="a size"):
            hide(text="a", passphrase=key, method=method, size=size)


@torch.no_grad()
def test_two_messages_get_covers_that_differ_by_more_than_a_message(key, monkeypatch):
    monkeypatch.setattr(ris_moe_transceiver, "choice_of", lambda key: 0)  # even from one reference, cut alike
    with method_named("ris-moe").running(Options(device="cpu")) as backbone:
        first, second = (
            ris_moe_transceiver.Transceiver(
                backbone,
                Options(),
                key,
                Header(b"", BUNDLED, (SIZE // 64, SIZE // 64), 0, 0, nonce=random_bytes(8, seed)),
            )
            for seed in range(2)
        )
    stego = first.networks.hide(
        first.cover, torch.randn_like(first.cover).sign(), first.strength, first.boost
    )
    assert (first.cover - second.cover).std() > (stego - first.cover).std()


def test_a_photo_as_the_cover_is_needed_again(key, cat, astronaut):
    hidden = hide(text="whiskers", cover=cat, passphrase=key, method="ris-moe", size=(320, 256))
    assert reveal(hidden, passphrase=key, cover=encoded(cat, "JPEG", quality=95)).text == "whiskers"
    with pytest.raises(BadInputError, match=r"sender's photo.*--cover"):
        reveal(hidden, passphrase=key)
    with pytest.raises(NothingFoundError, match="cover differs"):
        reveal(hidden, passphrase=key, method="ris-moe", cover=astronaut)


def test_a_stable_diffusion_checkpoint_and_its_prompt_are_needed_again(key, tmp_path, monkeypatch):
    tiny_models.pipeline(tmp_path, "v_prediction").save_pretrained(tmp_path / "model")
    monkeypatch.setattr(stable, "STEPS", 5)
    chosen = {"passphrase": key, "method": "ris-moe", "backbone": str(tmp_path / "model")}
    hidden = hide(text="thorns", prompt="a rose", size=SIZE, survive="none", **chosen)
    assert reveal(hidden, prompt="a rose", **chosen).text == "thorns"
    with pytest.raises(BadInputError, match="--backbone"):
        reveal(hidden, passphrase=key)
    changed = tiny_models.pipeline(tmp_path, "v_prediction")
    changed.unet.conv_out.bias.data += 0.01
    changed.save_pretrained(tmp_path / "changed")
    with pytest.raises(BadInputError, match="another model than"):
        reveal(hidden, prompt="a rose", **chosen | {"backbone": str(tmp_path / "changed")})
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
    secret, photo = (
        cat.crop((0, 0, 451, 173)).convert("L"),
        Image.fromarray(data.coffee()).resize((SIZE, SIZE)),
    )
    chosen = {"passphrase": key, "method": "prompt-free"}
    photo.save(tmp_path / "coffee.png")
    hidden = hide(secret, size=SIZE, style=tmp_path, survive="none", **chosen)
    assert psnr(photo, hidden.image) > 17
    assert hidden.secret_psnr > 21
    (tmp_path / "coffee.png").rename(tmp_path / "renamed.png")
    with_style = reveal(hidden, style=tmp_path, **chosen).image
    assert (with_style.size, with_style.mode) == (secret.size, "L")
    assert psnr(secret, with_style) == pytest.approx(hidden.secret_psnr, abs=0.01)
    (tmp_path / "renamed.png").unlink()
    assert 17 < psnr(secret, reveal(hidden, **chosen).image) < hidden.secret_psnr
    photo.save(tmp_path / "saved again.jpg", quality=95)
    assert psnr(secret, reveal(hidden, style=tmp_path, **chosen).image) > hidden.secret_psnr - 1


def test_a_receiver_without_the_style_is_told(key, tmp_path, monkeypatch):
    chosen = {"passphrase": key, "method": "prompt-free"}
    Image.fromarray(data.coffee()).resize((SIZE, SIZE)).save(tmp_path / "coffee.png")
    hidden = hide(b"styled", size=SIZE, style=tmp_path, survive="none", **chosen)
    # Without the photo the header still opens, and a long body often does not.
    monkeypatch.setattr(noise, "to_bytes", lambda body, variance, length, key: bytes(length))
    with pytest.raises(BadInputError, match="needs the sender's photos"):
        reveal(hidden, **chosen)


def test_a_miss_mentions_the_style(key):
    with pytest.raises(NothingFoundError, match="--style"):
        reveal(Image.new("RGB", (SIZE, SIZE)), passphrase=key, method="prompt-free")


def test_the_secret_is_never_its_own_style(cat, astronaut, tmp_path):
    cat.resize((300, 200)).convert("L").save(tmp_path / "copy.jpg", quality=50)
    with pytest.raises(BadInputError, match="other than the secret"):
        style.pick(tmp_path, cat, (SIZE, SIZE))
    astronaut.save(tmp_path / "other.png")
    assert {style.pick(tmp_path, cat, (512, SIZE)).name for _ in range(10)} == {"other.png"}


@given(st.integers(0, 2**32 - 1), *[st.sampled_from(range(32, 129, 8))] * 2)
@settings(max_examples=15)
def test_a_reference_of_any_size_is_recognised_through_noise(choice, rows, columns):
    references = References.load(None, CPU)
    view = references.view(choice, rows, columns).latents
    assert view.shape == (1, 4, rows, columns)
    found = references.nearest(
        view + 0.4 * torch.randn(view.shape, generator=torch.Generator().manual_seed(0))
    )[1]
    assert torch.equal(references.view(found, rows, columns).latents, view)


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
    start, trajectory = backbone.keyed_noise(key, (128, 128)), backbone.trajectory(5, (128, 128))
    latents = trajectory.sample(start)
    plain = (invert(trajectory, latents) - start).square().mean()
    for through_model, gain in (False, 100), (True, 10):
        found = calibrate(
            trajectory, latents, most_corrections=6, tolerance=1e-4, through_model=through_model
        )
        assert (found - start).square().mean() < plain / gain
