"""The Hide tab, and what holds for the whole page."""

import io
import json
import re
import zipfile

import pytest
from browsing import (
    MARKS,
    MARKUP,
    assert_accessible,
    browser,
    choose,
    download,
    drop,
    error_in,
    hide,
    opened,
    page,
    paste,
    pick_method,
    reveal,
    server,
)
from conftest import encoded, random_bytes
from hub_server import stand_in_hub
from PIL import Image
from playwright.sync_api import expect
from serving import eventually, served, workers_of

import underpaint

__all__ = ["browser", "page", "server"]
pytestmark = MARKS


@pytest.fixture(scope="module")
def tiny(cat):
    return encoded(cat.resize((64, 64)), "PNG")


def test_hide_compare_damage_download_and_reveal(page, astronaut):
    assert page.locator("#goals input:visible").count() == 3
    drop(page, "#cover", {"<b>a.jpg": encoded(astronaut, "JPEG", quality=92)})
    page.fill("#message", MARKUP)
    page.click("#suggest")
    expect(page.locator("#hide .spelled")).to_have_text(re.compile(r"^\S+( \S+){5}$"))
    expect(page.locator("#cover .chosen span")).to_contain_text("<b>a.jpg")
    expect(page.locator("#levels .reached")).to_contain_text("cropping")
    assert_accessible(page)
    page.click("#hide-form .primary")
    for words in (
        "JPEG, 512",
        "It survives",
        "This picture and the passphrase",
        re.compile(r"is [a-z ]+ \(\d+ dB"),
    ):
        expect(page.locator("#summary")).to_contain_text(words)

    page.fill("#wipe", "20")
    expect(page.locator("#before")).to_have_css("clip-path", "inset(0px 80% 0px 0px)")
    page.click("text=What changed")
    expect(page.locator("#gain")).to_contain_text("amplified")
    for button, what in ("Try it", "Signal"), ("A screenshot", "a screenshot"), ("A caption", "a caption"):
        page.click(f"#share >> text='{button}'")
        expect(page.locator(".verdict")).to_have_text(f"It survived {what}.")
    page.click("#crop")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator(".verdict")).to_have_text("It survived a crop to 66% of its area.")
    assert page.text_content("#shared pre") == MARKUP
    assert_accessible(page)
    page.locator("#cropper").scroll_into_view_if_needed()
    page.drag_and_drop(
        *["#cropper"] * 2, source_position={"x": 5, "y": 5}, target_position={"x": 25, "y": 25}
    )
    expect(page.locator(".verdict")).to_have_text("It did not survive a crop to 1% of its area.")

    _, picture = download(page, "#download")
    passphrase = page.inner_text("#hide .spelled")
    assert underpaint.reveal(picture, passphrase=passphrase).text == MARKUP
    page.fill("#message", "another message")
    expect(page.locator("#download")).to_be_hidden()
    page.click("text=Go back to it")
    assert download(page, "#download")[1] == picture and page.input_value("#message") == MARKUP

    reveal(page, picture, passphrase)
    expect(page.locator("#revealed pre")).to_be_visible()
    assert page.text_content("#revealed pre") == MARKUP and page.locator("#revealed img").count() == 0
    page.press("#reveal-passphrase", "x")
    expect(page.locator("#revealed")).to_be_empty()


def test_the_room_left_is_exact_and_a_fragile_file_returns_whole(page, cat):
    cover = cat.resize((64, 64))
    room = underpaint.capacity(cover, method="dense").bytes
    page.click("text=Most room")
    choose(page, "#cover", "cover.tiff", encoded(cover, "TIFF"))
    secret = random_bytes(room - len("a.html"))
    drop(page, "#message", {"a.html": secret})
    expect(page.locator("#room")).to_have_text(f"1 byte too many; it holds {room:,} bytes.")
    hide(page, "a a a a a")
    expect(error_in(page, "#hide-form")).to_contain_text(re.compile(f"holds ({room}|{room:,})"))
    expect(page.locator("#advice")).to_contain_text("can be guessed")

    drop(page, "#secret-box", {"a.html": secret[1:]})
    expect(page.locator("#room")).to_have_text(f"0 bytes left of {room:,} bytes")
    hide(page)
    page.click("#share >> text='Try it'")
    expect(page.locator(".verdict")).to_contain_text("did not survive")
    page.click("text=Hide it with “Survive sharing”")
    error_in(page, "#share")
    expect(page.locator("[name=method][value=dense]")).to_be_checked()
    assert page.input_value("[name=survive]") == ""
    name, picture = download(page, "#download")
    reveal(page, picture)
    assert (name, download(page, "#revealed .save")) == ("cover-1.tif", ("a.html", secret[1:]))


