"""Pictures made by releases. Every later version has to open them: add pictures here, never replace one."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from underpaint import Key, degrade, reveal
from underpaint.carriers.tiled import layout
from underpaint.metrics import psnr
from underpaint.pictures import read_picture

FROZEN = Path(__file__).parent / "frozen"
TEXT = "A picture made by a release opens in every later one. " * 2


@pytest.fixture(scope="module")
def frozen_key():
    return Key.from_passphrase("frozen passphrase \u00e9")


@pytest.mark.parametrize("name", ["robust.jpg", "robust.tiled.jpg", "stealth.png", "stealth.jpg"])
def test_a_frozen_text_opens(frozen_key, name):
    assert reveal(FROZEN / name, passphrase=frozen_key).text == TEXT


@pytest.mark.parametrize(("name", "edit"), [("robust", "border:20"), ("robust.tiled", "rotate:20+crop:0.9")])
def test_a_frozen_text_opens_after_an_edit(frozen_key, name, edit):
    assert reveal(degrade(FROZEN / f"{name}.jpg", edit), passphrase=frozen_key).text == TEXT


@pytest.mark.parametrize("name", ["ris-moe", "ris-moe.wide", "ris-moe.strip", "prompt-free"])
def test_a_frozen_generated_text_opens(frozen_key, name):
    method = name.partition(".")[0]
    assert reveal(FROZEN / f"{name}.jpg", passphrase=frozen_key, method=method).text == TEXT


def test_a_frozen_grown_picture_opens(frozen_key):
    revealed = reveal(FROZEN / "prompt-free-picture.jpg", passphrase=frozen_key, method="prompt-free").image
    assert psnr(read_picture(FROZEN / "secret.png"), revealed) > 23.9


def test_a_frozen_file_opens(frozen_key):
    secret = reveal(FROZEN / "dense.png", passphrase=frozen_key)
    assert (secret.name, secret.data) == ("stream.bin", Key(bytes(32)).stream(8000).tobytes())


@pytest.mark.parametrize("name", ["unet.png", "digdh.png"])
def test_a_frozen_picture_opens(frozen_key, name):
    revealed = reveal(FROZEN / name, passphrase=frozen_key, cover=FROZEN / "cover.png").image
    assert psnr(read_picture(FROZEN / "secret.png"), revealed) > 39.2


def test_the_sheet_is_frozen_for_every_layer_and_length():
    sheet = layout.Sheet(Key(bytes(32)))
    carriers = sheet.carriers(*np.indices((64, 64)).reshape(2, -1)[:, ::7])
    places = [carriers.word_places(layout.code_for(size).coded_bits) for size in (0, 83, 84, 127)]
    parts = (
        sheet.tones,
        *layout.PLACES,
        carriers.dither * 2**16,
        carriers.pilots,
        layout.WORD_LENGTHS,
        *places,
    )
    numbers = np.concatenate([np.ravel(part) for part in parts]).astype("<i8")
    assert hashlib.sha256(numbers).hexdigest()[:16] == "1515bef255b32b2d"
