"""`robust` as a whole, and format 1, which serves known routes and the longest secrets."""

import numpy as np
import pytest
from conftest import encoded, random_bytes
from PIL import Image

from underpaint import (
    BadInputError,
    DoesNotFitError,
    NewerFormatError,
    NothingFoundError,
    capacity,
    degrade,
    hide,
    reveal,
)
from underpaint.carriers.spectral import layout, receiver
from underpaint.metrics import psnr, ssim

SECRET = random_bytes(256)


@pytest.fixture(scope="module")
def hidden(astronaut, key):
    return hide(SECRET, astronaut, passphrase=key)


@pytest.mark.parametrize(
    "channel",
    [
        *("none", "jpeg:50", "webp:75", "resize:0.75+jpeg:70", "resize:0.5", "noise:5", "blur:1"),
        *("rotate:90", "rotate:180", "rotate:270+jpeg:70", "mirror", "mirror+rotate:90"),
        *("contrast:0.8", "brightness:0.85", "resize:1.7+jpeg:60"),
    ],
)
def test_the_secret_survives(hidden, key, channel):
    assert reveal(degrade(hidden, channel, seed=7), passphrase=key).data == SECRET


@pytest.fixture(scope="module")
def routed(astronaut, key):
    return hide(SECRET, astronaut, passphrase=key, survive=["resize:0.75+jpeg:60", "webp:75", "resize:0.5"])


@pytest.mark.parametrize(
    "channel", ["resize:0.75+jpeg:60", "mirror+rotate:90", "contrast:0.8", "border:25+jpeg:85", "screenshot"]
)
def test_a_known_route_outlasts_turns_and_flat_surroundings(routed, key, channel):
    assert reveal(degrade(routed, channel), passphrase=key).data == SECRET


def test_the_picture_looks_like_its_cover_and_more_so_on_a_known_route(hidden, routed, astronaut):
    assert hidden.psnr == psnr(astronaut, hidden.image) > 39
    assert ssim(astronaut, hidden.image) > 0.97
    assert routed.psnr > 43 and ssim(astronaut, routed.image) > 0.99


def test_a_shorter_secret_is_gentler(hidden, routed, astronaut, key):
    assert hide(text="hi", cover=astronaut, passphrase=key).psnr > hidden.psnr + 0.5
    assert hide(text="hi", cover=astronaut, passphrase=key, survive=routed.survives).psnr > routed.psnr + 2


def test_the_change_keeps_out_of_a_sky(cat, key):
    cover = cat.copy()
    cover.paste((120, 160, 220), (0, 0, cat.width, 100))
    change = np.asarray(hide(SECRET[:100], cover, passphrase=key).image, float) - np.asarray(cover)
    assert change[:90].std() < min(0.9, 0.5 * change[110:].std())


def test_a_wrong_key_and_a_clean_photo_look_the_same(hidden, astronaut, key, other_key):
    messages = set()
    for picture, guess in (hidden, other_key), (astronaut, key):
        with pytest.raises(NothingFoundError) as caught:
            reveal(picture, passphrase=guess)
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_two_pictures_of_one_secret_differ(hidden, astronaut, key):
    again = hide(SECRET, astronaut, passphrase=key)
    first, second = (
        np.ravel(np.asarray(one.image, float) - np.asarray(astronaut)) for one in (hidden, again)
    )
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.15


@pytest.mark.slow
def test_capacity_is_exactly_what_hide_takes(cat, key):
    room = capacity(cat).bytes
    assert reveal(hide(random_bytes(room), cat, passphrase=key), passphrase=key).data == random_bytes(room)
    for size in room + 1, 10**6:
        with pytest.raises(DoesNotFitError, match=f"holds {room}") as caught:
            hide(random_bytes(size), cat, passphrase=key)
        assert caught.value.capacity == room


@pytest.mark.slow
def test_capacity_follows_the_channel(cat, key):
    harsh = "resize:0.5+jpeg:50"
    assert capacity(cat, survive=harsh).bytes < capacity(cat).bytes < capacity(cat, survive="jpeg:90").bytes
    hidden = hide(text="harsh", cover=cat, passphrase=key, survive=harsh)
    assert reveal(degrade(hidden, harsh), passphrase=key).text == "harsh"


