"""Our autoencoder and sampler against diffusers' own, and what a bad model or device is told."""

import json

import huggingface_hub
import pytest
import tiny_models
import torch

from underpaint import BadInputError
from underpaint.carriers.diffusion import stable
from underpaint.carriers.diffusion.autoencoder import Autoencoder
from underpaint.carriers.diffusion.stable import StableBackbone
from underpaint.neural.devices import device_named
from underpaint.neural.hub import MODELS_VARIABLE, fetch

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


def test_a_model_that_cannot_be_fetched_gets_one_line(monkeypatch):
    def offline(*arguments, **options):
        raise ConnectionError("no route\nto host")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", offline)
    with pytest.raises(BadInputError, match=r"^cannot fetch the model some/model[^\n]*network[^\n]*$"):
        fetch("some/model", ["config.json"])


@pytest.mark.parametrize("name", ["abacus", "meta", "cuda:99"])
def test_a_missing_device_is_refused(name):
    with pytest.raises(BadInputError, match="device"):
        device_named(name)
