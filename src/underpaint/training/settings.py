"""What a training run is asked to do. Importing this needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from underpaint.errors import BadInputError

RECIPES = ("unet", "digdh", "ddh", "udh", "digdh-plain", "unet-plain")
PRESETS = ("small", "paper")


@dataclass(frozen=True)
class Settings:
    recipe: str
    photos: Sequence[Path]
    output: Path
    preset: str = "small"
    widths: Sequence[int] | None = None
    minutes: float = 10
    steps: int | None = None  # replaces `minutes`, and makes a run repeat exactly
    seed: int = 0
    key_image: Path | None = None
    start_from: Path | None = None

    def __post_init__(self) -> None:
        for name, value, choices in ("recipe", self.recipe, RECIPES), ("preset", self.preset, PRESETS):
            if value not in choices:
                raise BadInputError(f"unknown {name} {value!r}; choose from {', '.join(choices)}")
        if (
            not 0 < self.minutes < float("inf")
            or (self.steps is not None and self.steps < 1)
            or self.seed < 0
        ):
            raise BadInputError("minutes and steps must be positive, and the seed not negative")
        if self.key_image and not self.recipe.startswith("digdh"):
            raise BadInputError(f"{self.recipe} has no key image; digdh and digdh-plain do")
        if self.start_from and (
            self.recipe not in ("unet", "digdh") or self.widths or self.preset != "small"
        ):
            raise BadInputError("--weights continues unet or digdh at the size that the file has")