def test_a_file_that_is_too_large_has_a_remedy_one_click_away(page, cat):
    secret = random_bytes(30_000)
    choose(page, "#cover", "cat.jpg", encoded(cat, "JPEG"))
    choose(page, "#secret-file", "report.pdf", secret)
    hide(page)
    error = error_in(page, "#hide-form")
    assert "shrink" not in error.inner_text().lower()
    assert_accessible(page)
    error.get_by_role("button", name="dense").click()
    expect(page.locator("#summary")).to_contain_text("as a file")
    expect(page.locator("[name=method][value=dense]")).to_be_checked()
    assert underpaint.reveal(download(page, "#download")[1], passphrase="words").data == secret


def test_a_fitted_picture_is_told_of_its_format_name_and_loss(page, tiny, astronaut):
    page.click("text=Most room")
    choose(page, "#cover", "cover.png", tiny)
    choose(page, "#secret-file", "portrait.png", encoded(astronaut, "PNG"))
    expect(page.locator("#secret-box")).to_have_class(re.compile("too-much"))
    page.check("[name=fit]")
    expect(page.locator("#room")).to_contain_text("will be shrunk")
    expect(page.locator("#secret-box")).not_to_have_class(re.compile("too-much"))
    hide(page)
    expect(page.locator("#summary")).to_contain_text(
        re.compile(r"AVIF.+“portrait.avif”.+comes back [a-z ]+ \(\d+ dB")
    )


def test_each_empty_field_is_named_in_sight_and_leads_to_itself(page, tiny):
    page.click("#hide-form .primary")
    with page.expect_file_chooser() as chooser:
        error_in(page, "#hide-form").get_by_text("Choose a photo").click()
    chooser.value.set_files({"name": "a.png", "mimeType": "image/png", "buffer": tiny})
    page.click("#hide-form .primary")
    error_in(page, "#hide-form").get_by_text("Type a message").click()
    page.keyboard.type("hello")
    page.click("#hide-form .primary")
    error_in(page, "#hide-form").get_by_text("Suggest").click()
    expect(page.locator("#advice")).to_contain_text("is strong")


def test_a_pasted_or_dropped_picture_goes_where_it_is_wanted(page, tiny):
    cover, secret = page.locator("#cover .chosen span"), page.locator("#secret-file .chosen span")
    pick_method(page, "unet")
    page.click("#papers summary")
    expect(page.locator("#papers summary")).to_contain_text("Picture in a photo")
    page.focus("#hide-passphrase")
    paste(page, {"first.png": tiny})
    expect(cover).to_contain_text("first.png")
    drop(page, "#cover", {"second.png": tiny})
    expect(secret).to_contain_text("second.png")
    paste(page, {"third.png": tiny})
    page.click("#notice >> text=The secret")
    expect(secret).to_contain_text("third.png")

    pick_method(page, "dense")
    drop(page, "#cover", {"notes.txt": b"notes"})
    page.click("#cover .error button")
    expect(secret).to_contain_text("notes.txt")
    expect(cover).to_contain_text("first.png")
    pick_method(page, "ris-moe")
    drop(page, "#no-cover", {"fourth.png": tiny})
    page.click("#notice >> text=The photo to repaint")
    expect(page.locator("#reference .chosen")).to_contain_text("fourth.png")
    page.click("#reference .remove")
    page.route("**/work", lambda route: None)  # measuring its room would repaint the photo
    pick_method(page, "prompt-free")
    expect(page.locator("#reference .chosen")).to_contain_text("first.png")


