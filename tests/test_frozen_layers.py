"""Identities, letters and albums that every later version has to open. Add files here, never replace one."""

import itertools

import pytest
from test_frozen import FROZEN, TEXT

from underpaint import Identity, Key, Secret, reveal, reveal_album
from underpaint.albums import find_many, gather
from underpaint.payload.pack import unpack

PASSPHRASE = "frozen passphrase \u00e9"
ADDRESS = "up1bqmcc3jmo2vazdsutasbo2os446bq4cyewo4moox6pfuuzeijioilmap4m"
FILE = Secret(Key(bytes(32)).stream(1500).tobytes(), "stream.bin")


@pytest.mark.parametrize("name", ["identity.key", "identity.locked.key"])
def test_a_frozen_identity_has_its_address(name):
    assert str(Identity.load(FROZEN / name, PASSPHRASE).address) == ADDRESS


@pytest.mark.parametrize("name", ["letter.png", "letter.jpg"])
def test_a_frozen_letter_opens(name):
    assert reveal(FROZEN / name, identity=FROZEN / "identity.key").text == TEXT


def test_a_frozen_album_opens_without_any_two_pictures():
    parts = [each.result for each in find_many(FROZEN / "album", passphrase=PASSPHRASE, jobs=1)]
    assert len(parts) == 4
    assert [gather(rest)[0].open() for rest in itertools.combinations(parts, 2)] == [FILE] * 6


def test_a_frozen_addressed_album_opens():
    assert reveal_album(FROZEN / "album.addressed", identity=FROZEN / "identity.key", jobs=1) == FILE


def test_a_frozen_brotli_text_unpacks():
    assert unpack(bytes.fromhex("0a620200bf044009024cc580cf4301")).text == "the time of the year"
