"""The Reveal and Inspect tabs."""

import io
import re
import zipfile

import numpy as np
from browsing import (
    MARKS,
    assert_accessible,
    browser,
    choose,
    download,
    drop,
    drop_from_disk,
    error_in,
    hide,
    page,
    pick_method,
    reveal,
    server,
)
from conftest import encoded
from playwright.sync_api import expect

import underpaint
from underpaint.pictures import read_picture

__all__ = ["browser", "page", "server"]
pytestmark = MARKS


def with_text(photo, text):
    return underpaint.hide(text=text, cover=photo.resize((64, 64)), passphrase="words", method="dense").data


def test_a_miss_leads_to_the_original_photo_which_the_next_picture_forgets(page, cat, astronaut):
    cover = encoded(cat.resize((64, 64)), "PNG")
    pick_method(page, "digdh")
    choose(page, "#cover", "cover.png", cover)
    choose(page, "#secret-file", "large.png", encoded(astronaut, "PNG"))
    hide(page)
    error_in(page, "#hide-form").get_by_role("button", name="Shrink").click()
    expect(page.locator("#summary")).to_contain_text("the original photo")
    expect(page.locator("[name=fit]")).to_be_checked()

    reveal(page, download(page, "#download")[1])
    expect(error_in(page, "#reveal-form")).to_contain_text("Add the original photo, if the sender used digdh")
    expect(page.locator("#original")).to_be_visible()
    assert_accessible(page)
    choose(page, "#original", "notes.txt", b"notes")
    expect(page.locator("#original .error")).to_contain_text("“notes.txt” cannot be the original photo")
    choose(page, "#original", "cover.png", cover)
    page.select_option("#reveal select", "digdh")
    page.click("#reveal summary")
    expect(page.locator("#reveal summary")).to_contain_text("digdh, an original photo")
    page.click("text=Reveal it")
    expect(page.locator("#revealed img")).to_have_js_property("naturalWidth", 64)

    reveal(page, with_text(astronaut, "the next one"))
    expect(page.locator("#revealed pre")).to_have_text("the next one")


def test_a_dropped_folder_gives_its_pictures(page, cat, astronaut, tmp_path):
    (tmp_path / "trip" / "more").mkdir(parents=True)
    (tmp_path / "empty").mkdir()
    (tmp_path / "trip" / "a.png").write_bytes(with_text(cat, "one"))
    (tmp_path / "trip" / "more" / "b.PNG").write_bytes(with_text(astronaut, "two"))
    (tmp_path / "trip" / "plain.png").write_bytes(encoded(cat.resize((64, 64)), "PNG"))
    for name in "notes.txt", ".thumbnail.png":
        (tmp_path / "trip" / name).write_text("no picture")

    drop_from_disk(page, "#secret-box", tmp_path / "trip")
    expect(page.locator("#secret-file .error")).to_contain_text("“trip” is a folder")
    page.click("#tab-reveal")
    drop_from_disk(page, "#received", tmp_path / "empty")
    expect(page.locator("#received .error")).to_contain_text("no picture in “empty”")
    drop_from_disk(page, "#received", tmp_path / "trip")
    page.fill("#reveal-passphrase", "words")
    page.click("text=Reveal it")
    expect(page.locator("#revealed pre")).to_have_text(["one", "two"])
    expect(page.locator("#revealed")).to_contain_text("trip/plain.png: Nothing")
    page.click("#tab-inspect")
    drop_from_disk(page, "#suspects", tmp_path / "trip")
    expect(page.locator("#findings .name")).to_have_text(["trip/a.png", "trip/more/b.PNG", "trip/plain.png"])
    expect(page.locator("#inspect > .stage > .task")).to_be_hidden()


def test_inspect_shows_evidence_and_goes_on_past_a_bad_file(page, astronaut):
    clean = np.asarray(astronaut)
    replaced = clean & 254 | np.random.default_rng(0).integers(2, size=clean.shape, dtype=np.uint8)
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("plan.txt", "Meet at noon")
    png, text = (
        encoded(astronaut, "PNG"),
        "<b>Meet me at the old lighthouse on Thursday, before the tide turns.</b>",
    )
    files = [
        png,
        b"notes",
        encoded(read_picture(replaced), "BMP"),
        encoded(astronaut.resize((30, 30)), "PNG"),
    ]
    page.click("#tab-inspect")
    drop(page, "#suspects", {f"<i>{n}": data for n, data in enumerate(files)})
    drop(page, "#suspects", {"zip": png + stream.getvalue(), "text": png + text.encode()})
    verdicts = ["Suspect", "Suspect", "No sign", "Not read", "Suspect", "Cannot judge"]
    expect(page.locator(".badge")).to_have_text(verdicts)
    expect(page.locator("#findings .name")).to_have_text(["zip", "text", "<i>0", "<i>1", "<i>2", "<i>3"])
    expect(page.locator(".score").nth(4)).to_have_text(
        re.compile(r"score \d\.\d\d of 1, where above 0\.\d\d")
    )
    expect(page.locator(".score").last).to_be_empty()
    expect(page.locator(".evidence pre")).to_have_text(text)
    assert download(page, ".evidence a >> nth=0") == ("1-appended.zip", stream.getvalue())
    page.click("text=Show the bit planes >> nth=0")
    expect(page.locator(".planes img")).to_be_visible()
    expect(page.locator("#limits")).to_contain_text("cannot see")
    assert_accessible(page)


def test_cancel_says_what_was_skipped_and_offers_the_rest(page, cat):
    page.click("#tab-inspect")
    page.route("**/work", lambda route: None)  # no answer comes
    drop(page, "#suspects", {name: encoded(cat, "PNG") for name in "ab"})
    page.click("#inspect > .stage > .task >> text=Cancel")
    expect(page.locator(".badge")).to_have_text(["Skipped"] * 2)
    expect(page.locator("#skipped")).to_contain_text("2 pictures not inspected")
    page.unroute("**/work")
    page.click("text=Inspect the rest")
    expect(page.locator(".badge")).to_have_text(["No sign"] * 2)
