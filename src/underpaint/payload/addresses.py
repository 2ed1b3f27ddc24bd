"""Addresses, which anyone can write to, and the identities that alone can read what was written."""

import base64
import re
import secrets
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

from underpaint.errors import (
    BadInputError,
    LockedIdentityError,
    NothingFoundError,
    Remedy,
    UnreadableError,
)
from underpaint.payload.keys import Key
from underpaint.payload.pack import ADDRESSED, Parcel, pack, unpack
from underpaint.payload.seal import TAG_BYTES, seal, unseal
from underpaint.payload.secret import Secret
from underpaint.support.files import PathLike, check_absent, read_file, write_file
from underpaint.support.text import IDENTITY_LINE, MAX_KEY_FILE_BYTES, decoded

ADDRESS_WARNING = (
    "Whoever has the address can tell that a picture is for you, and can write to you in anyone's name, "
    "but cannot read. Give it only to those who will write."
)
_KEY_BYTES, _SALT_BYTES, _CHECK_BYTES = 32, 16, 4
LETTER_BYTES = _KEY_BYTES + TAG_BYTES  # what an address adds to a secret
_ADDRESS, _PLAIN, _LOCKED = "up1", "underpaint-secret-1", "underpaint-locked-1"
_ADDRESS_WORD = re.compile(rf"(?<![^\W_]){_ADDRESS}[^\W_]*", re.IGNORECASE)
_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.CHACHA20_POLY1305)
_INFO = b"underpaint letter 1"


@dataclass(frozen=True)
class Address:
    """An X25519 public key. `str` gives the form that people pass on."""

    public_key: bytes

    @classmethod
    def parse(cls, text: str | bytes, label: str = "the address") -> "Address":
        """The one address in a text, which may have other words and comment lines."""
        content = _without_comments(text, label, "to")
        if IDENTITY_LINE.search(content):
            raise BadInputError(
                f"{label} is an identity, which must stay secret; give its address instead", about="to"
            )
        words = {word.lower() for word in _ADDRESS_WORD.findall(content)}
        if len(words) > 1:
            raise BadInputError(f"{label} names {len(words)} addresses, and a picture is for one", about="to")
        if not words:
            raise BadInputError(f"{label} has nothing that starts with {_ADDRESS}, as one does", about="to")
        if not (public_key := _from_word(_ADDRESS, words.pop(), _KEY_BYTES)):
            raise BadInputError(f"{label} has a typo or is cut short; copy it again", about="to")
        return cls(public_key)

    @classmethod
    def load(cls, path: PathLike) -> "Address":
        return cls.parse(read_file(path, MAX_KEY_FILE_BYTES), f"the address file {path}")

    def __str__(self) -> str:
        return _to_word(_ADDRESS, self.public_key)

    @property
    def key(self) -> Key:
        """Finds the pictures for this address, as a passphrase's key would, but opens no letter."""
        return Key(self.public_key).derive("address")

    def encrypt(self, secret: Secret) -> bytes:
        try:
            message = _SUITE.encrypt(pack(secret), X25519PublicKey.from_public_bytes(self.public_key), _INFO)
        except ValueError as error:
            raise BadInputError("no identity has this address; ask for it again", about="to") from error
        # The top bit of an X25519 key is always clear. Turned to the front, it marks a letter for free.
        sender_key = message[:_KEY_BYTES][::-1]
        return bytes([sender_key[0] | ADDRESSED]) + sender_key[1:] + message[_KEY_BYTES:]


@dataclass(frozen=True, kw_only=True)
class Letter(Parcel):
    """A secret on its way to an address. Its `data` is all that a method hides."""

    contents: Secret
    address: Address

    @classmethod
    def of(cls, contents: Secret, address: Address) -> "Letter":
        return cls(address.encrypt(contents), contents=contents, address=address)


