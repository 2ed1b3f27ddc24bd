"""Format 1, in the whole picture's DCT. It holds most and changes least, but needs the frame as it was."""

from functools import cached_property

from PIL import Image

from underpaint.carriers.spectral.capacity import estimated_payload, longest_payload
from underpaint.carriers.spectral.sender import Sender
from underpaint.channels import Channel
from underpaint.channels.resizing import resize, to_side
from underpaint.payload.keys import Key
from underpaint.payload.seal import fresh_nonce
from underpaint.pictures import FileFormat, format_named, has_alpha

# Damage varies with the key. These keep the room true for every key, in both directions.
_SURELY_WITHIN = -2.5  # dB
_TOLERATED = 1.5  # dB
_ATTEMPTS = 4
_OVERSAMPLING = 1.25  # a cover this much larger than any channel leaves it tells as much as the full size


class WholePicture:
    def __init__(self, cover: Image.Image, channels: tuple[Channel, ...], output: FileFormat) -> None:
        self._cover, self._channels, self._output = cover, channels, output

    @cached_property
    def _measuring(self) -> Sender:
        cover = self._cover
        first_steps = [channel.steps[0] for channel in self._channels]
        if all(step.name == "shrink" for step in first_steps):
            side = _OVERSAMPLING * max(step.value for step in first_steps)
            cover = resize(cover, to_side(cover.size, side), Image.Resampling.LANCZOS)
        # Through a lossy file where one is possible, so that the room holds for any output format.
        lossy = not has_alpha(cover) and max(cover.size) <= format_named("jpeg").longest_side
        return Sender(
            cover, self._channels, format_named("jpeg" if lossy else "tiff"), cover.width / self._cover.width
        )

    @cached_property
    def room(self) -> int:
        return longest_payload(self._measuring)

    def estimate(self) -> int:
        """From the planner alone, which knows little of how a change would show."""
        return estimated_payload(self._measuring)

    def send(self, packed: bytes, key: Key) -> bytes | None:
        if len(packed) > 1.5 * self.estimate() and len(packed) > self.room:
            return None
        sender = Sender(self._cover, self._channels, self._output)
        plan = sender.planner.plan(len(packed))
        for _ in range(_ATTEMPTS if plan else 0):
            trial = plan and sender.gentlest(packed, key, fresh_nonce(), plan)
            if not (trial and trial.damage <= _SURELY_WITHIN) and len(packed) > self.room:
                break
            if trial and trial.damage <= _TOLERATED:
                return trial.data
            sender.output = sender.output.finer() or sender.output
        return None
