"""The learned detectors. Each is trained twice over: on a method, and on a positive control."""

from collections.abc import Callable

from underpaint.errors import BadInputError
from underpaint.lab.plan import Subject
from underpaint.training.detectors.networks import SiaStegNet, SrNet, XuNet
from underpaint.training.detectors.on_features import DiMlp, EnsembleRecipe, MlpRecipe, NsDser, Spam
from underpaint.training.detectors.recipe import PixelRecipe
from underpaint.training.recipe import Recipe
from underpaint.training.settings import Settings

_PIXEL_NETWORKS = {network.name: network for network in (XuNet, SrNet, SiaStegNet)}
_INVERTING = (DiMlp.name, NsDser.name)
_ON_FEATURES: dict[str, Callable[[Settings], Recipe]] = {
    Spam.name: lambda settings: EnsembleRecipe(settings, Spam),
    NsDser.name: lambda settings: EnsembleRecipe(settings, NsDser),
    DiMlp.name: MlpRecipe,
}


def build_detector(settings: Settings) -> Recipe:
    generated = Subject.parse(settings.method, settings.payload).generates
    if settings.recipe in _INVERTING and not generated:
        raise BadInputError(
            f"{settings.recipe} judges generated pictures; pass --method ris-moe or prompt-free"
        )
    if settings.recipe in _ON_FEATURES:
        if settings.widths:
            raise BadInputError(f"{settings.recipe} has no --widths")
        return _ON_FEATURES[settings.recipe](settings)
    network = _PIXEL_NETWORKS[settings.recipe]
    widths = list(settings.widths or network.presets[settings.preset])
    if len(widths) != len(network.presets["paper"]) or not 0 < min(widths) <= max(widths) <= 4096:
        raise BadInputError(f"{settings.recipe} takes {len(network.presets['paper'])} widths from 1 to 4096")
    return PixelRecipe(settings, lambda: network(widths))
