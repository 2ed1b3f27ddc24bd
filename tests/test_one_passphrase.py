"""What repeats in pictures that share a passphrase, and whether an older secret can return."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import random_bytes
from PIL import Image

from underpaint import BadInputError, Key, NothingFoundError, hide, reveal
from underpaint.arguments import as_secret
from underpaint.lab.linking import linkage
from underpaint.methods import method_named
from underpaint.methods.base import Hidden, Options
from underpaint.methods.digital import DigitalMethod
from underpaint.methods.ris_moe.header import BUNDLED, Header
from underpaint.payload.signs import to_signs
from underpaint.pictures import colour_samples, format_named, read_photo, with_samples

FROZEN = Path(__file__).parent / "frozen"


def under_one_key(name):
    """The same secret each time, in covers whose own lowest bits are fair coins."""
    method, key, rng, rows = method_named(name), Key(bytes(32)), np.random.default_rng(0), []
    secret = as_secret(Image.new("RGB", (16, 16), "red") if "picture" in method.carries else b"same", None)
    for _ in range(56):
        cover = read_photo(rng.integers(64, 192, (48, 48, 3), np.uint8))
        hidden = method.hide(secret, cover, key, format_named("png"), Options(), fit=False)
        rows.append(np.sign(np.asarray(hidden.image).ravel() % 2 - 0.5))
    return linkage("lowest bits", np.array(rows))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["stealth", "dense", "unet", "digdh"])
def test_a_method_repeats_no_sign_and_no_pair_of_signs(method):
    found = under_one_key(method)
    assert not found.links


@pytest.mark.slow
def test_the_lab_catches_a_method_with_no_nonce():
    class Careless(DigitalMethod):
        name = "careless"

        def embedder(self, cover, output, options):
            def embed(packed, key):
                samples = colour_samples(cover.image)
                samples.reshape(-1)[:64] = samples.reshape(-1)[:64] & 254 | key.bits(64)
                return Hidden(output.encode(with_samples(cover.image, samples)), self.name, None)

            return embed

        def extract(self, picture, key):
            raise NothingFoundError

        def capacity(self, cover, options):
            raise NotImplementedError

    found = under_one_key(Careless)
    assert found.links


def test_ris_moe_repeats_no_sign_of_its_body(key):
    headers = (Header(b"ab", BUNDLED, (4, 4), 0, 46, nonce=random_bytes(8, seed)) for seed in range(200))
    signs = [to_signs(each.seal(key, bytes(30)), 4096, each.key_for(key, "body")) for each in headers]
    assert not linkage("body", np.array(signs)).links


@pytest.mark.slow
@pytest.mark.parametrize("name", ["prompt-free.jpg", "prompt-free.salted.jpg"])
def test_a_prompt_free_picture_is_found_unasked_and_so_is_refused_as_a_cover(name, monkeypatch):
    key = Key.from_passphrase("frozen passphrase \u00e9")
    assert reveal(FROZEN / name, passphrase=key).text.startswith("A picture made by a release")
    with pytest.raises(BadInputError, match="already holds a secret"):
        hide(text="newer", cover=FROZEN / name, passphrase=key, method="dense")
    monkeypatch.setattr("underpaint.methods.prompt_free.find_spec", lambda name: None)  # a base install
    with pytest.raises(BadInputError, match="already holds a secret"):
        hide(text="newer", cover=FROZEN / name, passphrase=key, method="dense")


@pytest.mark.slow
def test_an_ordinary_photo_of_a_generated_size_never_waits_for_torch(astronaut, tmp_path):
    astronaut.save(path := tmp_path / "photo.png")
    program = """import sys, contextlib, underpaint
key = underpaint.Key(bytes(32))
underpaint.hide(text="a", cover=sys.argv[1], passphrase=key, method="dense")
with contextlib.suppress(underpaint.NothingFoundError):
    underpaint.reveal(sys.argv[1], passphrase=key)
sys.exit(bool({"torch", "huggingface_hub"} & sys.modules.keys()))"""
    assert subprocess.run([sys.executable, "-c", program, path], check=False).returncode == 0
