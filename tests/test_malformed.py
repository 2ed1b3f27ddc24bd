"""What scripts/fuzz.py has found."""

from pathlib import Path

import pytest

from underpaint import BadInputError, capacity, reveal

FOUND = Path(__file__).parent / "malformed"


def test_a_jpeg_that_names_a_table_it_cannot_have(key):
    picture = FOUND / "missing-table.jpg"
    with pytest.raises(BadInputError, match="quantisation table"):
        reveal(picture, passphrase=key)
    with pytest.raises(BadInputError, match="quantisation table"):
        capacity(picture, method="stealth")
