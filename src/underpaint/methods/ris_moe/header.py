"""What the receiver must know before it can make the cover again. It travels as `robust`'s secrets do."""

from dataclasses import dataclass

from PIL import Image

from underpaint.carriers.spectral import receiver
from underpaint.carriers.spectral.sender import Sender
from underpaint.channels import Channel
from underpaint.errors import BadInputError, Remedy
from underpaint.methods.generated import SIDE_STEP, can_generate
from underpaint.payload.envelope import InnerEnvelope, bits
from underpaint.payload.keys import Key
from underpaint.pictures import FileFormat

STRONGEST = 255
# Where the cover comes from. An unnamed backbone is only read: the weights' name leaves its files out.
BUNDLED, UNNAMED_BACKBONE, PHOTO, BACKBONE = range(4)


@dataclass(frozen=True)
class Header(InnerEnvelope):
    weights: bytes = bits(16)
    source: int = bits(8)
    side_steps: tuple[int, int] = bits(8, 8)
    strength: int = bits(8)
    length: int = bits(16)  # of the sealed secret

    @property
    def size(self) -> tuple[int, int]:
        return self.side_steps[0] * SIDE_STEP, self.side_steps[1] * SIDE_STEP

    def believable(self, room: int) -> bool:
        return can_generate(self.size) and self.source <= BACKBONE

    def write(
        self, picture: Image.Image, key: Key, output: FileFormat, channels: tuple[Channel, ...]
    ) -> bytes:
        """The finished file. The header is noise to the body, so it is no stronger than it has to be."""
        sender = Sender(picture, channels, output)
        plan = sender.planner.plan(self.byte_count())
        if plan is None:
            raise BadInputError(
                "not even a header outlasts those channels",
                remedies=[Remedy("ask for milder ones", supply="survive")],
            )
        for trial in sender.trials(self.to_bytes(key), key.derive("header"), self.nonce, plan, strength=1):
            if trial.shortfall <= 0:
                break
        return trial.data

    @classmethod
    def read(cls, picture: Image.Image, key: Key) -> "Header":
        return cls.from_bytes(receiver.receive(picture, key.derive("header")), key)
