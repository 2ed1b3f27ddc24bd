"""The latent recipes, for a few steps on stand-ins for the large models."""

import numpy as np
import pytest
import tiny_models
import torch

from underpaint.carriers.diffusion import autoencoder, vit
from underpaint.carriers.diffusion.denoiser import Denoiser
from underpaint.carriers.diffusion.references import References
from underpaint.channels import Channel
from underpaint.neural import hub
from underpaint.neural.photos import to_batch
from underpaint.neural.weights import read_tensors
from underpaint.training.latent import damage
from underpaint.training.loop import train
from underpaint.training.recipes import build_recipe
from underpaint.training.settings import Settings

WIDTHS = {"denoiser": [32, 32, 32], "encoder": [24, 24], "restorer": [8], "ris-moe": [8, 8], "cacm": [8, 8]}
WIDTHS["restorer-tuning"] = None


@pytest.fixture
def photos(tmp_path, monkeypatch, astronaut, cat):
    tiny_models.autoencoder().save_pretrained(tmp_path / "sd-vae-ft-mse")
    tiny_models.vit().save_pretrained(tmp_path / "dinov2-small")
    monkeypatch.setattr(hub.Pinned, "fetch", lambda model: tmp_path / model.name.partition("/")[2])
    (tmp_path / "photos").mkdir()
    for number, photo in enumerate([astronaut, cat, cat.rotate(90)]):
        photo.save(tmp_path / "photos" / f"{number}.jpg")
    loaders = autoencoder.load_autoencoder, vit._model
    for loader in loaders:
        loader.cache_clear()
    yield tmp_path / "photos"
    for loader in loaders:
        loader.cache_clear()


@pytest.mark.slow
@pytest.mark.parametrize("recipe", WIDTHS)
def test_a_recipe_moves_its_weights_and_writes_a_file_that_loads(tmp_path, photos, recipe):
    settings = Settings(recipe, [photos], tmp_path / "run", widths=WIDTHS[recipe], minutes=0.01, steps=3)
    weights = train(settings)
    torch.manual_seed(settings.seed)
    untrained = build_recipe(settings, None).network
    trained = type(untrained).load(weights.parent, torch.device("cpu")).state_dict()
    moved = [
        not torch.equal(trained[name], start.half().float()) for name, start in untrained.named_parameters()
    ]
    assert np.mean(moved) > 0.3
    assert read_tensors(weights)[1]["steps"] == 3
    assert weights.with_stem("restorer").exists() == recipe.startswith(("restorer", "ris-moe"))


def test_fewer_depths_keep_the_blocks_that_remain(tmp_path):
    deep = Denoiser([8, 8, 32], [1, 1, 5])
    (tmp_path / "denoiser.safetensors").write_bytes(deep.to_file({})["denoiser"])
    settings = Settings("denoiser", [], tmp_path, start_from=tmp_path, depths=[1, 1, 1])
    kept, before = build_recipe(settings, None).network.state_dict(), deep.state_dict()
    assert kept.keys() < before.keys()
    assert all(torch.equal(kept[name], before[name].half().float()) for name in kept)


@pytest.mark.slow
def test_references_are_made_from_any_photos(tmp_path, photos):
    for number in 1, 2:
        (photos / f"{number}.jpg").unlink()
    weights = train(Settings("references", [photos], tmp_path / "run"))
    references = References.load(weights.parent, torch.device("cpu"))
    assert references.config == {"counts": [1, 1, 1]}
    assert references.view(0, 64, 64).latents.std() > 0


def test_the_paper_preset_has_the_published_sizes(tmp_path):
    with torch.device("meta"):
        restorer = build_recipe(Settings("restorer", [], tmp_path, "paper"), None).network
    assert sum(weight.numel() for weight in restorer.experts[0].parameters()) == pytest.approx(29e6, rel=0.15)
    assert sum(weight.numel() for weight in restorer.router.parameters()) == pytest.approx(22e6, rel=0.15)


def test_damage_on_tensors_is_the_real_channels(astronaut):
    photo, rng = astronaut.crop((160, 32, 288, 160)), np.random.default_rng(0)
    planes, jpeg, median = (
        to_batch([Channel.parse(name).apply(photo, rng)]).float() for name in ("none", "jpeg:50", "median:5")
    )
    assert torch.equal(damage.median(planes, 5), median)
    assert (damage.jpeg(planes, 50) - jpeg).std() < (planes - jpeg).std() / 4
    assert all(damage.damaged(planes, damage.random_kinds(rng), rng).shape == planes.shape for _ in range(30))
