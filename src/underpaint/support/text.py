"""Reading other people's text, and keeping it inert."""

import re
import unicodedata

from underpaint.errors import BadInputError

MAX_KEY_FILE_BYTES = 1 << 16  # of a passphrase, an address or an identity
IDENTITY_LINE = re.compile(r"underpaint-(?:secret|locked)-[^\W_]{20,}", re.IGNORECASE)
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def decoded(data: bytes, label: str, about: str | None = None) -> str:
    text = data.decode("utf-8-sig", "surrogateescape")
    if re.search("[\0\udc80-\udcff]", text):  # UTF-16 is full of zeros
        raise BadInputError(f"{label} is not UTF-8 text; save it as UTF-8", about=about)
    return text


def is_control(character: str) -> bool:
    """True for what steers a terminal, or makes a name read as another."""
    return (
        unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(character) in _REORDERING
    )


def escaped(text: str, keep: str = "") -> str:
    return "".join(
        ascii(letter)[1:-1] if is_control(letter) and letter not in keep else letter for letter in text
    )
