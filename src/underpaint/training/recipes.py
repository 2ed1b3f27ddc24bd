"""From a recipe's name to its networks, wiring and loss."""

import copy
from dataclasses import replace
from importlib import import_module

from PIL import Image

from underpaint.carriers.analog.coder import Coder
from underpaint.carriers.analog.config import NetworkConfig
from underpaint.carriers.analog.tensors import to_key_tile
from underpaint.methods import digdh, unet
from underpaint.methods.digdh import network as stegopnet
from underpaint.methods.picture_in_picture import PictureInPictureMethod
from underpaint.methods.unet import network as residual_unet
from underpaint.training.linked import LinkedRecipe
from underpaint.training.losses import mse, mse_and_ssim
from underpaint.training.published import PublishedRecipe, Wiring
from underpaint.training.recipe import Recipe
from underpaint.training.settings import DETECTOR_RECIPES, LATENT_RECIPES, Settings

_WIRINGS: dict[str, Wiring] = {"ddh": "ddh", "udh": "udh", "digdh-plain": "digdh", "unet-plain": "ddh"}
# Without the skip path a network has to see single pixels.
_SMALL_PLAIN = NetworkConfig(patch=1, widths=(32, 32, 32), pyramid=(1, 2, 4))
_FINE_TUNING_RATE_SCALE = 0.05


def build_recipe(settings: Settings, key_image: Image.Image | None) -> Recipe:
    if settings.recipe in DETECTOR_RECIPES:
        from underpaint.training.detectors import build_detector

        return build_detector(settings)
    if settings.recipe in LATENT_RECIPES:
        return import_module(f"underpaint.training.latent.{settings.recipe.replace('-', '_')}").RECIPE(
            settings
        )
    method: PictureInPictureMethod
    if settings.recipe.startswith("unet"):
        method, presets, loss = unet.METHOD, residual_unet.PRESETS, mse_and_ssim
    else:
        method, presets, loss = digdh.METHOD, stegopnet.PRESETS, mse
    wiring = _WIRINGS.get(settings.recipe)
    config = _SMALL_PLAIN if wiring and settings.preset == "small" else presets[settings.preset]
    config = replace(config, widths=settings.widths or config.widths)
    key_tile = None if key_image is None else to_key_tile(key_image)
    if wiring:
        return PublishedRecipe(wiring, method.body(), config, loss, key_tile)
    if settings.start_from or (key_image and config == presets["small"]):
        coder = copy.deepcopy(method.load(settings.start_from).coder).requires_grad_()
        return LinkedRecipe(coder, method.modem, loss, key_tile, rate_scale=_FINE_TUNING_RATE_SCALE)
    return LinkedRecipe(
        Coder(method.body(), config, keyed=method.keyed), method.modem, loss, key_tile, rate_scale=1
    )
