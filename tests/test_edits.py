"""Format 2 of `robust`: what people and their apps do to a picture."""

import numpy as np
import pytest
from conftest import encoded, random_bytes
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageDraw, ImageOps
from skimage import data

from underpaint import DoesNotFitError, NewerFormatError, NothingFoundError, capacity, degrade, hide, reveal
from underpaint.carriers.surroundings import photo_boxes
from underpaint.carriers.tiled import beacon, layout, local_spectrum, mdct
from underpaint.channels import SERVICES
from underpaint.errors import UnreadableError

SECRET = random_bytes(128)


@pytest.fixture(scope="module")
def photo(astronaut, cat):
    """Large enough for services to shrink it. The coffee is Rachel Michetti's, CC0, from scikit-image."""
    cover = Image.new("RGB", (1112, 812))
    for part, place in (astronaut, (0, 0)), (Image.fromarray(data.coffee()), (512, 0)), (cat, (0, 512)):
        cover.paste(part, place)
    cover.paste(ImageOps.mirror(astronaut).resize((661, 412)), (451, 400))
    return cover


@pytest.fixture(scope="module")
def hidden(photo, key):
    return hide(SECRET, encoded(photo, "JPEG", quality=90), passphrase=key)


@pytest.fixture(scope="module")
def posted(hidden):
    return degrade(hidden, "shrink:1080+jpeg:70")


def test_a_short_secret_gets_the_toughest_protection_unseen(hidden):
    assert hidden.protection.name == "edits" and "screenshots" in hidden.protection.survives
    assert hidden.psnr > 41


@pytest.mark.parametrize(
    "edit",
    [
        *("trim:2", "border:35", "screenshot", "caption", "straighten:3", "corner:0.71", "aspect:0.5625"),
        *("rotate:137", "mirror+rotate:90", "gamma:1.5", "sepia", "colours:256", "shrink:640"),
        "crop:0.8+resize:2.3",
    ],
)
def test_the_secret_outlasts_an_edit(posted, key, edit):
    assert reveal(degrade(posted, f"{edit}+jpeg:80"), passphrase=key).data == SECRET


@pytest.mark.slow
@pytest.mark.parametrize("service", SERVICES)
def test_the_secret_outlasts_being_forwarded(hidden, key, service):
    assert reveal(degrade(hidden, f"{service}+instagram"), passphrase=key).data == SECRET


def test_a_photo_beside_another_in_a_large_screenshot_is_read(posted, astronaut, key):
    screen = Image.new("RGB", (2880, 1800), (30, 32, 36))
    screen.paste(posted.resize((800, 584)), (1900, 200))
    screen.paste(astronaut.resize((400, 400)), (200, 1200))
    assert reveal(screen, passphrase=key).data == SECRET


@pytest.mark.slow
def test_a_damaged_picture_asks_for_a_better_copy(photo, key, other_key):
    # A third of the area has enough of the beacon, and too little of so long a secret.
    wreck = degrade(
        hide(random_bytes(capacity(photo, survive="forwarding").bytes), photo, passphrase=key), "crop:0.55"
    )
    with pytest.raises(UnreadableError, match=r"too damaged.*better copy"):
        reveal(wreck, passphrase=key)
    with pytest.raises(NothingFoundError, match="nothing found"):
        reveal(wreck, passphrase=other_key)


@pytest.mark.slow
def test_each_level_takes_its_room_and_no_more(photo, key):
    levels = capacity(photo).levels
    assert [room.protection.name for room in levels] == ["edits", "light-edits", "forwarding", "sharing"]
    assert [room.bytes for room in levels] == sorted({room.bytes for room in levels})
    for room in levels[:2]:
        assert hide(random_bytes(room.bytes), photo, passphrase=key).protection == room.protection
    assert capacity(photo, survive="edits").bytes == levels[0].bytes
    with pytest.raises(DoesNotFitError, match=f"holds {levels[0].bytes}") as caught:
        hide(random_bytes(levels[0].bytes + 1), photo, passphrase=key, survive="edits")
    assert caught.value.remedies[0].change == {"survive": "light-edits"}