def test_an_impossible_channel_is_refused(cat):
    with pytest.raises(BadInputError, match="cannot survive"):
        capacity(cat, survive="brightness:0")
    assert capacity(cat, survive="crop:0.05").bytes == 0


@pytest.mark.parametrize("channel", ["crop:0.8", "rotate:5"])
def test_a_route_may_cut_or_turn_the_picture(cat, key, channel):
    secret = random_bytes(capacity(cat, survive=channel).bytes)
    sent = degrade(hide(secret, cat, passphrase=key, survive=channel), channel)
    assert len(secret) > 200 and reveal(sent, passphrase=key).data == secret


@pytest.mark.slow
def test_a_large_photo_survives_any_shrinking_from_1080_up(astronaut, cat, key):
    cover = Image.new("RGB", (2048, 1324))
    for left in range(0, 2048, 451):
        for top, photo in (0, astronaut), (512, cat), (812, astronaut):
            cover.paste(photo, (left, top))
    hidden = hide(random_bytes(3000), cover, passphrase=key, format="jpg")
    for side in 1080, 1111, 1600, 2048:
        assert reveal(degrade(hidden, f"shrink:{side}+jpeg:70"), passphrase=key).data == random_bytes(3000)


@pytest.mark.slow
def test_grey_stays_grey_and_transparency_stays(cat, key):
    assert hide(b"x", cat.convert("L"), passphrase=key).image.mode == "L"
    assert not np.ptp(
        np.asarray(hide(b"x", cat.convert("L").convert("RGB"), passphrase=key).image), axis=2
    ).any()
    cutout = cat.convert("RGBA")
    cutout.paste((9, 9, 9, 0), (0, 0, 100, 300))
    hidden = hide(b"x", cutout, passphrase=key)
    assert hidden.image.getchannel("A") == cutout.getchannel("A")
    assert reveal(encoded(hidden.image.convert("RGB"), "JPEG"), passphrase=key).data == b"x"
    with pytest.raises(BadInputError, match="transparency"):
        hide(b"x", cutout, passphrase=key, format="jpg")


@pytest.mark.parametrize(("size", "reason"), [((300, 300), "texture"), ((30, 30), "too small")])
def test_a_hopeless_cover_is_refused_with_the_reason(key, size, reason):
    with pytest.raises(DoesNotFitError, match=reason):
        hide(b"x", Image.new("RGB", size, "black"), passphrase=key)


@pytest.mark.slow
def test_fit_makes_a_picture_small_enough(astronaut, cat, key):
    with pytest.raises(DoesNotFitError, match="--fit"):
        hide(cat, astronaut, passphrase=key, survive="jpeg:85")
    hidden = hide(cat, astronaut, passphrase=key, survive="jpeg:85", fit=True)
    secret = reveal(hidden, passphrase=key)
    assert secret.name == "secret.avif" and secret.image.size == hidden.refit.size
    assert psnr(cat, secret.image.resize(cat.size)) == pytest.approx(hidden.refit.psnr)
    assert hidden.refit.psnr > 28


def test_a_newer_format_asks_for_an_upgrade(routed, key, monkeypatch):
    monkeypatch.setattr(layout.Header, "VERSION", 0)
    with pytest.raises(NewerFormatError):
        reveal(routed, passphrase=key)


def test_a_header_decoded_wrongly_from_noise_is_not_called_a_newer_format(key):
    garbage = layout.header_code().encode(np.unpackbits(np.frombuffer(random_bytes(14), np.uint8)))
    llrs = 4 - 8.0 * garbage
    with pytest.raises(NewerFormatError):
        receiver._decode_header(llrs, key)
    llrs[::7] *= -0.2
    assert receiver._decode_header(llrs, key) is None


@pytest.mark.parametrize("box", [(0, 0, 512, 511.4), (0, 0, 511.4, 512)])
def test_a_resizer_may_round_away_part_of_a_pixel(routed, key, box):
    shrunk = routed.image.resize((384, 384), Image.Resampling.LANCZOS, box)
    assert reveal(encoded(shrunk, "JPEG", quality=70), passphrase=key).data == SECRET
