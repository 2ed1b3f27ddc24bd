import hashlib
import json
import zlib
from pathlib import Path

import brotli
import numpy as np
import pytest
from conftest import random_bytes
from hypothesis import given
from hypothesis import strategies as st

from underpaint import BadInputError, Key, NothingFoundError, Secret, UnderpaintError
from underpaint.payload.ldpc import Code
from underpaint.payload.pack import pack, unpack
from underpaint.payload.seal import seal, unseal
from underpaint.payload.secret import MAX_SECRET_BYTES

names = st.text(st.characters(categories=["L", "N"]), min_size=1, max_size=40)


@given(st.binary(max_size=400), st.none() | names, st.booleans())
def test_packing_round_trips_and_costs_one_byte_besides_the_name(data, name, is_text):
    secret = Secret(data, name, is_text)
    assert unpack(pack(secret)) == secret
    assert len(pack(secret)) <= len(data) + 1 + (1 + len(name.encode()) if name else 0)


def test_repetitive_data_is_compressed():
    assert len(pack(Secret(b"again " * 1000))) < 60


@given(st.binary(max_size=40))
def test_any_payload_unpacks_or_is_refused_clearly(packed):
    try:
        assert len(unpack(packed).data) <= MAX_SECRET_BYTES
    except UnderpaintError as error:
        assert any(cause in str(error) for cause in ("payload", "name", "newer"))


def test_a_payload_that_inflates_past_the_limit_is_refused():
    with pytest.raises(BadInputError, match="inflate past"):
        unpack(b"\x01" + zlib.compress(bytes(MAX_SECRET_BYTES + 1000), 1, -15))


@pytest.mark.parametrize("name", ["../x", "/etc/x", "a\\b", "..", "", "a\nb", "\x1b[2J", "gpj.\u202eexe"])
def test_a_stored_name_with_a_path_or_controls_is_refused(name):
    with pytest.raises(BadInputError, match="file name"):
        unpack(b"\x04" + bytes([len(name.encode())]) + name.encode() + b"data")


def test_a_sender_cannot_plant_a_dot_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BadInputError, match="-o"):
        Secret(b"x", ".bashrc").save()
    assert not list(tmp_path.iterdir())


def test_passphrases_are_normalised():
    assert Key.from_passphrase("caf\u00e9 \uff41") == Key.from_passphrase("cafe\u0301 a\r\n")
    assert Key.from_passphrase("cafe a") != Key.from_passphrase("Cafe a")


@pytest.mark.parametrize("passphrase", ["", "  \n", "\udcff"])
def test_an_unusable_passphrase_is_refused(passphrase):
    with pytest.raises(BadInputError):
        Key.from_passphrase(passphrase)


def test_the_stream_is_chacha20_as_in_rfc_8439():
    assert Key(bytes(32)).stream(16).tobytes().hex() == "76b8e0ada0f13d90405d6ae55386bd28"


@given(st.integers(0, 300), st.integers(0, 300))
def test_keyed_choices_have_the_right_size(count, spare):
    key = Key(bytes(32))
    assert key.scatter(count, count + spare).sum() == count
    assert list(key.permutation(count)) == list(np.argsort(key.words(count), kind="stable"))


def test_sealing_binds_key_header_and_data(key, other_key):
    sealed = seal(key, b"data", b"header")
    assert unseal(key, sealed, b"header") == b"data"
    flipped = bytes([sealed[0] ^ 1]) + sealed[1:]
    for attempt in (other_key, sealed, b"header"), (key, sealed, b"other"), (key, flipped, b"header"):
        with pytest.raises(NothingFoundError):
            unseal(*attempt)


def data_bits(count):
    return np.unpackbits(np.frombuffer(hashlib.shake_128(b"ldpc").digest(count), np.uint8))[:count]


@pytest.mark.parametrize("vector", json.loads((Path(__file__).parent / "frozen/ldpc.json").read_text()))
def test_code_words_match_sionnas_5g_encoder(vector):
    coded = Code(vector["data_bits"], vector["coded_bits"]).encode(data_bits(vector["data_bits"]))
    assert hashlib.sha256(np.packbits(coded)).hexdigest() == vector["sha256"]


@given(st.integers(100, 20000), st.floats(0.15, 0.8))
def test_any_size_of_code_decodes_its_own_words(size, rate):
    code, data = Code(size, int(size / rate)), data_bits(size)
    assert np.array_equal(code.decode(5 - 10.0 * code.encode(data)), data)


def test_the_decoder_works_within_a_decibel_of_capacity():
    code, data, sigma = Code(4000, 8000), data_bits(4000), 0.979 * 10 ** (-1 / 20)
    received = 1 - 2.0 * code.encode(data) + np.random.default_rng(0).normal(0, sigma, 8000)
    assert np.array_equal(code.decode(2 * received / sigma**2), data)


def test_noise_does_not_decode():
    assert Code(1000, 2000).decode(np.frombuffer(random_bytes(2000), np.int8) / 40) is None


def test_a_short_text_takes_the_shorter_coding():
    text = b"Please meet me at the station tomorrow morning, and bring the documents with you."
    assert pack(Secret(text))[0] == 8 and len(pack(Secret(text))) < 0.85 * len(zlib.compress(text, 9, -15))
    assert unpack(pack(Secret(text))).data == unpack(b"\1" + zlib.compress(text, 9, -15)).data == text


def test_brotli_is_held_to_the_same_limit():
    assert len(unpack(b"\x08" + brotli.compress(bytes(MAX_SECRET_BYTES), quality=1)).data) == MAX_SECRET_BYTES
    with pytest.raises(BadInputError, match="inflate past"):
        unpack(b"\x08" + brotli.compress(bytes(MAX_SECRET_BYTES + 1000), quality=1))
    with pytest.raises(BadInputError, match="ends early"):
        unpack(pack(Secret(b"the quick brown fox " * 3))[:-2])
