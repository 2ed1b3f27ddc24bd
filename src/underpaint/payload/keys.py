"""Keys and the streams drawn from them.

Every keyed choice in a picture comes from here, because NumPy's and PyTorch's generators promise
nothing across versions and a sent picture has to open for years.
"""

import hmac
import unicodedata
from dataclasses import dataclass, field

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from underpaint.errors import BadInputError
from underpaint.support.arrays import Bits, Bytes, Floats, Integers, Mask

# The key is needed to find anything in the picture, so no salt can travel in it.
_SALT = b"underpaint key 1"
_PLACES_AT_ONCE = 1 << 15


@dataclass(frozen=True)
class Key:
    """32 secret bytes. Derive one from a passphrase once to use it for many pictures."""

    material: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.material, bytes) or len(self.material) != 32:
            raise BadInputError("a Key is 32 random bytes; for a passphrase, use Key.from_passphrase")

    @classmethod
    def from_passphrase(cls, passphrase: str, salt: bytes = _SALT) -> "Key":
        if not passphrase.strip():
            raise BadInputError("the passphrase is empty", about="passphrase")
        try:
            # Editors and phone keyboards add white space at the ends unasked.
            encoded = unicodedata.normalize("NFKC", passphrase).strip().encode()
        except UnicodeEncodeError as error:
            raise BadInputError("the passphrase is not valid Unicode text") from error
        return cls(Argon2id(salt=salt, length=32, iterations=3, lanes=4, memory_cost=65536).derive(encoded))

    def derive(self, label: str, context: bytes = b"") -> "Key":
        return Key(hmac.digest(self.material, label.encode() + b"\0" + context, "sha256"))

    def stream(self, count: int) -> Bytes:
        """The first `count` bytes of this key's ChaCha20 stream. Derive a key for each use."""
        cipher = Cipher(algorithms.ChaCha20(self.material, bytes(16)), mode=None)
        return np.frombuffer(cipher.encryptor().update(bytes(count)), np.uint8)

    def mask(self, data: bytes) -> bytes:
        """XOR with the stream, which is its own inverse. This authenticates nothing."""
        return (np.frombuffer(data, np.uint8) ^ self.stream(len(data))).tobytes()

    def bits(self, count: int) -> Bits:
        return np.unpackbits(self.stream(-(-count // 8)), count=count)

    def words(self, count: int) -> Integers:
        return self.stream(4 * count).view("<u4")

    def uniform(self, count: int) -> Floats:
        return self.words(count) / 2.0**32

    def gaussian(self, count: int) -> Floats:
        from scipy.special import ndtri

        return ndtri((self.words(count) + 0.5) / 2.0**32)

    def permutation(self, count: int) -> Integers:
        # Appending the index breaks ties, so the fastest sort gives the stable order.
        tagged = self.words(count).astype(np.uint64) << np.uint64(32) | np.arange(count, dtype=np.uint64)
        return (np.sort(tagged) & np.uint64(0xFFFFFFFF)).astype(np.intp)

    def places(self, count: int, total: int) -> Integers:
        """One place in each of `count` equal cells of `total` places."""
        words, places = self.words(count), np.empty(count, np.int64)
        for start in range(0, count, _PLACES_AT_ONCE):  # in one go, the temporaries are thrice the result
            stop = min(start + _PLACES_AT_ONCE, count)
            edges = np.arange(start, stop + 1, dtype=np.int64) * total // count
            places[start:stop] = edges[:-1] + (words[start:stop] * np.diff(edges) >> 32)
        return places

    def scatter(self, count: int, total: int) -> Mask:
        """Mark `count` evenly spread places, in linear time."""
        if 2 * count > total:
            return ~self.scatter(total - count, total)
        chosen = np.zeros(total, bool)
        chosen[self.places(count, total)] = True
        return chosen

    def scatter_among(self, count: int, allowed: Mask) -> Mask:
        chosen = np.zeros_like(allowed)
        chosen[allowed] = self.scatter(count, int(np.count_nonzero(allowed)))
        return chosen
