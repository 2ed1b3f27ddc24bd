"""The page in a real browser: `chromium` on the PATH, or $CHROMIUM."""

import os
import re
import shutil

import numpy as np
import pytest
from conftest import encoded, random_bytes
from playwright.sync_api import expect, sync_playwright
from serving import eventually, served, workers_of

import underpaint
from underpaint.pictures import read_picture

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE = 60_000  # milliseconds
MARKUP = '<img src=x onerror="document.title=1"> naïve 秘密\n</pre>'

pytestmark = pytest.mark.skipif(not CHROMIUM and "CI" not in os.environ, reason="needs Chromium")
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with served(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def page(browser, server):
    """After each test: no script failed, and no request left the server or had anything in its URL."""
    page, errors, urls = browser.new_page(reduced_motion="reduce"), [], []
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: urls.append(request.url))
    page.goto(server.address)
    page.wait_for_selector("#goals input")
    yield page
    stored = page.context.storage_state()
    page.close()
    assert errors == [] and stored == {"cookies": [], "origins": []}
    assert all(re.fullmatch(rf"(blob:)?{server.address}[\w.-]*", url) for url in urls)


def upload(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def drop(page, selector, name, data):
    transfer = page.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [name, list(data)],
    )
    page.dispatch_event(selector, "drop", {"dataTransfer": transfer})


def download(page, selector):
    with page.expect_download() as started:
        page.click(selector)
    return started.value.suggested_filename, started.value.path().read_bytes()


def reveal(page, picture, passphrase):
    page.click("#tab-reveal")
    page.set_input_files("#received input", upload("received", picture))
    page.fill("#reveal-passphrase", passphrase)
    page.click("text=Reveal it")


def test_hide_compare_share_download_and_reveal(page, cat):
    drop(page, "#cover", "<b>cat.jpg", encoded(cat, "JPEG"))
    page.fill("#message", MARKUP)
    page.click("#suggest")
    expect(page.locator("#hide .spelled")).to_have_text(re.compile(r"^\S+( \S+){5}$"))
    expect(page.locator("#cover .chosen span")).to_contain_text("<b>cat.jpg")
    page.click("#hide-form .primary")
    expect(page.locator("#summary")).to_contain_text("JPG, 451")

    page.fill("#wipe", "20")
    expect(page.locator("#before")).to_have_css("clip-path", "inset(0px 80% 0px 0px)")
    page.click("text=What changed")
    expect(page.locator("#gain")).to_contain_text("amplified")
    page.click("text=Try it")
    expect(page.locator(".verdict")).to_have_text("It survived Signal.")

    _, picture = download(page, "#download")
    passphrase = page.inner_text("#hide .spelled")
    assert underpaint.reveal(picture, passphrase=passphrase).text == MARKUP
    page.fill("#message", "another message")
    expect(page.locator("#download")).to_be_hidden()

    reveal(page, picture, "wrong")
    expect(page.locator("#reveal-form .task .error")).to_contain_text("Nothing was found")
    reveal(page, picture, passphrase)
    expect(page.locator("#revealed pre")).to_be_visible()
    assert page.text_content("#revealed pre") == MARKUP and page.locator("#revealed img").count() == 0


def test_the_room_left_is_exact_and_a_fragile_file_returns_whole(page, cat):
    cover = cat.resize((64, 64))
    room = underpaint.capacity(cover, method="dense").bytes
    page.click("text=Most room")
    page.set_input_files("#cover input", upload("cover.tiff", encoded(cover, "TIFF")))
    page.fill("#hide-passphrase", "short")
    expect(page.locator("#advice")).to_contain_text("can be guessed")

    secret = random_bytes(room - len("a.html"))
    drop(page, "#message", "a.html", secret)
    expect(page.locator("#room")).to_contain_text("1 byte too many")
    page.click("#hide-form .primary")
    expect(page.locator("#hide-form .task .error")).to_contain_text(f"this cover holds {room}")
    assert "--" not in page.inner_text("#hide-form .task .error")

    drop(page, "#secret-box", "a.html", secret[1:])
    expect(page.locator("#room")).to_have_text(f"0 bytes left of {room:,} bytes")
    page.click("#hide-form .primary")
    page.click("text=Try it")
    expect(page.locator(".verdict")).to_contain_text("did not survive")
    name, picture = download(page, "#download")
    reveal(page, picture, "short")
    assert (name, download(page, "#save")) == ("cover-1.png", ("a.html", secret[1:]))


def test_a_method_that_needs_the_original_photo(page, cat, astronaut):
    cover = encoded(cat.resize((64, 64)), "PNG")
    page.click("text=For a secret that is a picture")
    page.click("text=We both have the photo")
    page.set_input_files("#cover input", upload("cover.png", cover))
    page.set_input_files("#secret-file input", upload("large.png", encoded(astronaut, "PNG")))
    page.fill("#hide-passphrase", "words")
    page.check("[name=fit]")
    page.click("#hide-form .primary")
    _, picture = download(page, "#download")

    page.click("#tab-reveal")
    page.click("#reveal summary")
    page.select_option("#reveal select", "digdh")
    page.set_input_files("#original input", upload("cover.png", cover))
    reveal(page, picture, "words")
    expect(page.locator("#revealed img")).to_have_js_property("naturalWidth", 64)


def test_long_work_shows_progress_and_cancel_kills_it(page, server, cat):
    page.click("text=Most room")
    page.set_input_files("#cover input", upload("large.jpg", encoded(cat.resize((4000, 3000)), "JPEG")))
    page.set_input_files("#secret-file input", upload("noise", random_bytes(8_000_000)))
    page.fill("#hide-passphrase", "words")
    page.click("#hide-form .primary")
    expect(page.locator("#hide-form progress")).to_have_attribute("value", re.compile(r"\d"))
    working = workers_of(server)
    page.click("#hide-form >> text=Cancel")
    eventually(lambda: working - workers_of(server))
    expect(page.locator("#hide-form progress")).to_be_hidden()
    assert page.is_hidden("#result") and page.text_content("#hide-form .task .error") == ""


def test_inspect_goes_on_past_a_bad_file(page, astronaut):
    clean = np.asarray(astronaut)
    replaced = clean & 254 | np.random.default_rng(0).integers(2, size=clean.shape, dtype=np.uint8)
    files = [encoded(astronaut, "BMP"), b"notes", encoded(read_picture(replaced), "BMP")]
    page.click("#tab-inspect")
    page.set_input_files("#suspects input", [upload(f"<i>{n}", data) for n, data in enumerate(files)])
    expect(page.locator(".badge")).to_have_text(["No sign", "Not read", "Suspect"])
    expect(page.locator("#findings .name")).to_have_text(["<i>0", "<i>1", "<i>2"])
    expect(page.locator("#limits")).to_contain_text("cannot see")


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
    chooser.value.set_files(upload("a very long name " * 8 + ".png", encoded(cat, "PNG")))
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


def test_a_picture_is_generated_for_someone_without_a_photo(page):
    page.click("text=No photo of my own")
    page.select_option("#size-line select", index=0)
    page.fill("#message", "among the flowers")
    page.click("#suggest")
    expect(page.locator("#hide .spelled")).to_have_text(re.compile(r"\S"))
    page.click("#hide-form .primary")
    expect(page.locator("#summary")).to_contain_text("PNG, 256")
    page.click("text=Try it")
    expect(page.locator(".verdict")).to_have_text("It survived Signal.")
