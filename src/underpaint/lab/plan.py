"""What a benchmark is asked to do."""

from dataclasses import dataclass, field, replace

from underpaint.channels import Channel
from underpaint.errors import BadInputError
from underpaint.lab.controls import PIXEL_CONTROLS
from underpaint.methods import MethodLike, method_named
from underpaint.methods.base import Method

UNTOUCHED = "none"
DEFAULT_CHANNELS = (
    *(f"jpeg:{quality}" for quality in (90, 70, 50, 30)),
    *(f"resize:{scale}" for scale in (0.75, 0.5, 0.35)),
    *(f"noise:{sigma}" for sigma in (2, 5, 10)),
    *(f"blur:{sigma}" for sigma in (0.5, 1, 2)),
    "resize:0.75+jpeg:70",
)
SIZES = range(64, 4097)
_MAX_PAYLOAD = 24
_REPAINTS = "+cover"


@dataclass(frozen=True)
class Plan:
    """Runs with equal plans can share a folder, and give equal results."""

    channels: tuple[str, ...] = DEFAULT_CHANNELS
    size: int = 512
    seed: int = 0
    jpeg_quality: int | None = None  # the covers are then JPEGs, and so is what each method writes

    def __post_init__(self) -> None:
        names = [UNTOUCHED, *(Channel.parse(channel).name for channel in self.channels)]
        object.__setattr__(self, "channels", tuple(dict.fromkeys(names)))
        if self.size not in SIZES:
            raise BadInputError(f"the size must be from {SIZES[0]} to {SIZES[-1]} pixels")
        if self.seed < 0:
            raise BadInputError("the seed must not be negative")
        if self.jpeg_quality is not None and not 1 <= self.jpeg_quality <= 100:
            raise BadInputError("the JPEG quality must be from 1 to 100")


@dataclass(frozen=True)
class Subject:
    """One row of a report: NAME, or NAME@0.4 for that many bits a pixel. NAME+cover repaints each photo."""

    label: str
    name: str
    payload: float | None  # None is the method's usual load
    method: Method | None = field(default=None, compare=False)  # None for a control
    repaints: bool = False
    one_key: bool = False  # for all its pictures

    @property
    def generates(self) -> bool:
        return self.method is not None and self.method.generates

    @property
    def carries_picture(self) -> bool:
        carries = self.method.carries if self.method else ()
        return "picture" in carries and (self.payload is None or "bytes" not in carries)

    def under_one_key(self) -> "Subject":
        return replace(self, label=f"{self.label}-one-passphrase", one_key=True)

    @classmethod
    def parse(cls, label: MethodLike, default_payload: float | None = None) -> "Subject":
        name, at, written = label.partition("@") if isinstance(label, str) else (label, "", "")
        if repaints := isinstance(name, str) and name.endswith(_REPAINTS):
            name = str(name).removesuffix(_REPAINTS)
        method = None if name in PIXEL_CONTROLS else method_named(name)
        name = method.name if method else str(name)
        try:
            payload = float(written) if at else default_payload
        except ValueError:
            raise BadInputError(f"write bits a pixel after the @, as in {name}@0.1, not {label!r}") from None
        if payload is not None and not 0 < payload <= _MAX_PAYLOAD:
            raise BadInputError(f"the payload must be above 0 and at most {_MAX_PAYLOAD} bits a pixel")
        written = name + _REPAINTS * repaints + (f"@{payload:g}" if payload else "")
        subject = cls(written, name, payload, method, repaints)
        if repaints and not subject.generates:
            raise BadInputError(f"{name} always uses the photo; {_REPAINTS} is for a method that generates")
        if payload and subject.carries_picture:
            raise BadInputError(f"{name} carries a picture of the cover's size, and takes no other payload")
        return subject
