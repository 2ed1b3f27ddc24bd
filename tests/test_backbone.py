"""Our autoencoder and sampler against diffusers' own, and what a bad model or device is told."""

import json

import pytest
import tiny_models
import torch

from underpaint import BadInputError
from underpaint.carriers.diffusion import stable
from underpaint.carriers.diffusion.autoencoder import Autoencoder
from underpaint.carriers.diffusion.stable import StableBackbone
from underpaint.neural.devices import device_named
from underpaint.neural.hub import MODELS_VARIABLE

pytestmark = pytest.mark.slow
CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def few_steps_and_no_gradients(monkeypatch):
    monkeypatch.setattr(stable, "STEPS", 10)
    with torch.no_grad():
        yield


def relative_error(ours, theirs):
    return ((ours - theirs).norm() / theirs.norm()).item()


@pytest.mark.parametrize(("dtype", "allowed"), [(torch.float32, 1e-4), (torch.bfloat16, 0.04)])
def test_the_autoencoder_computes_what_diffusers_does(dtype, allowed):
    theirs = tiny_models.autoencoder()
    ours, latents = Autoencoder(theirs.state_dict(), CPU, dtype), torch.randn(2, 4, 8, 16)
    pictures = theirs.decode(latents / 0.18215).sample
    assert relative_error(ours.decode(latents) / 127.5 - 1, pictures) < allowed
    assert (
        relative_error(
            ours.encode(127.5 * (pictures + 1)), 0.18215 * theirs.encode(pictures).latent_dist.mean
        )
        < allowed
    )


@pytest.mark.parametrize("prediction", ["epsilon", "v_prediction"])
def test_sampling_agrees_with_diffusers_pipeline(tmp_path, prediction):
    pipeline, noise = tiny_models.pipeline(tmp_path, prediction), torch.randn(1, 4, 8, 8)
    pipeline.save_pretrained(tmp_path / "model")
    theirs = pipeline(
        "a rose", latents=noise, num_inference_steps=10, guidance_scale=7.5, output_type="latent"
    ).images
    backbone = StableBackbone(str(tmp_path / "model"), None, CPU, adapted=False)
    assert relative_error(backbone.generate(noise, "a rose"), theirs) < 1e-4
    assert relative_error(backbone.generate(noise, "a tulip"), theirs) > 1e-2


def test_a_reference_photo_steers_as_in_diffusers_ip_adapter(tmp_path, monkeypatch, cat):
    pipeline, noise = tiny_models.pipeline(tmp_path, "epsilon"), torch.randn(1, 4, 8, 8)
    pipeline.save_pretrained(tmp_path / "model")
    tiny_models.save_ip_adapter(tmp_path / "IP-Adapter", pipeline.unet)
    monkeypatch.setattr(stable, "ADAPTED_WIDTH", tiny_models.WIDTH)
    monkeypatch.setenv(MODELS_VARIABLE, str(tmp_path))
    pipeline.load_ip_adapter(str(tmp_path / "IP-Adapter"), "models", "ip-adapter_sd15.safetensors")
    theirs = pipeline(
        "",
        ip_adapter_image=cat,
        latents=noise,
        num_inference_steps=10,
        guidance_scale=3,
        output_type="latent",
    ).images
    backbone = StableBackbone(str(tmp_path / "model"), None, CPU, adapted=True)
    assert relative_error(backbone.generate(noise, cat), theirs) < 1e-4
    assert relative_error(backbone.generate(noise, None), theirs) > 1e-3


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("model_index.json", {"_class_name": "StableDiffusionXLPipeline"}),
        ("unet/config.json", {"in_channels": 9}),
        ("unet/diffusion_pytorch_model.safetensors", None),
    ],
)
def test_an_unsupported_checkpoint_gets_one_line(tmp_path, file, change):
    tiny_models.pipeline(tmp_path, "epsilon").save_pretrained(tmp_path / "model")
    path = tmp_path / "model" / file
    if change:
        path.write_text(json.dumps(json.loads(path.read_text()) | change))
    else:
        path.rename(path.with_suffix(".bin"))
    with pytest.raises(BadInputError, match=r"^[^\n]*is not (a Stable Diffusion|supported)[^\n]*$"):
        StableBackbone(str(tmp_path / "model"), None, CPU, adapted=False)


def test_a_checkpoint_in_half_precision_alone_loads_and_is_told_from_another(tmp_path):
    pipeline = tiny_models.pipeline(tmp_path, "epsilon")
    pipeline.save_pretrained(tmp_path / "whole")
    pipeline.to(torch.float16).save_pretrained(tmp_path / "half", variant="fp16")
    assert not list((tmp_path / "half").glob("*/*model.safetensors"))
    whole, half = (
        StableBackbone(str(tmp_path / name), None, CPU, adapted=False) for name in ("whole", "half")
    )
    noise = torch.randn(1, 4, 8, 8)
    assert relative_error(half.generate(noise, ""), whole.generate(noise, "")) < 0.01
    assert half.checkpoint != whole.checkpoint


def test_a_model_that_ip_adapter_does_not_fit_is_refused_before_its_weights_are_needed(tmp_path):
    tiny_models.pipeline(tmp_path, "epsilon").save_pretrained(tmp_path / "model")
    for path in (tmp_path / "model").glob("*/*.safetensors"):
        path.unlink()
    with pytest.raises(BadInputError, match=r"fits Stable Diffusion 1\.x"):
        StableBackbone(str(tmp_path / "model"), None, CPU, adapted=True)


@pytest.mark.parametrize("name", ["abacus", "meta", "cuda:99"])
def test_a_missing_device_is_refused(name):
    with pytest.raises(BadInputError, match="device"):
        device_named(name)
