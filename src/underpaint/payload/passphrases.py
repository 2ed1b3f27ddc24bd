"""Passphrases that are too strong to guess."""

import secrets
from importlib import resources

_WORDS = 6  # 77 bits


def suggest_passphrase() -> str:
    words = (resources.files(__package__) / "words.txt").read_text("ascii").split()
    return " ".join(secrets.choice(words) for _ in range(_WORDS))
