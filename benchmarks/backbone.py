"""Both generating methods through Stable Diffusion's published sizes, with random weights.

`python benchmarks/backbone.py ris-moe|prompt-free` proves shapes, memory and time, and nothing of the
pictures. It takes one step in place of fifty, and writes 3 GB to the temporary folder.
"""

import json
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import torch
from diffusers import DDIMScheduler, UNet2DConditionModel
from safetensors.torch import save_file
from transformers import CLIPTextConfig, CLIPTextModel, CLIPVisionConfig, CLIPVisionModelWithProjection

from underpaint import Key
from underpaint.carriers.diffusion import stable
from underpaint.methods import prompt_free, ris_moe
from underpaint.methods.base import Options
from underpaint.methods.ris_moe.header import BACKBONE, Header
from underpaint.methods.ris_moe.transceiver import Transceiver
from underpaint.neural.hub import MODELS_VARIABLE

KEY, SIZE = Key(bytes(32)), (512, 512)
RANDOM = (0.02 * torch.randn(1_000_003)).half()


def random(shape):
    count = torch.Size(shape).numel()
    return RANDOM.repeat(count // len(RANDOM) + 1)[:count].clone().view(shape)


def transformer(width, layers, heads):
    sizes = "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"
    return dict(zip(sizes, (width, 4 * width, layers, heads), strict=True))


def save(network, path):
    path.parent.mkdir(parents=True)
    (network.save_config if hasattr(network, "save_config") else network.config.save_pretrained)(path.parent)
    save_file({name: random(x.shape) for name, x in network.state_dict().items()}, path, {"format": "pt"})
    print(f"{path.parent.name}: {sum(x.numel() for x in network.parameters()) / 1e6:.0f}M parameters")


def write_model(models, second_version):
    """Version 2.1 base, or 1.5 with IP-Adapter, in half precision alone."""
    folder, width = models / "model", 1024 if second_version else 768
    more = {"attention_head_dim": (5, 10, 20, 20), "use_linear_projection": True} if second_version else {}
    with torch.device("meta"):
        unet = UNet2DConditionModel(sample_size=64, cross_attention_dim=width, **more)
        text = CLIPTextModel(CLIPTextConfig(**transformer(width, 23 if second_version else 12, width // 64)))
        eyes = CLIPVisionModelWithProjection(
            CLIPVisionConfig(patch_size=14, projection_dim=1024, **transformer(1280, 32, 16))
        )
    save(unet, folder / "unet" / "diffusion_pytorch_model.fp16.safetensors")
    save(text, folder / "text_encoder" / "model.fp16.safetensors")
    betas = {"beta_start": 0.00085, "beta_end": 0.012, "beta_schedule": "scaled_linear"}
    DDIMScheduler(**betas, steps_offset=1).save_config(folder / "scheduler")
    (folder / "tokenizer").mkdir()
    for name, content in {
        "model_index.json": {"_class_name": "StableDiffusionPipeline"},
        "tokenizer/vocab.json": {"<|startoftext|>": 0, "<|endoftext|>": 1, "a</w>": 2},
        "tokenizer/tokenizer_config.json": {"model_max_length": 77},
    }.items():
        (folder / name).write_text(json.dumps(content))
    (folder / "tokenizer" / "merges.txt").write_text("#version: 0.2\n")
    if not second_version:
        adapter = models / "IP-Adapter" / "models"
        save(eyes, adapter / "image_encoder" / "model.safetensors")
        shapes = {"proj.weight": (4 * width, 1024), "proj.bias": (4 * width,)}
        shapes |= {"norm.weight": (width,), "norm.bias": (width,)}
        shapes = {f"image_proj.{name}": shape for name, shape in shapes.items()}
        for number, name in enumerate(unet.attn_processors):
            if ".attn2." in name:
                shape = unet.get_submodule(name.removesuffix(".processor")).to_k.weight.shape
                shapes |= {f"ip_adapter.{number}.to_{part}_ip.weight": shape for part in "kv"}
        save_file(
            {name: random(shape) for name, shape in shapes.items()}, adapter / "ip-adapter_sd15.safetensors"
        )
    return str(folder)


def timed(label, work):
    started, result = time.process_time(), work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{label}: {time.process_time() - started:.1f} CPU s, {peak:.1f} GB at most so far", flush=True)
    return result


def run_ris_moe(options):
    with ris_moe.METHOD.running(options) as backbone:
        header = Header(bytes(2), BACKBONE, (8, 8), 255, 272)
        link = timed("One guided step", lambda: Transceiver(backbone, options, KEY, header))
        picture = timed("Painting", lambda: next(link.send(bytes(256))))
        return timed("Reading", lambda: link.read(picture))


def run_prompt_free(options):
    with prompt_free.METHOD.sender(bytes(256), SIZE, KEY, bytes(8), options) as sender:
        picture = timed("One guided step, and painting", lambda: sender.paint(sender.start.noise))
        latents = sender.backbone.perceive(picture)
        estimates = timed("Tracing one step", lambda: sender.transceiver.estimates(latents, sender.priors))
        return torch.from_numpy(estimates[0])


if __name__ == "__main__":
    stable.STEPS, prompted = 1, sys.argv[1] == "ris-moe"
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[MODELS_VARIABLE] = scratch
        settings = Options(backbone=write_model(Path(scratch), prompted), prompt="a" if prompted else None)
        values = timed("In all", lambda: (run_ris_moe if prompted else run_prompt_free)(settings))
    print(f"{values.numel()} values, {int(values.isfinite().sum())} of them finite")
