"""Methods that carry bytes exactly."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from underpaint.errors import BadInputError, DoesNotFitError, NothingFoundError, Remedy, UnderpaintError
from underpaint.methods.base import Hidden, Method, Options
from underpaint.payload.fit import fit_picture, secret_picture
from underpaint.payload.keys import Key
from underpaint.payload.pack import FLAG_BYTES, pack, unpack
from underpaint.payload.secret import Secret
from underpaint.pictures import FileFormat, Photo, read_photo

Embedder = Callable[[bytes, Key], Hidden]


class NoRoomError(Exception):
    """From an embedder. `room` is the longest packed secret that it would take."""

    def __init__(self, room: int, reason: str = "", remedies: Iterable[Remedy] = ()) -> None:
        self.room, self.reason, self.remedies = room, reason, tuple(remedies)


def secret_bytes(room: int) -> int:
    return max(room - FLAG_BYTES, 0)


class PackingMethod(Method):
    """Packs a secret for an embedder, and fits it to the room there is."""

    more_room: str  # what to try when a secret does not fit
    fit_share = 1.0  # how much of the room a fitted picture may fill

    @abstractmethod
    def embedder(self, cover: Photo, output: FileFormat, options: Options) -> Embedder:
        """Study the cover once, for as many payloads as `fit` needs."""

    def hide(
        self, secret: Secret, cover: Photo, key: Key, output: FileFormat, options: Options, *, fit: bool
    ) -> Hidden:
        embed, key, packed = self.embedder(cover, output, options), key.derive(self.name), pack(secret)
        try:
            try:
                return embed(packed, key)
            except NoRoomError as full:
                if not fit or not secret_bytes(full.room):
                    raise
                try:
                    original = secret_picture(secret, "")
                except BadInputError:
                    raise full from None
                fitted, refit = fit_picture(original.image, secret.name, int(full.room * self.fit_share))
                return replace(embed(pack(fitted), key), refit=refit)
        except NoRoomError as full:
            raise self._does_not_fit(len(packed), full, fit) from None

    def _does_not_fit(self, length: int, full: NoRoomError, fit: bool) -> DoesNotFitError:
        room = secret_bytes(full.room)
        if not room:
            return DoesNotFitError(f"this cover holds 0 bytes: {full.reason}", 0)
        holder = "a picture of this size" if self.generates else "this cover"
        remedy = "only a picture can be shrunk by --fit" if fit else "if the secret is a picture, pass --fit"
        return DoesNotFitError(
            f"the secret needs {secret_bytes(length)} bytes and {holder} holds {room}; "
            f"{self.more_room}; {remedy}",
            room,
        )


class DigitalMethod(PackingMethod):
    """Its receiver needs only the picture and the key."""

    @abstractmethod
    def extract(self, picture: Photo, key: Key) -> bytes: ...

    def reveal(self, picture: Photo, key: Key, options: Options) -> Secret:
        return unpack(self.extract(picture, key.derive(self.name)))

    def read_back(self, data: bytes, packed: bytes, key: Key) -> Photo:
        saved = read_photo(data)
        with suppress(NothingFoundError):
            if self.extract(saved, key) == packed:
                return saved
        raise UnderpaintError("the saved picture did not give the secret back; try another cover or format")
