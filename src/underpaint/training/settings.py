"""What a training run is asked to do. Importing this needs no torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from underpaint.errors import BadInputError

HIDING_RECIPES = ("unet", "digdh", "ddh", "udh", "digdh-plain", "unet-plain")
LATENT_RECIPES = ("denoiser", "encoder", "restorer", "ris-moe", "restorer-tuning", "cacm")
DETECTOR_RECIPES = ("xunet", "srnet", "siastegnet", "di-mlp", "ns-dser", "spam")
RECIPES = HIDING_RECIPES + LATENT_RECIPES + ("references",) + DETECTOR_RECIPES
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
    start_from: Path | None = None  # a file; for a latent recipe, a folder
    method: str = "robust"  # what a detector learns to find
    payload: float | None = None  # in bits per pixel, for a detector
    depths: Sequence[int] | None = None  # blocks at each level, for the denoiser and the encoder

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
        if self.recipe not in DETECTOR_RECIPES and (self.method != "robust" or self.payload is not None):
            raise BadInputError(
                f"--method and --payload are for the detectors: {', '.join(DETECTOR_RECIPES)}"
            )
        if self.depths and (self.recipe not in ("denoiser", "encoder") or min(self.depths) < 1):
            raise BadInputError("--depths is for denoiser and encoder, and takes at least 1 for each level")
        if self.widths and self.recipe in ("restorer-tuning", "references"):
            raise BadInputError(f"{self.recipe} takes no --widths")
        continues = self.recipe in ("unet", "digdh") and not self.widths and self.preset == "small"
        if self.start_from and not continues and self.recipe not in LATENT_RECIPES:
            raise BadInputError("--weights continues unet or digdh at the size that the file has")