@dataclass(frozen=True)
class Identity:
    """An X25519 private key."""

    private_key: bytes = field(repr=False)

    @classmethod
    def generate(cls) -> "Identity":
        return cls(X25519PrivateKey.generate().private_bytes_raw())

    @classmethod
    def parse(
        cls, text: str | bytes, passphrase: str | None = None, label: str = "the identity"
    ) -> "Identity":
        """No message here quotes the text, since it is secret."""
        content = _without_comments(text, label, "identity")
        words = {word.lower() for word in IDENTITY_LINE.findall(content)}
        if len(words) != 1:
            cause = "has several keys; keep each in a file of its own" if words else "has no key in it"
            if not words and _ADDRESS_WORD.search(content):
                cause = "is only an address; reading takes the file that was made with it"
            raise BadInputError(f"{label} {cause}", about="identity")
        word = words.pop()
        if private_key := _from_word(_PLAIN, word, _KEY_BYTES):
            return cls(private_key)
        if not (locked := _from_word(_LOCKED, word, _SALT_BYTES + _KEY_BYTES + TAG_BYTES)):
            raise BadInputError(f"{label} is damaged; use another copy of it", about="identity")
        if passphrase is None:
            remedy = Remedy("give its passphrase")
            raise LockedIdentityError(f"{label} is locked", remedies=[remedy], about="passphrase")
        salt, sealed = locked[:_SALT_BYTES], locked[_SALT_BYTES:]
        try:
            return cls(unseal(Key.from_passphrase(passphrase, salt), sealed, salt))
        except NothingFoundError:
            raise BadInputError(f"that passphrase does not unlock {label}", about="passphrase") from None

    @classmethod
    def load(cls, path: PathLike, passphrase: str | None = None) -> "Identity":
        return cls.parse(read_file(path, MAX_KEY_FILE_BYTES), passphrase, f"the identity file {path}")

    @cached_property
    def address(self) -> Address:
        return Address(X25519PrivateKey.from_private_bytes(self.private_key).public_key().public_bytes_raw())

    def to_text(self, passphrase: str | None = None) -> str:
        """A locked file leaves the address out, since that would tell a thief which pictures to keep."""
        if passphrase is None:
            note, word = f"address: {self.address}", _to_word(_PLAIN, self.private_key)
        else:
            salt = secrets.token_bytes(_SALT_BYTES)
            sealed = seal(Key.from_passphrase(passphrase, salt), self.private_key, salt)
            note, word = "It is locked with a passphrase.", _to_word(_LOCKED, salt + sealed)
        return f"# An underpaint identity. Keep it secret, and keep a copy.\n# {note}\n{word.upper()}\n"

    def save(self, path: PathLike, passphrase: str | None = None) -> None:
        """Readable by its owner alone, and never in place of another file."""
        check_absent(path)
        write_file(path, self.to_text(passphrase).encode(), private=True)

    def decrypt(self, letter: bytes) -> Secret:
        if len(letter) > LETTER_BYTES and letter[0] & ADDRESSED:
            sender_key = (bytes([letter[0] ^ ADDRESSED]) + letter[1:_KEY_BYTES])[::-1]
            private_key = X25519PrivateKey.from_private_bytes(self.private_key)
            with suppress(InvalidTag, ValueError):
                return unpack(_SUITE.decrypt(sender_key + letter[_KEY_BYTES:], private_key, _INFO))
        raise UnreadableError("this picture is for your address, but your identity cannot open its secret")


def is_address(text: str) -> bool:
    """Whether it is meant as one, typos aside, and not as a file's name."""
    return bool(_ADDRESS_WORD.search(text) or IDENTITY_LINE.search(text))


def _without_comments(text: str | bytes, label: str, about: str) -> str:
    lines = (text if isinstance(text, str) else decoded(text, label, about)).splitlines()
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))


def _to_word(prefix: str, data: bytes) -> str:
    check = zlib.crc32(prefix.encode() + data).to_bytes(_CHECK_BYTES)
    return prefix + base64.b32encode(data + check).decode().rstrip("=").lower()


def _from_word(prefix: str, word: str, length: int) -> bytes | None:
    letters = word.removeprefix(prefix)
    with suppress(ValueError):
        data = base64.b32decode(letters + "=" * (-len(letters) % 8), casefold=True)[:-_CHECK_BYTES]
        if len(data) == length and _to_word(prefix, data) == word:
            return data
    return None
