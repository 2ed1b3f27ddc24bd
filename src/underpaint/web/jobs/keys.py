"""Passphrases, identities and addresses."""

from underpaint.errors import LockedIdentityError
from underpaint.payload import passphrases
from underpaint.payload.addresses import Address, Identity
from underpaint.web.messages import Fields

_STRONG_GUESSES = 10**17  # five of our own random words are rated above this
_JUDGED_LETTERS = 72  # zxcvbn's limit


def suggest_passphrase() -> Fields:
    return {"passphrase": passphrases.suggest_passphrase()}


def judge_passphrase(passphrase: str) -> Fields:
    from zxcvbn import zxcvbn

    letters = "".join(passphrase.split())[:_JUDGED_LETTERS]  # it would take each space for a random letter
    return {"weak": not letters or zxcvbn(letters)["guesses"] < _STRONG_GUESSES}


def make_identity(passphrase: str | None = None) -> Fields:
    identity = Identity.generate()
    text = identity.to_text(passphrase)
    return {"identity": text.encode(), "address": str(identity.address), "locked": passphrase is not None}


def open_identity(identity: bytes, passphrase: str | None = None) -> Fields:
    try:
        return {"address": str(Identity.parse(identity, passphrase, "it").address)}
    except LockedIdentityError:
        return {"locked": True}


def check_address(to: str) -> Fields:
    return {"address": str(Address.parse(to))}
