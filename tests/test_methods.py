"""What holds for every method: its description, its envelope, and covers that were used before."""

import io
import itertools
import runpy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from conftest import encoded
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from underpaint import BadInputError, Key, NewerFormatError, NothingFoundError, Secret, capacity, hide, reveal
from underpaint.carriers.trellis import frame
from underpaint.lab.bench import run_bench
from underpaint.lab.plan import Plan
from underpaint.methods import built_in_methods
from underpaint.payload import envelope
from underpaint.payload.envelope import bits
from underpaint.payload.slots import write_slots

TESTS = Path(__file__).parent
LowestBit = runpy.run_path(TESTS.parent / "examples/lowest_bit/lowest_bit.py")["LowestBit"]
KINDS = envelope.Envelope, envelope.TaggedEnvelope, envelope.SealedEnvelope, envelope.InnerEnvelope


@pytest.mark.parametrize("kind", KINDS)
@given(
    st.integers(0, 7),
    st.tuples(st.integers(0, 63), st.integers(0, 63)),
    st.booleans(),
    st.binary(min_size=2, max_size=2),
)
def test_an_envelope_gives_its_fields_and_its_secret_back(key, kind, small, pair, flag, name):
    @dataclass(frozen=True)
    class Header(kind):
        small: int = bits(3)
        pair: tuple[int, int] = bits(6, 6)
        flag: bool = bits(1)
        name: bytes = bits(16)

    sent, other = (Header(small, pair, flag, name) for _ in range(2))
    data = sent.to_bytes(key)
    assert len(data) == Header.byte_count() and Header.from_bytes(data, key) == sent
    assert sent.unseal(key, sent.seal(key, b"secret")) == b"secret"
    with pytest.raises(NothingFoundError):
        other.unseal(key, sent.seal(key, b"secret"))


@pytest.mark.parametrize("method", ["stealth", "dense"])
def test_a_newer_format_asks_for_an_upgrade_and_a_wrong_key_does_not(cat, key, method, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(frame.Header, "VERSION", 3)
        hidden = hide(b"x", cat, passphrase=key, method=method)
    with pytest.raises(NewerFormatError):
        reveal(hidden, passphrase=key)
    for number in range(20):
        with pytest.raises(NothingFoundError):
            reveal(hidden, passphrase=key.derive(str(number)), method=method)


@pytest.mark.parametrize("material", [b"", bytes(31), bytes(33), "a" * 32])
def test_a_key_is_32_bytes(material):
    with pytest.raises(BadInputError, match="32 random bytes"):
        Key(material)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new"), [*itertools.product(["robust", "stealth", "dense", "unet"], repeat=2)]
)
def test_a_used_cover_gives_the_new_secret_or_is_refused(cat, key, old, new):
    def secret(method, shade):
        return (
            Image.new("L", (8, 8), shade)
            if method == "unet"
            else Secret(encoded(Image.new("L", (1, 1), shade), "PNG"))
        )

    used = hide(secret(old, 0), cat, passphrase=key, method=old).data
    try:
        again = hide(secret(new, 255), used, passphrase=key, method=new)
    except BadInputError as error:
        assert "already holds a secret" in str(error)
    else:
        assert old != "robust" and np.mean(reveal(again, passphrase=key).image) > 200


@pytest.mark.parametrize("method", ["robust", "stealth", "dense"])
@pytest.mark.parametrize("name", ["robust.jpg", "ris-moe.jpg"])
def test_a_lasting_secret_is_noticed_in_a_cover_even_when_turned(name, method):
    turned = encoded(
        Image.open(TESTS / "frozen" / name).transpose(Image.Transpose.ROTATE_90), "JPEG", quality=95
    )
    with pytest.raises(BadInputError, match="already holds a secret"):
        hide(b"new", turned, passphrase="frozen passphrase \u00e9", method=method)


def test_slots_repeat_nothing_but_the_places_of_the_header(key):
    written = np.array([write_slots(np.zeros(50_000, np.uint8), bytes(100), key) for _ in range(40)])
    assert written.mean(axis=0).max() < 0.85
    assert np.count_nonzero(written.mean(axis=0) > 0.2) < 150


@pytest.mark.parametrize("method", [LowestBit, LowestBit()])
def test_a_method_object_or_class_works_as_a_name_does(cat, key, method, tmp_path):
    secret = Key(bytes(32)).stream(capacity(cat, method=method).bytes).tobytes()
    assert (
        reveal(hide(secret, cat, passphrase=key, method=method), passphrase=key, method=method).data == secret
    )
    cat.save(tmp_path / "cat.png")
    (row,) = run_bench(tmp_path / "run", tmp_path, [method], plan=Plan(("none",), 128)).rows
    assert row.method == "lowest-bit" and row.trials["cat.png"].channels["none"].recovered


def test_what_is_no_method_or_no_option_is_refused(cat):
    with pytest.raises(BadInputError, match="subclass of Method"):
        capacity(cat, method=dict)
    with pytest.raises(TypeError, match="survives"):
        capacity(cat, survives="signal")


def test_every_method_describes_itself():
    for method in built_in_methods():
        assert method.title and method.summary.endswith(".") and method.carries <= {"bytes", "picture"}
        assert method.survives_sharing <= ("jpg" in method.formats)


def test_pictures_show_in_a_notebook(cat, key):
    hidden = hide(b"x", cat, passphrase=key, method="dense")
    for shown in hidden, Secret(encoded(cat, "JPEG")):
        assert Image.open(io.BytesIO(shown._repr_png_()), formats=["PNG"]).size == cat.size
    assert Secret.from_text("words")._repr_png_() is None
