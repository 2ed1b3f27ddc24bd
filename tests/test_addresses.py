import json
import stat
import sys
from pathlib import Path

import pytest
from conftest import encoded, random_bytes
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from hypothesis import given
from hypothesis import strategies as st
from test_cli import HIDE, call  # noqa: F401

import underpaint
from underpaint import Address, BadInputError, Identity, NothingFoundError, Secret
from underpaint.payload.pack import pack

# ruff: noqa: F811

ME, OTHER = Identity(bytes(range(32))), Identity(bytes(range(1, 33)))
DENSE = f"{HIDE} --method dense"


@pytest.fixture
def me(call, monkeypatch):
    """With no passphrase to be had."""
    monkeypatch.delenv("UNDERPAINT_PASSPHRASE")
    monkeypatch.setattr("getpass.getpass", lambda prompt: pytest.fail("it asked for a passphrase"))
    ME.save("me.key")
    OTHER.save("other.key")
    return str(ME.address)


@pytest.fixture
def lowest_bit(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "examples/lowest_bit")
    yield __import__("lowest_bit").LowestBit
    del sys.modules["lowest_bit"]


def test_keygen_prints_the_address_alone_and_keeps_the_identity_private(call):
    status, address, error = call("keygen -o new.key")
    assert status == 0 and address == f"{Identity.load('new.key').address}\n" and len(address) == 62
    assert "can tell that a picture is for you" in error and "anyone's name" in error
    assert stat.S_IMODE(Path("new.key").stat().st_mode) == 0o600
    assert call("address new.key") == (0, address, "")
    assert json.loads(call("address new.key --json")[1]) == {"address": address.strip()}


def test_nothing_replaces_an_identity(call, me):
    before = Path("me.key").read_bytes()
    assert call("keygen -o me.key")[0] == call("keygen -o me.key --force")[0] == 2
    assert call(f"{DENSE} --text hi --to {me} --format png --force -o me.key")[0] == 2
    underpaint.hide(Secret(b"gone", "me.key"), "cover.png", to=me, method="dense", output="out.png")
    status, _, error = call("reveal out.png --identity me.key --force")
    assert status == 2 and "never replaced" in error and Path("me.key").read_bytes() == before


def test_only_the_identity_reads(call, me):
    assert call(f"{DENSE} --text hello --to {me}")[0] == 0
    assert call("reveal out.png --identity other.key --identity me.key") == (0, "hello", "")
    assert call("reveal out.png --identity other.key --method dense")[0] == 1
    with pytest.raises(NothingFoundError, match="damaged"):  # the address finds it, and no more
        underpaint.reveal("out.png", passphrase=ME.address.key)


def test_a_secret_that_was_not_encrypted_to_the_address_is_not_given(cat):
    forged = underpaint.hide(text="plain", cover=cat, passphrase=ME.address.key, method="dense")
    with pytest.raises(NothingFoundError, match="cannot open"):
        underpaint.reveal(forged, identity=ME)


def test_a_locked_identity(call, me):
    Path("phrase").write_text("open sesame\n")
    Path("wrong").write_text("open barley\n")
    address = call("keygen -o locked.key --passphrase-file phrase")[1].strip()
    assert address not in Path("locked.key").read_text()
    call(f"{DENSE} --text hello --to {address}")
    assert call("reveal out.png -i locked.key --passphrase-file phrase")[1] == "hello"
    status, _, error = call("address locked.key --passphrase-file wrong")
    assert status == 2 and "does not unlock" in error
    with pytest.raises(underpaint.LockedIdentityError):
        Identity.load("locked.key")


def test_every_single_typo_and_swap_is_caught():
    word = str(ME.address)
    typos = [word[:at] + letter + word[at + 1 :] for at in range(len(word)) for letter in "abq27018"]
    swaps = [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)]
    for wrong in {*typos, *swaps, word[:-1], word + "a"} - {word}:
        with pytest.raises(BadInputError):
            Address.parse(wrong)


