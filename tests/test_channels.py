import numpy as np
import pytest
from conftest import encoded
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from underpaint import BadInputError, degrade
from underpaint.channels import SERVICES, Channel
from underpaint.channels.operations import OPERATIONS
from underpaint.metrics import psnr

STEPS = "jpeg:60 webp:60 noise:4 saltpepper:0.02 blur:1 median:3 rotate:3 brightness:1.2 contrast:0.8 mirror"
STEPS += " gamma:1.2"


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
        ("instagram", (1080, 565)),
        ("trim:10+border:4", (2988, 988)),
        ("aspect:1", (1000, 1000)),
        ("signal", (1600, 533)),
    ],
)
def test_geometry(channel, size):
    assert degrade(Image.new("L", (3000, 1000)), channel).size == size


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_never_enlarges(cat, service):
    assert degrade(cat, service).size == cat.size


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_every_step_and_service_gives_a_picture_that_can_be_saved(cat, mode):
    picture = cat.resize((90, 60)).convert(mode)
    steps = [
        f"{name}:{each.limits[1] if each.limits[1] < 50 else max(each.limits[0], 20)}"
        if each.limits
        else name
        for name, each in OPERATIONS.items()
    ]
    for channel in *steps, *SERVICES:
        assert degrade(degrade(picture, channel), "jpeg:90").mode in ("L", "RGB")


def test_an_unfiltered_resizer_aliases_and_a_filtering_one_does_not():
    stripes = Image.fromarray(np.tile(np.uint8([0, 255]), (300, 450)))
    assert np.std(degrade(stripes, "unfiltered:290")) > 40 > 5 > np.std(degrade(stripes, "shrink:290"))


def test_signal_falls_back_to_a_smaller_size_for_a_large_png():
    grain = Image.fromarray(np.random.default_rng(0).integers(0, 9, (900, 1800, 3), np.uint8))
    assert degrade(grain, "signal").width == 1600 and degrade(grain, "signal-png").width == 1024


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
