"""Keeping other people's text inert."""

import unicodedata

_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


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
