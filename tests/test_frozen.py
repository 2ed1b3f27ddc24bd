"""Pictures made by format 1. Every later version has to open them: add pictures here, never replace one."""

from pathlib import Path

import pytest

from underpaint import Key, reveal
from underpaint.metrics import psnr
from underpaint.pictures import read_picture

FROZEN = Path(__file__).parent / "frozen"
TEXT = "A picture made by a release opens in every later one. " * 2


@pytest.fixture(scope="module")
def frozen_key():
    return Key.from_passphrase("frozen passphrase \u00e9")


@pytest.mark.parametrize("name", ["robust.jpg", "stealth.png", "stealth.jpg"])
def test_a_frozen_text_opens(frozen_key, name):
    assert reveal(FROZEN / name, passphrase=frozen_key).text == TEXT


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
