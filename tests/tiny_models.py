"""Untrained stand-ins for other people's models, in their own file formats."""

import json

import torch
from diffusers import AutoencoderKL, DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel
from safetensors.torch import save_file
from transformers import (
    CLIPTextConfig,
    CLIPTextModel,
    CLIPTokenizer,
    CLIPVisionConfig,
    CLIPVisionModelWithProjection,
    Dinov2Config,
    Dinov2Model,
)

WIDTH = 32
_TRANSFORMER = {
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}


def autoencoder():
    torch.manual_seed(0)
    return AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
        block_out_channels=(32, 32, 32, 64),
    ).eval()


def vit():
    return Dinov2Model(Dinov2Config(hidden_size=384, num_hidden_layers=1, num_attention_heads=6))


def pipeline(folder, prediction):
    torch.manual_seed(0)
    letters = [letter + end for letter in "abcdefghijklmnopqrstuvwxyz" for end in ("", "</w>")]
    words = {word: number for number, word in enumerate(["<|startoftext|>", "<|endoftext|>", *letters])}
    (folder / "vocab.json").write_text(json.dumps(words))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    unet = UNet2DConditionModel(
        down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
        up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        block_out_channels=(WIDTH, WIDTH),
        layers_per_block=1,
        sample_size=8,
        cross_attention_dim=WIDTH,
    )
    betas = {"beta_start": 0.00085, "beta_end": 0.012, "beta_schedule": "scaled_linear"}
    return StableDiffusionPipeline(
        vae=autoencoder(),
        text_encoder=CLIPTextModel(
            CLIPTextConfig(vocab_size=len(words), bos_token_id=0, eos_token_id=1, **_TRANSFORMER)
        ).eval(),
        tokenizer=CLIPTokenizer.from_pretrained(folder, model_max_length=16),
        unet=unet.eval(),
        scheduler=DDIMScheduler(
            **betas, clip_sample=False, set_alpha_to_one=False, steps_offset=1, prediction_type=prediction
        ),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    )


def save_ip_adapter(folder, unet):
    config = CLIPVisionConfig(image_size=28, patch_size=14, projection_dim=WIDTH, **_TRANSFORMER)
    CLIPVisionModelWithProjection(config).save_pretrained(folder / "models" / "image_encoder")
    shapes = {
        "proj.weight": (4 * WIDTH, WIDTH),
        "proj.bias": (4 * WIDTH,),
        "norm.weight": (WIDTH,),
        "norm.bias": (WIDTH,),
    }
    shapes = {f"image_proj.{name}": shape for name, shape in shapes.items()}
    for number in range(1, len(unet.attn_processors), 2):
        shapes |= {f"ip_adapter.{number}.to_{part}_ip.weight": (WIDTH, WIDTH) for part in "kv"}
    save_file(
        {name: torch.randn(shape) / 4 for name, shape in shapes.items()},
        folder / "models" / "ip-adapter_sd15.safetensors",
    )
