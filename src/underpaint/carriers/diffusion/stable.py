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
from underpaint.errors import BadInputError, Remedy
from underpaint.neural.hub import fetch, file_hash

STEPS = 50
PROMPT_GUIDANCE, PRIOR_GUIDANCE = 7.5, 3.0  # each paper's
_PREDICTIONS = {"epsilon": from_noise_prediction, "v_prediction": from_v_prediction}
_DESCRIPTIONS = ["model_index.json", "scheduler/scheduler_config.json", "unet/config.json"]
_UNET, _TEXT_ENCODER = "unet/diffusion_pytorch_model", "text_encoder/model"
_ADAPTER = "h94/IP-Adapter"
_ADAPTER_WEIGHTS = "models/ip-adapter_sd15.safetensors", "models/image_encoder/model.safetensors"
ADAPTED_WIDTH = 768  # of the text embeddings of Stable Diffusion 1.x, which IP-Adapter was made for
_REFERENCE_SIDE = 32  # in latents


def _check(name: str, adapted: bool) -> None:
    """Before gigabytes are fetched."""
    index, schedule, unet = (json.loads(fetch(name, file).read_bytes()) for file in _DESCRIPTIONS)
    if (
        index["_class_name"] != "StableDiffusionPipeline"
        or unet["in_channels"] != LATENT_CHANNELS
        or schedule.get("prediction_type", "epsilon") not in _PREDICTIONS
    ):
        raise ValueError("it is another kind of model")
    if adapted and unet["cross_attention_dim"] != ADAPTED_WIDTH:
        raise BadInputError(
            f"this method steers through IP-Adapter, which fits Stable Diffusion 1.x and not {name}",
            remedies=[Remedy("use version 1.5", {"backbone": "stable-diffusion-v1-5/stable-diffusion-v1-5"})],
            about="backbone",
        )


def _tokenizer_folder(name: str) -> Path:
    fetch(name, "tokenizer/special_tokens_map.json", "tokenizer/tokenizer_config.json")
    if fetch(name, "tokenizer/vocab.json", "tokenizer/tokenizer.json").name == "vocab.json":
        fetch(name, "tokenizer/merges.txt")
    return fetch(name, "tokenizer/tokenizer_config.json").parent


def _from_file(kind: Any, path: Path) -> Any:
    variant = "fp16" if ".fp16." in path.name else None
    return kind.from_pretrained(path.parent, use_safetensors=True, variant=variant).float()


@lru_cache(maxsize=1)
def _pipeline(name: str, device: torch.device, adapted: bool) -> tuple[Any, bytes]:
    """With a hash of its weights."""
    try:
        _check(name, adapted)
        tokenizer, _ = _tokenizer_folder(name), fetch(name, "text_encoder/config.json")
        weights = [
            fetch(name, f"{part}.safetensors", f"{part}.fp16.safetensors") for part in (_TEXT_ENCODER, _UNET)
        ]
        from diffusers import DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel
        from transformers import CLIPTextModel, CLIPTokenizer

        # Part by part, so that nothing in the checkpoint chooses what code runs or gets unpickled.
        schedule = DDIMScheduler.load_config(fetch(name, _DESCRIPTIONS[1]).parent)
        pipeline: Any = StableDiffusionPipeline(
            vae=None,
            text_encoder=_from_file(CLIPTextModel, weights[0]),
            tokenizer=CLIPTokenizer.from_pretrained(tokenizer),
            unet=_from_file(UNet2DConditionModel, weights[1]),
            scheduler=DDIMScheduler.from_config(schedule, set_alpha_to_one=False, clip_sample=False),
            safety_checker=None,
            feature_extractor=None,
            requires_safety_checker=False,
        )
    except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        reason = str(error).partition("\n")[0]
        raise BadInputError(f"{name} is not a Stable Diffusion 1.x or 2.x checkpoint: {reason}") from error
    if adapted:
        fetch(_ADAPTER, "models/image_encoder/config.json")
        weights += [fetch(_ADAPTER, file) for file in _ADAPTER_WEIGHTS]
        adapter = weights[-2]
        try:
            pipeline.load_ip_adapter(str(adapter.parents[1]), adapter.parent.name, adapter.name)
        except (ValueError, RuntimeError) as error:
            raise BadInputError(f"{name} does not take IP-Adapter") from error
    for network in filter(None, (pipeline.text_encoder, pipeline.unet, pipeline.image_encoder)):
        network.float().to(device)
    return pipeline, b"".join(file_hash(path)[:8] for path in weights)


class StableBackbone(Backbone):
    """`adapted` adds IP-Adapter, through which reference photos steer it."""

    def __init__(self, name: str, weights: Path | None, device: torch.device, *, adapted: bool) -> None:
        super().__init__(weights, device)
        (self._pipeline, self.checkpoint), self._adapted = _pipeline(name, device, adapted), adapted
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