def test_a_file_that_was_edited_since_it_was_chosen_is_named(page, tiny, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("first")
    page.click("text=Most room")
    choose(page, "#cover", "cover.png", tiny)
    page.set_input_files("#secret-file > label input", notes)
    expect(page.locator("#gauge span")).not_to_have_attribute("style", "width: 0%;")
    notes.write_text("first and second")
    hide(page)
    expect(error_in(page, "#hide-form")).to_contain_text("“notes.txt” has been changed")


def test_an_album_to_a_new_identity_and_back(page, cat, astronaut):
    page.click("#tab-identity")
    page.fill("#lock-passphrase", "lock")
    name, identity = download(page, "#identity-form .primary")
    address = page.inner_text("#identity-form .address")
    assert (name, str(underpaint.Identity.parse(identity, "lock").address)) == ("me.key", address)
    assert_accessible(page)

    page.click("#tab-hide")
    page.click("text=Most room")
    photos = [photo.resize((side, side)) for photo in (cat, astronaut) for side in (64, 72)]
    secret = random_bytes(3 * underpaint.capacity(photos[0], method="dense").bytes // 2)
    drop(
        page,
        "#cover",
        {f"{n}.png": encoded(photo, "PNG") for n, photo in enumerate(photos)} | {"notes": b"?"},
    )
    expect(page.locator("#cover .error")).to_contain_text("“notes”")
    choose(page, "#secret-file", "report.pdf", secret)
    page.select_option("[name=spare]", "1")
    page.click("#hide-form >> text='Address'")
    page.fill("#to", address[:-2])
    expect(page.locator("#address-verdict")).to_contain_text("typo")
    page.fill("#to", address)
    expect(page.locator("#room")).to_contain_text("left of")
    page.click("#hide-form .primary")
    expect(page.locator("#summary")).to_contain_text("Any 2 of the 3 pictures and the identity")
    assert_accessible(page)
    _, album = download(page, "#download")
    with zipfile.ZipFile(io.BytesIO(album)) as archive:
        one = archive.read(archive.namelist()[0])

    page.click("#tab-reveal")
    page.reload()
    expect(page.locator("#reveal")).to_be_visible()
    drop(page, "#received", {"me.key": identity})
    page.get_by_label("The identity’s passphrase").fill("lock")  # noqa: RUF001
    drop(page, "#received", {"one.png": one})
    page.click("text=Reveal it")
    expect(error_in(page, "#reveal-form")).to_contain_text("1 more")
    drop(page, "#received", {"photos.zip": album})
    expect(page.locator("#received .tiles img")).to_have_count(3)
    page.click("text=Reveal it")
    assert download(page, "#revealed .save") == ("report.pdf", secret)
    assert_accessible(page)

    page.click("#tab-identity")
    choose(page, "#kept-identity", "me.key", identity)
    page.fill("#unlock-passphrase", "lock")
    page.click("text=Show its address")
    expect(page.locator("#address-form .address")).to_have_text(address)


def test_long_work_shows_progress_and_cancel_kills_it(page, server, cat):
    page.click("text=Most room")
    choose(page, "#cover", "large.jpg", encoded(cat.resize((4000, 3000)), "JPEG"))
    choose(page, "#secret-file", "noise", random_bytes(8_000_000))
    expect(page.locator("#room")).to_have_text(re.compile(r"^[\d,]+ bytes left of [\d,]+ bytes$"))
    hide(page)
    expect(page.locator("#hide-form progress")).to_have_attribute("value", re.compile(r"\d"))
    working = workers_of(server)
    page.click("#hide-form >> text=Cancel")
    eventually(lambda: working - workers_of(server))
    expect(page.locator("#hide-form progress")).to_be_hidden()
    assert page.is_hidden("#result") and page.text_content("#hide-form .task .error") == ""


def test_by_keyboard_in_a_narrow_dark_window(page, cat):
    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        raise AssertionError(f"Tab never reaches {selector}")

    page.set_viewport_size({"width": 320, "height": 640})
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(23, 21, 19)")
    tab_to("[name=method]")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    with page.expect_file_chooser() as chooser:
        tab_to("#cover input")
        page.keyboard.press("Space")
    chooser.value.set_files(
        {"name": "a long name " * 9, "mimeType": "image/png", "buffer": encoded(cat, "PNG")}
    )
    tab_to("#message")
    page.keyboard.type("by keyboard")
    tab_to("#hide-passphrase")
    page.keyboard.type("words\n")
    expect(page.locator("#result")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    tab_to("#download")
    with page.expect_download() as started:
        page.keyboard.press("Enter")
    assert underpaint.reveal(started.value.path(), passphrase="words", method="dense").text == "by keyboard"
    tab_to("#tab-hide")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#inspect")).to_be_visible()


def test_a_long_text_for_a_painted_picture_is_offered_only_a_size_that_holds_it(page):
    pick_method(page, "ris-moe")
    needed = underpaint.capacity(method="ris-moe").bytes * 5 // 4
    choose(page, "#secret-file", "a", random_bytes(needed))
    hide(page)
    larger = error_in(page, "#hide-form").get_by_role("button", name="larger picture")
    # The painting itself would take minutes, so its request is held back.
    page.evaluate("() => { fetch = (url, { body }) => new Promise(() => (window.held = body)); }")
    larger.click()
    eventually(lambda: page.evaluate("'held' in window"))
    size = json.loads(page.evaluate("held.text()").partition("\n")[0])["size"]
    assert underpaint.capacity(method="ris-moe", size=size).bytes >= needed


@pytest.mark.hub
def test_a_transparent_secret_is_painted_and_comes_back(page, cat):
    secret = cat.resize((64, 64))
    secret.putalpha(Image.linear_gradient("L").resize(secret.size))
    pick_method(page, "prompt-free")
    page.select_option("#hide-form [name=size]", "256x256")
    paste(page, {"secret.png": encoded(secret, "PNG")})
    expect(page.locator("#fit-line")).to_be_visible()
    hide(page)
    error_in(page, "#hide-form").get_by_role("button").click()
    for words in "PNG, 256", "became white", "only scrambled":
        expect(page.locator("#summary")).to_contain_text(words)
    _, picture = download(page, "#download")
    paste(page, {"other.png": encoded(cat, "PNG")})
    expect(page.locator("#download")).to_be_visible()
    page.click("#notice >> text=The secret")
    page.click("#notice >> text=Go back to it")
    expect(page.locator("#secret-file .chosen")).to_contain_text("secret.png")

    reveal(page, picture, "wrong")
    error_in(page, "#reveal-form").get_by_role("button", name="Look harder").click()
    expect(page.locator("#reveal-form .error >> text=Give the size")).to_be_visible()
    page.fill("#reveal [name=size]", "256 \xd7 256")
    page.fill("#reveal-passphrase", "words")
    page.click("text=Reveal it")
    expect(page.locator("#revealed img")).to_have_js_property("naturalWidth", 64)


@pytest.fixture(scope="module")
def repainted(cat):
    return underpaint.hide(
        text="hi", cover=cat, passphrase="words", method="ris-moe", size=256, survive="none"
    )


@pytest.mark.hub
def test_a_wrong_original_is_told_in_the_engines_words(page, repainted, astronaut):
    page.click("#tab-reveal")
    page.click("#reveal summary")
    choose(page, "#original", "wrong.png", encoded(astronaut, "PNG"))
    reveal(page, repainted.data)
    expect(error_in(page, "#reveal-form")).to_contain_text("has a secret, but")


@pytest.mark.hub
@pytest.mark.parametrize("behaviour", ["hangs", "refuses"])
def test_a_first_use_tells_of_its_download_on_both_tabs(browser, tmp_path, cat, repainted, behaviour):
    def outcome(form):
        if behaviour == "refuses":
            expect(error_in(page, form)).to_contain_text("the hub refused it")
            return
        expect(page.locator(f"{form} .task")).to_contain_text("Downloading a model of 335 MB")
        expect(page.locator(f"{form} progress")).to_have_attribute("value", "0")
        page.click(f"{form} >> text=Cancel")

    with (
        stand_in_hub(behaviour) as hub,
        served(
            tmp_path, HF_ENDPOINT=hub, HF_HOME=str(tmp_path), HF_HUB_OFFLINE="0", UNDERPAINT_MODELS=""
        ) as server,
        opened(browser, server) as page,
    ):
        pick_method(page, "ris-moe")
        expect(page.locator("#first-use")).to_contain_text("335 MB")
        page.fill("#message", "hello")
        hide(page)
        outcome("#hide-form")
        reveal(page, repainted.data)
        expect(page.locator("#original")).to_be_visible()
        choose(page, "#original", "cat.png", encoded(cat, "PNG"))
        page.click("text=Reveal it")
        outcome("#reveal-form")
