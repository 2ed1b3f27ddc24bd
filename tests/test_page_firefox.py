"""The main round trip in Firefox, which Playwright can drive only in a patched build of its own."""

import os
import shutil
import socket

import pytest
from conftest import encoded
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from serving import eventually, served

import underpaint

FIREFOX = os.environ.get("FIREFOX") or shutil.which("firefox") or shutil.which("firefox-esr")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not FIREFOX, reason="needs Firefox")]


@pytest.fixture
def firefox(tmp_path):
    (downloads := tmp_path / "downloads").mkdir()
    settings = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    firefox = Marionette(
        bin=FIREFOX,
        app="fxdesktop",
        port=port,
        headless=True,
        prefs=settings,
        gecko_log=str(tmp_path / "log"),
    )
    try:
        firefox.start_session()
        yield firefox
    finally:
        firefox.cleanup()


def test_hide_crop_download_and_reveal(firefox, tmp_path, astronaut):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def shown(selector):
        Wait(firefox, 60).until(
            lambda _: any(each.text for each in firefox.find_elements(By.CSS_SELECTOR, selector))
        )
        return find(selector).text

    (cover := tmp_path / "cover.jpg").write_bytes(encoded(astronaut, "JPEG", quality=92))
    with served(tmp_path) as server:
        firefox.navigate(server.address)
        shown("body:not([aria-busy])")
        find("#cover input").send_keys(str(cover))
        find("#message").send_keys("Meet at noon")
        find("#hide-passphrase").send_keys("words")
        shown("#levels .reached")
        find("#hide-form .primary").click()
        assert "JPEG, 512" in shown("#summary")
        find("#crop").click()
        find("#cropper button").send_keys(Keys.ENTER)
        assert shown("#shared pre") == "Meet at noon"
        find("#download").click()
        saved = tmp_path / "downloads" / "cover-1.jpg"
        eventually(lambda: [*saved.parent.iterdir()] == [saved] and saved.stat().st_size)
        assert underpaint.reveal(saved, passphrase="words").text == "Meet at noon"

        find("#tab-reveal").click()
        find("#received input").send_keys(str(saved))
        find("#reveal-passphrase").send_keys("words", Keys.ENTER)
        assert shown("#revealed pre") == "Meet at noon"