@pytest.mark.parametrize(
    "form", ["{}\n", "\ufeff{}\r\n", "# Ada\n\n  {}  \n", 'Mine is "{}".', "\u200b{}\u00a0"]
)
def test_an_address_file_as_people_save_it(tmp_path, form):
    for word in str(ME.address), str(ME.address).upper():
        (tmp_path / "ada").write_bytes(form.format(word).encode())
        assert Address.load(tmp_path / "ada") == ME.address
    assert Identity.parse(form.format(ME.to_text().split()[-1]).encode()) == ME


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hide --to {me}x", "typo"),
        ("hide --to age1qqqq", "neither an address"),
        ("hide --to me.key", "must stay secret"),
        ("hide --to {secret}", "must stay secret"),
        ("hide --to both.txt", "2 addresses"),
        ("hide --to wide.txt", "UTF-8"),
        ("hide --to {me} --to {me}", "one address"),
        ("hide --to {me} --passphrase-file me.key", "not both"),
        ("hide --to {me} --method unet", "only scrambles"),
        ("hide --to {me} --method digdh", "only scrambles"),
        (f"hide --to {Address(bytes(32))}", "no identity has"),
        ("reveal cover.png --identity both.txt", "only an address"),
        ("reveal cover.png --identity {secret}", "name of its file"),
        ("reveal cover.png --identity cut.key", "damaged"),
    ],
)
def test_a_bad_address_or_identity_exits_2_and_shows_no_key(call, me, line, cause):
    secret = ME.to_text().split()[-1]
    Path("both.txt").write_text(f"{me}\n{OTHER.address}\n")
    Path("wide.txt").write_text(me, "utf-16")
    Path("cut.key").write_text(ME.to_text()[:-5])
    status, _, error = call(line.format(me=me, secret=secret).replace("hide", f"{HIDE} --text hi"))
    assert status == 2 and cause in error and secret[20:40] not in error and not Path("out.png").exists()


@given(st.binary(max_size=200))
def test_a_letter_is_plain_hpke_and_48_bytes_longer(data):
    secret, letter = Secret(data), ME.address.encrypt(Secret(data))
    assert len(letter) == len(pack(secret)) + 48 and ME.decrypt(letter) == secret
    message = (bytes([letter[0] & 0x7F]) + letter[1:32])[::-1] + letter[32:]
    suite = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
    private_key = X25519PrivateKey.from_private_bytes(ME.private_key)
    assert suite.decrypt(message, private_key, b"underpaint letter 1") == pack(secret)


def test_capacity_counts_the_letter_with_an_outside_method_too(cat, lowest_bit):
    cover, how = cat.resize((64, 64)), {"method": lowest_bit, "to": ME.address}
    room = underpaint.capacity(cover, **how).bytes
    assert room == underpaint.capacity(cover, method=lowest_bit).bytes - 48
    hidden = underpaint.hide(random_bytes(room), cover, **how)
    assert underpaint.reveal(hidden, identity=ME, method=lowest_bit).data == random_bytes(room)
    with pytest.raises(underpaint.DoesNotFitError, match=f"needs {room + 1} bytes") as refusal:
        underpaint.hide(random_bytes(room + 1), cover, **how)
    assert refusal.value.capacity == room


def test_a_fitted_picture_is_encrypted_too(cat):
    hidden = underpaint.hide(
        encoded(cat, "PNG"), cat.resize((48, 48)), to=ME.address, method="dense", fit=True
    )
    assert underpaint.reveal(hidden, identity=ME).image.size == hidden.refit.size


@pytest.mark.slow
def test_a_letter_survives_a_messenger(astronaut):
    hidden = underpaint.hide(text="Meet at noon", cover=astronaut, to=ME.address)
    assert (
        underpaint.reveal(underpaint.degrade(hidden, "whatsapp"), identity=[OTHER, ME]).text == "Meet at noon"
    )


def test_an_empty_answer_makes_a_passphrase_and_shows_it(call, monkeypatch):
    monkeypatch.delenv("UNDERPAINT_PASSPHRASE")
    monkeypatch.setattr("getpass.getpass", lambda prompt: "")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    made = call(f"{DENSE} --text hi")[2].partition("Your passphrase is: ")[2].splitlines()[0]
    assert len(made.split()) == 6 and underpaint.reveal("out.png", passphrase=made).text == "hi"
    assert call("reveal out.png")[0] == 2
