"""Stable Diffusion 1.x and 2.x as a backbone, from a checkpoint in diffusers' format."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from underpaint.carriers.diffusion.autoencoder import LATENT_CHANNELS
from underpaint.carriers.diffusion.backbone import Backbone, Condition
from underpaint.carriers.diffusion.references import References
from underpaint.carriers.diffusion.sampler import (
    Level,
    Predictor,
    Trajectory,
    from_noise_prediction,
    from_v_prediction,
    guided,
)
from underpaint.errors import BadInputError
from underpaint.neural.hub import fetch

STEPS = 50
PROMPT_GUIDANCE, PRIOR_GUIDANCE = 7.5, 3.0  # each paper's
_PREDICTIONS = {"epsilon": from_noise_prediction, "v_prediction": from_v_prediction}
_DESCRIPTIONS = ["model_index.json", "scheduler/scheduler_config.json", "unet/config.json"]
_FILES = [
    "unet/diffusion_pytorch_model.safetensors",
    "text_encoder/config.json",
    "text_encoder/model.safetensors",
    "tokenizer/*",
]
_ADAPTER = "h94/IP-Adapter"
_ADAPTER_FILES = [
    "models/ip-adapter_sd15.safetensors",
    "models/image_encoder/config.json",
    "models/image_encoder/model.safetensors",
]
_REFERENCE_SIDE = 32  # in latents


def _check(name: str) -> None:
    """Before gigabytes are fetched."""
    folder = fetch(name, _DESCRIPTIONS)
    index, schedule, unet = (json.loads((folder / file).read_bytes()) for file in _DESCRIPTIONS)
    if (
        index["_class_name"] != "StableDiffusionPipeline"
        or unet["in_channels"] != LATENT_CHANNELS
        or schedule.get("prediction_type", "epsilon") not in _PREDICTIONS
    ):
        raise ValueError("it is another kind of model")


@lru_cache(maxsize=1)
def _pipeline(name: str, device: torch.device, adapted: bool) -> Any:
    try:
        _check(name)
        folder = fetch(name, _DESCRIPTIONS + _FILES)
        from diffusers import DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel
        from transformers import CLIPTextModel, CLIPTokenizer

        # Part by part, so that nothing in the checkpoint chooses what code runs or gets unpickled.
        schedule = DDIMScheduler.load_config(folder / "scheduler")
        pipeline: Any = StableDiffusionPipeline(
            vae=None,
            text_encoder=CLIPTextModel.from_pretrained(folder / "text_encoder", use_safetensors=True),
            tokenizer=CLIPTokenizer.from_pretrained(folder / "tokenizer"),
            unet=UNet2DConditionModel.from_pretrained(folder / "unet", use_safetensors=True),
            scheduler=DDIMScheduler.from_config(schedule, set_alpha_to_one=False, clip_sample=False),
            safety_checker=None,
            feature_extractor=None,
            requires_safety_checker=False,
        )
    except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        reason = str(error).partition("\n")[0]
        raise BadInputError(f"{name} is not a Stable Diffusion 1.x or 2.x checkpoint: {reason}") from error
    if adapted:
        adapter = Path(_ADAPTER_FILES[0])
        try:
            pipeline.load_ip_adapter(str(fetch(_ADAPTER, _ADAPTER_FILES)), str(adapter.parent), adapter.name)
        except (ValueError, RuntimeError) as error:
            raise BadInputError(
                f"IP-Adapter fits Stable Diffusion 1.x, and {name} does not take it"
            ) from error
    for network in filter(None, (pipeline.text_encoder, pipeline.unet, pipeline.image_encoder)):
        network.float().to(device)
    return pipeline


class StableBackbone(Backbone):
    """`adapted` adds IP-Adapter, through which reference photos steer it."""

    def __init__(self, name: str, weights: Path | None, device: torch.device, *, adapted: bool) -> None:
        super().__init__(weights, device)
        self._pipeline, self._adapted = _pipeline(name, device, adapted), adapted
        scheduler = self._pipeline.scheduler
        scheduler.set_timesteps(STEPS)
        self._to_clean = _PREDICTIONS[scheduler.config.prediction_type]
        shares = [
            (time, scheduler.alphas_cumprod[time].item()) for time in [*scheduler.timesteps.tolist(), 0]
        ]
        self.levels = [Level(time, share**0.5, (1 - share) ** 0.5) for time, share in shares]

    def trajectory(self, condition: Condition, size: tuple[int, int]) -> Trajectory:
        return Trajectory(self._guided(condition), self.levels)

    def _guided(self, condition: Condition) -> Predictor:
        unconditional = self._predictor("", None)
        if condition is None or condition == "":
            return unconditional
        if isinstance(condition, str):
            return guided(self._predictor(condition, None), unconditional, PROMPT_GUIDANCE)
        reference = self._shipped_reference(condition) if isinstance(condition, int) else condition
        return guided(self._predictor("", reference), unconditional, PRIOR_GUIDANCE)

    def _shipped_reference(self, choice: int) -> Image.Image:
        """IP-Adapter has a ViT of its own, which needs a picture to look at."""
        references = References.load(self.weights, self.device)
        return self.decode(references.view(choice, _REFERENCE_SIDE, _REFERENCE_SIDE).latents)

    def _predictor(self, prompt: str, reference: Image.Image | None) -> Predictor:
        pipeline, extra = self._pipeline, {}
        text = pipeline.encode_prompt(prompt, self.device, 1, False)[0]
        if self._adapted:
            if reference is None:
                embedding = text.new_zeros(1, pipeline.image_encoder.config.projection_dim)
            else:
                embedding = pipeline.encode_image(reference, self.device, 1)[0]
            extra["image_embeds"] = [embedding[:, None]]

        def predict(state: Tensor, level: Level) -> Tensor:
            output = pipeline.unet(state, int(level.time), text, added_cond_kwargs=extra or None).sample
            return self._to_clean(state, level, output)

        return predict
