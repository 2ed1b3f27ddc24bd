"""The work behind the page, without a server or a browser."""

import io
import zipfile

import pytest
from conftest import encoded, random_bytes
from PIL import Image, ImageCms

import underpaint
from underpaint.errors import BadInputError, NothingFoundError, UnreadableError
from underpaint.pictures import read_picture
from underpaint.web import archives, jobs, messages
from underpaint.web.previews import comparison


def test_files_travel_anywhere_in_a_message():
    fields = {"one": b"a\nb", "many": [{"data": b""}, {"data": b"cd"}], "text": "$file"}
    assert messages.decode(messages.encode(fields)) == fields
    with pytest.raises(BadInputError, match="malformed"):
        messages.decode(b'{"a": {"$file": [0, 3]}, "b": {"$file": [0, 3]}}\nabc')


@pytest.mark.parametrize(
    ("passphrase", "weak"),
    [
        ("a a a a a", True),
        ("one two three four five", True),
        ("password " * 20, True),
        ("qwertyuiopasdfghjklzxcvbnm12345", True),
        ("   ", True),
        ("IHmdnWH9bzYVje5ExsHSy0Q4ZEUMURU", False),
        ("unlaced removable laborer onboard semantic", False),
    ],
)
def test_a_passphrase_is_judged_by_how_soon_it_is_guessed(passphrase, weak):
    assert jobs.judge_passphrase(passphrase) == {"weak": weak}


def test_a_suggested_passphrase_is_fresh_and_strong():
    first, second = (jobs.suggest_passphrase()["passphrase"] for _ in range(2))
    assert first != second and not jobs.judge_passphrase(first)["weak"]


@pytest.mark.parametrize(("data", "is_text"), [(b"from a pipe\n", True), (b"\0\xff", False)])
def test_nameless_text_is_shown_as_text(cat, data, is_text):
    hidden = underpaint.hide(data, cat.resize((64, 64)), passphrase="p", method="dense")
    (secret,) = jobs.reveal([hidden.data], "p")["secrets"]
    assert (secret["data"], secret["is_text"]) == (data, is_text)


@pytest.mark.parametrize("method", ["dense", "stealth"])
def test_the_format_is_the_one_that_the_api_picks(cat, method):
    cover = encoded(cat, "WEBP", lossless=True)
    (picture,) = jobs.hide(b"hi", method, [cover], ["cat.webp"], passphrase="p")["pictures"]
    assert picture["name"] == "cat-1.webp" and picture["data"][8:12] == b"WEBP"


def test_a_secret_that_is_there_but_unreadable_keeps_the_engines_words(monkeypatch, cat):
    def find(picture, **settings):
        raise UnreadableError("this picture has a secret, but is turned") if picture else NothingFoundError()

    monkeypatch.setattr(underpaint.api, "find", find)
    with pytest.raises(UnreadableError) as failure:
        jobs.reveal([b"", b"turned"], "p", cover=b"another")
    told = messages.failure(failure.value)
    assert told["error"] == "this picture has a secret, but is turned"
    assert [remedy["supply"] for remedy in told["remedies"]] == ["cover"]


def test_a_miss_in_a_jpeg_is_not_offered_what_no_jpeg_can_hold(cat):
    with pytest.raises(NothingFoundError) as failure:
        jobs.reveal([encoded(cat.resize((64, 64)), "JPEG")], "p")
    offered = [(remedy.supply, remedy.change) for remedy in failure.value.remedies]
    assert offered == [("passphrase", {}), (None, {"method": "prompt-free"})]


@pytest.mark.slow
def test_a_sender_can_try_an_album_that_only_its_address_can_read(cat, astronaut):
    to, covers = (
        str(underpaint.Identity.generate().address),
        [encoded(each, "PNG") for each in (cat, astronaut)],
    )
    album = jobs.hide(random_bytes(40), "robust", covers, ["a", "b"], "notes", to=to, spare=1)
    found = jobs.trial([each["data"] for each in album["pictures"]], "robust", channel="whatsapp", to=to)
    assert (found["survived"], found["secret"], found["note"]) == (True, None, "2 of 2 copies were read.")


@pytest.mark.slow
def test_an_album_that_takes_one_photo_is_shown_and_tried_as_a_picture(cat, astronaut):
    made = jobs.hide(
        b"hi", "robust", [encoded(each, "PNG") for each in (cat, astronaut)], ["a", "b"], passphrase="p"
    )
    (picture,) = made["pictures"]
    assert made["archive"] is None and picture["before"]
    assert (
        jobs.trial([picture["data"]], "robust", channel="signal", passphrase="p")["secret"]["data"] == b"hi"
    )


@pytest.mark.parametrize(
    ("damage", "protection", "demands"),
    [
        ({"channel": "whatsapp"}, "sharing", ["whatsapp"]),
        ({"channel": "caption"}, "sharing", ["light-edits"]),
        ({"channel": "caption"}, "light-edits", ["edits"]),
        ({"crop": [0, 0, 0.5, 0.5]}, "sharing", ["edits"]),
        ({"crop": [0, 0, 0.5, 0.5]}, "edits", []),
    ],
)
def test_a_failed_trial_offers_only_what_is_stronger(cat, damage, protection, demands):
    empty = encoded(cat.resize((64, 64)), "PNG")
    found = jobs.trial([empty], "robust", protection, passphrase="p", **damage)
    assert [remedy["change"]["survive"] for remedy in found["remedies"]] == demands


def test_a_zip_file_gives_only_its_pictures():
    files = {"trip/a.JPG": b"1", "../b.png": b"2", "__MACOSX/._a.jpg": b"3", "notes.txt": b"4"}
    assert archives.pictures_in_zip(archives.zipped(files)) == [("a.JPG", b"1")]


def test_a_zip_file_that_is_damaged_or_too_large_is_refused(monkeypatch):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.png", bytes(2000))
    with pytest.raises(BadInputError, match="damaged"):
        archives.pictures_in_zip(stream.getvalue()[:-30])
    monkeypatch.setattr(archives, "MAX_REQUEST_BYTES", 1999)
    with pytest.raises(BadInputError, match="holds over"):
        archives.pictures_in_zip(stream.getvalue())


def test_one_changed_level_in_a_large_photo_shows_brightly():
    cover = Image.new("RGB", (3000, 200), "grey")
    result = cover.copy()
    result.putpixel((1500, 100), (128, 129, 128))
    views = comparison(cover, result)
    assert read_picture(views["change"]).getextrema()[1] > 128
    assert read_picture(views["close_change"]).getbbox() == (450, 100, 451, 101)


def test_a_preview_keeps_the_profile(cat):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    seen = jobs.look(encoded(cat.resize((2000, 100)), "TIFF", icc_profile=profile))
    shown = Image.open(io.BytesIO(seen["preview"]))
    assert (seen["size"], shown.size, shown.info["icc_profile"]) == ((2000, 100), (1400, 70), profile)
