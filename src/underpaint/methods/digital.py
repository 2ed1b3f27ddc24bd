"""Methods that carry bytes exactly."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from underpaint.errors import BadInputError, DoesNotFitError, NothingFoundError, Remedy, UnderpaintError
from underpaint.methods.base import Hidden, Method, Options
from underpaint.payload.addresses import LETTER_BYTES, Letter
from underpaint.payload.fit import fit_picture
from underpaint.payload.keys import Key
from underpaint.payload.pack import FLAG_BYTES, name_cost, pack, unpack
from underpaint.payload.secret import Secret
from underpaint.pictures import FileFormat, Photo, read_photo

Embedder = Callable[[bytes, Key], Hidden]
_LEAST_PICTURE_BYTES = 450  # an AVIF of a few pixels, with transparency
_ANY_LARGE_PHOTO = 4000  # bytes that most camera photos carry through a messenger


class NoRoomError(Exception):
    """From an embedder. `room` is the longest packed secret that it would take."""

    def __init__(self, room: int, reason: str = "", remedies: Iterable[Remedy] = ()) -> None:
        self.room, self.reason, self.remedies = room, reason, tuple(remedies)


def secret_bytes(room: int) -> int:
    return max(room - FLAG_BYTES, 0)


class PackingMethod(Method):
    """Packs a secret for an embedder, and fits it to the room there is."""

    more_room = "use a larger photo"  # what to try when a secret does not fit
    fit_share = 1.0  # how much of the room a fitted picture may fill

    @abstractmethod
    def embedder(self, cover: Photo, output: FileFormat, options: Options) -> Embedder:
        """Study the cover once, for as many payloads as `fit` needs."""

    def hide(
        self, secret: Secret, cover: Photo, key: Key, output: FileFormat, options: Options, *, fit: bool
    ) -> Hidden:
        embed, key, packed = self.embedder(cover, output, options), key.derive(self.name), pack(secret)
        contents, packer = (
            (secret.contents, secret.address.encrypt) if isinstance(secret, Letter) else (secret, pack)
        )
        overhead = LETTER_BYTES * isinstance(secret, Letter)
        try:
            try:
                return embed(packed, key)
            except NoRoomError as full:
                room = int(full.room * self.fit_share) - overhead
                if not fit or room <= FLAG_BYTES or not (original := _picture_in(contents)):
                    raise
                fitted, refit = fit_picture(original, contents.name, room)
                return replace(embed(packer(fitted), key), refit=refit)
        except NoRoomError as full:
            needed, room = secret_bytes(len(packed) - overhead), secret_bytes(full.room - overhead)
            raise self._does_not_fit(contents, needed, room, full, fit) from None

    def _does_not_fit(
        self, secret: Secret, needed: int, room: int, full: NoRoomError, fit: bool
    ) -> DoesNotFitError:
        if not secret_bytes(full.room):
            reason = f"this cover holds 0 bytes: {full.reason}"
            return DoesNotFitError(reason, 0, remedies=full.remedies, about="cover")
        holder = "a picture of this size" if self.generates else "this cover"
        reason, remedies = f"the secret needs {needed} bytes and {holder} holds {room}", [*full.remedies]
        if not _picture_in(secret):
            reason += ", and only a picture can be shrunk" * fit
        elif not fit and room >= _LEAST_PICTURE_BYTES + name_cost(secret.name):
            remedies.insert(0, Remedy("shrink the secret picture to fit", {"fit": True}))
        # What outlasts sharing is shrunk on its way, so no photo holds many times more than another.
        if not self.generates and (not self.survives_sharing or needed <= max(2 * room, _ANY_LARGE_PHOTO)):
            remedies.append(Remedy(self.more_room))
        return DoesNotFitError(reason, room, remedies=remedies, about="secret")


def _picture_in(secret: Secret) -> Photo | None:
    with suppress(BadInputError):
        return read_photo(secret.data)
    return None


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