@pytest.mark.slow
def test_a_refusal_names_a_service_that_takes_the_secret(photo, key):
    cover = photo.resize((2000, 1460))
    secret = random_bytes(capacity(cover).bytes * 5 // 4)
    with pytest.raises(DoesNotFitError) as caught:
        hide(secret, cover, passphrase=key)
    (change,) = [remedy.change for remedy in caught.value.remedies if remedy.change.get("survive")]
    sent = degrade(hide(secret, cover, passphrase=key, **change), change["survive"])
    assert reveal(sent, passphrase=key).data == secret


def test_a_tall_photo_outlasts_instagrams_crop(photo, key):
    tall = degrade(photo, "aspect:0.5625")
    sent = degrade(hide(SECRET, tall, passphrase=key, survive="instagram"), "instagram")
    assert sent.width / sent.height == pytest.approx(0.8, abs=0.01)
    assert reveal(sent, passphrase=key).data == SECRET


@pytest.mark.slow
@pytest.mark.parametrize("survive", [None, "jpeg:80"])
def test_transparent_corners_may_be_flattened_on_any_colour(astronaut, key, survive):
    cover, mask = astronaut.copy(), Image.new("L", astronaut.size)
    ImageDraw.Draw(mask).rounded_rectangle((0, 0, 511, 511), 90, 255)
    cover.putalpha(mask)
    secret = random_bytes(capacity(cover, survive=survive).bytes)
    marked = hide(secret, cover, passphrase=key, survive=survive).image
    for colour in "black", "white", "magenta":
        flat = Image.alpha_composite(Image.new("RGBA", cover.size, colour), marked).convert("RGB")
        assert reveal(encoded(flat, "JPEG", quality=80), passphrase=key).data == secret


def wide_profile():
    """sRGB with its red and blue moved apart, as in a wider gamut."""
    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    for tag, colourant in (
        (b"rXYZ", (0.515, 0.241, -0.001)),
        (b"gXYZ", (0.292, 0.692, 0.042)),
        (b"bXYZ", (0.157, 0.067, 0.784)),
    ):
        entry = profile.index(tag)
        start = int.from_bytes(profile[entry + 4 : entry + 8]) + 8
        profile[start : start + 12] = (np.array(colourant) * 65536).astype(">i4").tobytes()
    return bytes(profile)


@pytest.mark.slow
def test_a_full_display_p3_photo_outlasts_conversion_to_srgb(astronaut, key):
    cover = encoded(astronaut, "PNG", icc_profile=wide_profile())
    secret = random_bytes(capacity(cover).bytes)
    marked = hide(secret, cover, passphrase=key)
    assert len(secret) > 300 and degrade(marked, "srgb").tobytes() != marked.image.tobytes()
    for route in "signal-desktop", "jpeg:70":
        assert reveal(degrade(marked, route), passphrase=key).data == secret


def test_the_spectrum_shows_no_peaks(hidden, photo):
    def second_moment(picture):
        plane = beacon.whitened(np.asarray(picture.convert("L").resize((1080, 789)), np.float32))
        ratio = local_spectrum.over_local_mean(np.square(np.abs(np.fft.rfft2(plane))))[20:130, 50:170]
        return np.square(ratio / ratio.mean()).mean()

    assert second_moment(hidden.image) < second_moment(photo) + 0.2


def test_a_newer_format_asks_for_an_upgrade(hidden, key, monkeypatch):
    monkeypatch.setattr(layout.Header, "VERSION", 1)
    with pytest.raises(NewerFormatError):
        reveal(hidden, passphrase=key)


@given(st.integers(1, 3000))
def test_a_word_gives_its_secret_back(key, length):
    word = layout.to_word(random_bytes(length), key)
    bits = layout.code_for(layout.size_class(length)).decode(8 - 16.0 * word)
    assert layout.from_word(np.packbits(bits).tobytes(), key) == random_bytes(length)


@given(st.integers(0, 10**6))
def test_one_sure_mistake_does_not_stop_the_decoder(key, place):
    word = layout.to_word(SECRET, key)
    llrs = 40 - 80.0 * word
    llrs[-1 - place % len(llrs)] *= -1
    bits = layout.code_for(layout.size_class(len(SECRET))).decode(llrs)
    assert layout.from_word(np.packbits(bits).tobytes(), key) == SECRET


@given(st.integers(1, 4), st.integers(1, 4), st.sampled_from([(8, 8), (24, 15)]))
def test_the_lapped_transform_is_orthonormal(rows, columns, shape):
    hop, kept = shape
    coefficients = np.random.default_rng(0).standard_normal((rows, columns, kept, kept), np.float32)
    plane = mdct.synthesise(coefficients, hop)
    assert mdct.analyse(plane, hop, kept) == pytest.approx(coefficients, abs=1e-4)
    assert np.square(plane).sum() == pytest.approx(np.square(coefficients).sum(), rel=1e-4)


@given(
    st.tuples(*[st.integers(0, 90)] * 4).filter(lambda sides: sum(sides) > 60), st.sampled_from([0, 240, 255])
)
def test_a_photo_is_found_in_flat_surroundings_to_the_pixel(cat, sides, ground):
    framed = degrade(ImageOps.expand(cat.convert("L"), sides, ground), "jpeg:80")
    assert (sides[0], sides[1], sides[0] + cat.width, sides[1] + cat.height) in photo_boxes(framed)
