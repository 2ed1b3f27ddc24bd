"""What the receiver must know before it can make the cover again. It travels as `robust`'s secrets do."""

import struct
from dataclasses import dataclass

from PIL import Image

from underpaint.channels import Channel
from underpaint.errors import BadInputError, NewerFormatError, NothingFoundError
from underpaint.methods.generated import SIDE_STEP, can_generate
from underpaint.payload.keys import Key
from underpaint.pictures import FileFormat
from underpaint.spectral import receiver
from underpaint.spectral.sender import Sender

VERSION = 1
STRONGEST = 255
BUNDLED, BACKBONE, PHOTO = range(3)  # where the cover comes from
_LAYOUT = struct.Struct(">B8s2sBBBBH")


@dataclass(frozen=True)
class Header:
    nonce: bytes
    weights: bytes
    source: int
    size: tuple[int, int]
    strength: int
    length: int  # of the sealed secret

    def to_bytes(self) -> bytes:
        steps = (side // SIDE_STEP for side in self.size)
        return _LAYOUT.pack(
            VERSION, self.nonce, self.weights, self.source, *steps, self.strength, self.length
        )

    def write(
        self, picture: Image.Image, key: Key, output: FileFormat, channels: tuple[Channel, ...]
    ) -> bytes:
        """The finished file. The header is noise to the body, so it is no stronger than it has to be."""
        sender = Sender(picture, channels, output)
        plan = sender.planner.plan(_LAYOUT.size)
        if plan is None:
            raise BadInputError("not even a header outlasts those channels; use a milder --survive")
        for trial in sender.trials(self.to_bytes(), key.derive("header"), self.nonce, plan, strength=1):
            if trial.shortfall <= 0:
                break
        return trial.data

    @classmethod
    def read(cls, picture: Image.Image, key: Key) -> "Header":
        data = receiver.receive(picture, key.derive("header"))
        if data[:1] > bytes([VERSION]):
            raise NewerFormatError
        if len(data) != _LAYOUT.size:
            raise NothingFoundError
        _, nonce, weights, source, width, height, strength, length = _LAYOUT.unpack(data)
        size = width * SIDE_STEP, height * SIDE_STEP
        if not can_generate(size) or source > PHOTO:
            raise NothingFoundError
        return cls(nonce, weights, source, size, strength, length)
