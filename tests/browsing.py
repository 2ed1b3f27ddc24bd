"""Fixtures and steps for the page's tests in a real browser: `chromium` on the PATH, or $CHROMIUM."""

import base64
import os
import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import served

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE = 60_000  # milliseconds
SMALL_LAPTOP = {"width": 1366, "height": 657}
MARKUP = '<img src=x onerror="document.title=1"> naïve 秘密\n</pre>'
MARKS = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM and "CI" not in os.environ, reason="needs Chromium"),
]

expect.set_options(timeout=PATIENCE)

_TRANSFER = """(files) => {
    const transfer = new DataTransfer();
    for (const [name, data] of files) transfer.items.add(new File([Uint8Array.fromBase64(data)], name));
    return transfer;
}"""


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
    with opened(browser, server) as page:
        yield page


@contextmanager
def opened(browser, server):
    """Afterwards: no script failed, and no request left the server or had anything in its URL."""
    page, errors, urls = browser.new_page(reduced_motion="reduce", viewport=SMALL_LAPTOP), [], []
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: urls.append(request.url))
    page.goto(server.address)
    page.wait_for_selector("body:not([aria-busy])")
    yield page
    stored = page.context.storage_state()
    page.close()
    assert errors == [] and stored == {"cookies": [], "origins": []}
    assert all(re.fullmatch(rf"(blob:)?{server.address}[\w.-]*", url) for url in urls)


def upload(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def choose(page, field, name, data):
    page.set_input_files(f"{field} > label input", upload(name, data))


def _transfer(page, files):
    return page.evaluate_handle(
        _TRANSFER, [(name, base64.b64encode(data).decode()) for name, data in files.items()]
    )


def drop(page, selector, files):
    page.dispatch_event(selector, "drop", {"dataTransfer": _transfer(page, files)})


def paste(page, files):
    page.evaluate(
        "clipboardData => document.activeElement.dispatchEvent("
        "new ClipboardEvent('paste', {clipboardData, bubbles: true, cancelable: true}))",
        _transfer(page, files),
    )


def drop_from_disk(page, selector, path):
    """Through the browser itself, since no script can make a folder."""
    box, session = page.locator(selector).bounding_box(), page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in "dragEnter", "dragOver", "drop":
        session.send(
            "Input.dispatchDragEvent", {"type": step, "x": box["x"] + 40, "y": box["y"] + 40, "data": data}
        )


def download(page, selector):
    with page.expect_download() as started:
        page.click(selector)
    return started.value.suggested_filename, started.value.path().read_bytes()


def pick_method(page, name):
    choice = page.locator(f"#goals label:has([value='{name}'])")
    if not choice.is_visible():
        page.click("#papers summary")
    choice.click()


def hide(page, passphrase="words"):
    page.fill("#hide-passphrase", passphrase)
    page.click("#hide-form .primary")


def reveal(page, picture, passphrase="words"):
    page.click("#tab-reveal")
    choose(page, "#received", "received", picture)
    page.fill("#reveal-passphrase", passphrase)
    page.click("text=Reveal it")


def error_in(page, form):
    """The failure on show, once there is one. It must be in sight, and in the page's own terms."""
    error = page.locator(f"{form} .task .error")
    expect(error).to_be_in_viewport(ratio=0.98)
    assert "--" not in error.inner_text()
    return error


def assert_accessible(page):
    from axe_playwright_python.sync_playwright import Axe

    for scheme in "light", "dark":
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page)
        assert not found.violations_count, found.generate_report()
