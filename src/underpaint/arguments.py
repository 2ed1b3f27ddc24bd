"""From what a caller may pass as a secret, a passphrase, an address or an identity to the thing itself."""

import os
from collections.abc import Iterable

from underpaint.errors import BadInputError, Remedy
from underpaint.methods.base import Method
from underpaint.payload.addresses import Address, Identity, is_address
from underpaint.payload.keys import Key
from underpaint.payload.parts import Reader
from underpaint.payload.secret import Secret
from underpaint.pictures import PictureSource, format_named, read_picture
from underpaint.support.files import PathLike

AddressLike = Address | PathLike
Identities = Identity | PathLike | Iterable[Identity | PathLike]


def as_secret(secret: Secret | PictureSource | None, text: str | None) -> Secret:
    if text is not None and secret is None:
        return Secret.from_text(text)
    if secret is None or text is not None:
        raise BadInputError("give one secret: a file or a text", about="secret")
    if isinstance(secret, Secret):
        return secret
    if isinstance(secret, str | os.PathLike):
        return Secret.from_file(secret)
    if isinstance(secret, bytes):
        return Secret(secret)
    return Secret(format_named("png").encode(read_picture(secret)), "secret.png")


def as_key(passphrase: str | Key) -> Key:
    return passphrase if isinstance(passphrase, Key) else Key.from_passphrase(passphrase)


def as_address(to: AddressLike) -> Address:
    """An address, or the path of a file that holds one."""
    if isinstance(to, Address):
        return to
    if not isinstance(to, str | os.PathLike):
        raise BadInputError(f"an address is a string or a path, not {type(to).__name__}", about="to")
    if isinstance(to, str) and not os.path.lexists(to):
        if is_address(to):
            return Address.parse(to)
        # It is not quoted, since it may be a passphrase or another program's private key.
        raise BadInputError("that is neither an address, which starts with up1, nor a file", about="to")
    return Address.load(to)


def as_recipient(passphrase: str | Key | None, to: AddressLike | None, method: Method) -> Key | Address:
    if to is None and passphrase is not None:
        return as_key(passphrase)
    if to is None or passphrase is not None:
        raise BadInputError("give either a passphrase or an address", about="passphrase")
    check_carries_bytes(method, "for an address")
    return as_address(to)


def as_readers(passphrase: str | Key | None, identity: Identities | None) -> list[Reader]:
    """Beside an identity, a passphrase only unlocks its file."""
    if identity is None:
        if passphrase is None:
            raise BadInputError("give a passphrase or an identity", about="passphrase")
        return [as_key(passphrase)]
    given = [identity] if isinstance(identity, Identity | str | os.PathLike) else list(identity)
    if not given or isinstance(passphrase, Key):
        raise BadInputError("give either a key or at least one identity", about="identity")
    return list(dict.fromkeys(as_identity(each, passphrase) for each in given))


def as_identity(identity: Identity | PathLike, passphrase: str | None = None) -> Identity:
    if isinstance(identity, Identity):
        return identity
    check_names_a_file(identity)
    return Identity.load(identity, passphrase)


def check_names_a_file(identity: PathLike) -> None:
    """Or the message for a missing file would quote a private key."""
    if isinstance(identity, str) and is_address(identity) and not os.path.lexists(identity):
        raise BadInputError("an identity is the name of its file, not a key or an address", about="identity")


def key_of(owner: Key | Address | Identity) -> Key:
    """The key that places and finds a payload."""
    owner = owner.address if isinstance(owner, Identity) else owner
    return owner.key if isinstance(owner, Address) else owner


def check_carries_bytes(method: Method, purpose: str) -> None:
    if "bytes" not in method.carries:
        raise BadInputError(
            f"{method.name} only scrambles a picture, so it cannot hide one {purpose}",
            remedies=[Remedy("use a method that encrypts", {"method": None})],
            about="method",
        )
