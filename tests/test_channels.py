import numpy as np
import pytest
from conftest import encoded
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from underpaint import BadInputError, degrade
from underpaint.channels import SERVICES, Channel
from underpaint.metrics import psnr

STEPS = "jpeg:60 webp:60 noise:4 saltpepper:0.02 blur:1 median:3 rotate:3 brightness:1.2 contrast:0.8 mirror"


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
@pytest.mark.parametrize("step", STEPS.split())
def test_each_step_changes_any_kind_of_picture(cat, mode, step):
    picture = cat.resize((90, 60)).convert(mode)
    if "A" in mode:
        picture.putalpha(200)
    assert 12 < psnr(picture, degrade(picture, step)) < 50


@pytest.mark.parametrize(
    ("channel", "size"),
    [
        ("resize:0.5", (1500, 500)),
        ("crop:0.1", (300, 100)),
        ("rotate:90", (1000, 3000)),
        ("signal", (1600, 533)),
    ],
)
def test_geometry(channel, size):
    assert degrade(Image.new("L", (3000, 1000)), channel).size == size


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_never_enlarges(cat, service):
    assert degrade(cat, service).size == cat.size


def test_noise_has_its_sigma_and_follows_the_seed():
    grey = Image.new("RGB", (200, 200), "grey")
    assert np.std(np.asarray(degrade(grey, "noise:5"))) == pytest.approx(5, abs=0.1)
    assert degrade(grey, "noise:5") == degrade(grey, "noise:5") != degrade(grey, "noise:5", seed=1)


def test_a_jpeg_channel_saved_as_jpeg_is_compressed_once(cat, tmp_path):
    degrade(cat, "jpeg:40", output=tmp_path / "out.jpg")
    assert (tmp_path / "out.jpg").read_bytes() == encoded(cat, "JPEG", quality=40)


@pytest.mark.parametrize(
    "text", ["", "jpeg", "jpeg:0", "jpeg:50.5", "median:4", "noise:nan", "mirror:1", "x:1"]
)
def test_a_bad_channel_is_refused(text):
    with pytest.raises(BadInputError):
        Channel.parse(text)


@given(
    st.lists(st.sampled_from(["jpeg", "resize", "signal", ":", "+", "0.5", "50", "-", "e9", " "])).map(
        "".join
    )
)
def test_any_text_parses_or_is_refused(text):
    try:
        assert Channel.parse(text).steps
    except BadInputError as error:
        assert "\n" not in str(error)
