"""What happens to a picture on its way: `resize:0.5+jpeg:80`, or a service's name."""

import math
from dataclasses import dataclass

from PIL import Image

from underpaint.channels.damage import Random, compress
from underpaint.channels.operations import OPERATIONS, Operation
from underpaint.channels.resizing import Size, scaled_size
from underpaint.errors import BadInputError
from underpaint.pictures import FileFormat

_MAX_STEPS = 16

SERVICES = {
    "signal": "fallback:1600+jpeg:70",
    "signal-desktop": "srgb+flatten:0+unfiltered:1600+jpeg:70",
    "signal-png": "png-fallback:1600",
    "signal-small": "halving:768+jpeg:70",
    "telegram": "halving:1280+jpeg:87",
    "mastodon": "megapixels:8.3+jpeg:75",
    "whatsapp": "shrink:1280+jpeg:70",
    "instagram": "srgb+feed+width:1080+jpeg:65",
    "facebook": "shrink:2048+jpeg:71",
    "bluesky": "shrink:2000+kilobytes:1000",
}
# Each stands for a whole level of protection, and is a typical case of it.
LEVELS = {
    "edits": "shrink:1080+jpeg:70+straighten:2+corner:0.75+jpeg:80",
    "light-edits": "shrink:1080+jpeg:70+caption+trim:20+jpeg:80",
    "forwarding": "shrink:1280+jpeg:70+shrink:1080+jpeg:65",
    "sharing": "shrink:1080+jpeg:70",
}


@dataclass(frozen=True)
class Step:
    name: str
    value: float = 0

    @classmethod
    def parse(cls, text: str) -> "Step":
        name, colon, written = text.partition(":")
        if name not in OPERATIONS:
            raise BadInputError(
                f"unknown channel {name!r}; choose from {', '.join([*OPERATIONS, *SERVICES])}"
            )
        operation = OPERATIONS[name]
        if operation.limits is None:
            if colon:
                raise BadInputError(f"the channel {name} takes no value")
            return cls(name)
        low, high = operation.limits
        try:
            value = float(written)
        except ValueError:
            value = math.nan
        if not low <= value <= high or (operation.spacing and (value - low) % operation.spacing):
            kind = {None: "a number", 1: "a whole number", 2: "an odd number"}[operation.spacing]
            raise BadInputError(
                f"{name} takes {kind} from {low:g} to {high:g}, as in {name}:{high:g}, not {text!r}"
            )
        return cls(name, value)

    @property
    def operation(self) -> Operation:
        return OPERATIONS[self.name]


@dataclass(frozen=True)
class Channel:
    name: str
    steps: tuple[Step, ...]

    @classmethod
    def parse(cls, text: str) -> "Channel":
        parts = [part.strip() for part in text.lower().split("+")]
        if len(parts) > _MAX_STEPS:
            raise BadInputError(f"a channel has at most {_MAX_STEPS} steps")
        steps = (
            Step.parse(step) for part in parts for step in (SERVICES | LEVELS).get(part, part).split("+")
        )
        return cls("+".join(parts), tuple(steps))

    def apply(self, image: Image.Image, rng: Random) -> Image.Image:
        for step in self.steps:
            image = step.operation.apply(image, step.value, rng)
        return image

    def to_file(self, image: Image.Image, file_format: FileFormat, rng: Random) -> bytes:
        """A channel that ends in the file's own codec gives that very file, not a second compression."""
        *earlier, last = self.steps
        if last.name in file_format.suffixes:
            return compress(last.name, Channel(self.name, tuple(earlier)).apply(image, rng), last.value)
        return file_format.encode(self.apply(image, rng))

    def converted(self, conversion: str) -> "Channel":
        """With one more step at its start, though after a plain shrink, which is as good and quicker."""
        at = int(self.steps[0].name == "shrink")
        steps = (*self.steps[:at], Step.parse(conversion), *self.steps[at:])
        return Channel(f"{conversion}+{self.name}", steps)

    @property
    def needs_colour(self) -> bool:
        return any(step.operation.recolours or step.operation.converts for step in self.steps)

    def keeps_frame(self, size: Size) -> bool:
        """Whether a picture of `size` arrives whole and square, though perhaps mirrored or on its side."""
        return not any(step.operation.reframes(size, step.value) for step in self.steps)

    def relative_to(self, size: Size) -> tuple["Channel", float]:
        """A channel that treats a patch of a picture of `size` as this one would, and its least scale."""
        steps, scale, least = [], 1.0, 1.0
        for step in self.steps:
            if step.operation.scale:
                factor = step.operation.scale(scaled_size(size, scale), step.value)
                steps.append(Step("resize", factor))
                scale *= factor
            elif not step.operation.keeps:
                steps.append(step)
            least = min(least, scale)
        return Channel(self.name, tuple(steps)), least
