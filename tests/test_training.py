import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from underpaint import BadInputError, NothingFoundError, hide, reveal
from underpaint.metrics import psnr
from underpaint.neural.weights import read_tensors
from underpaint.training.loop import train
from underpaint.training.recipes import build_recipe
from underpaint.training.settings import HIDING_RECIPES, Settings


@pytest.fixture(scope="module")
def photos(tmp_path_factory, astronaut, cat):
    folder = tmp_path_factory.mktemp("photos")
    for name, photo in {"a.png": astronaut, "b.jpg": cat, "c.png": cat.convert("L").resize((40, 30))}.items():
        photo.save(folder / name)
    (folder / "broken.jpg").write_bytes(b"not a picture")
    return folder


def same_weights(first, second):
    first, second = read_tensors(first)[0], read_tensors(second)[0]
    return all(torch.equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("recipe", HIDING_RECIPES)
def test_every_recipe_moves_both_networks(photos, tmp_path, recipe):
    settings, reports = Settings(recipe, [photos], tmp_path, widths=(8, 8), steps=3), []
    tensors, card = read_tensors(train(settings, reports.append))
    assert card["steps"] == 3 and card["validation"] == reports[-1].figures
    torch.manual_seed(0)
    for name, start in build_recipe(settings, None).named_parameters():
        if name.endswith(("down.0.0.weight", "down.0.layers.0.weight")):
            trained = tensors[name.removeprefix("coder.")]
            assert trained.dtype == torch.float16 and not torch.allclose(trained.float(), start, atol=2e-4)


@pytest.mark.slow
def test_a_plain_wiring_learns(photos, tmp_path):
    reports = []
    train(Settings("digdh-plain", [photos], tmp_path, widths=(16, 16), steps=50), reports.append)
    assert reports[-1].figures["secret_psnr"] > reports[0].figures["secret_psnr"] + 3


@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_same_weights(photos, tmp_path):
    def interrupt(progress):
        if progress.step == 3:
            raise KeyboardInterrupt

    settings, reports = Settings("unet", [photos], tmp_path / "cut", widths=(8, 8), steps=6), []
    with pytest.raises(KeyboardInterrupt):
        train(settings, interrupt)
    resumed = train(settings, reports.append)
    assert reports[0].step == 4
    assert same_weights(resumed, train(replace(settings, output=tmp_path / "whole")))
    with pytest.raises(BadInputError, match="other settings"):
        train(replace(settings, seed=1))


@pytest.mark.slow
def test_two_processes_train_together_within_a_time_budget(photos, tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    command = ["train", "digdh", "--photos", photos, "-o", tmp_path, "--minutes", "0.03", "--json"]
    result = subprocess.run(
        [*launcher, "--nproc-per-node", "2", "-m", "underpaint", *command],
        env=os.environ | {"ACCELERATE_USE_CPU": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stderr
    card = read_tensors(json.loads(result.stdout.splitlines()[-1])["weights"])[1]
    assert card["processes"] == 2 and card["steps"] >= 1


@pytest.mark.slow
def test_weights_fitted_to_a_key_image_work_with_it_alone(photos, tmp_path, astronaut, cat, key):
    key_image, secret = photos / "b.jpg", cat.resize((200, 140))
    weights = train(Settings("digdh", [photos], tmp_path, steps=4, key_image=key_image))
    shared = {"passphrase": key, "method": "digdh", "cover": astronaut}
    hidden = hide(secret, key_image=key_image, weights=weights, **shared)
    assert psnr(secret, reveal(hidden, key_image=key_image, weights=weights, **shared).image) > 48
    with pytest.raises(NothingFoundError):
        reveal(hidden, key_image=astronaut, weights=weights, **shared)
    with pytest.raises(BadInputError, match="other weights"):
        reveal(hidden, key_image=key_image, **shared)
    with pytest.raises(BadInputError, match="fitted to a key image"):
        hide(secret, key_image=astronaut, weights=weights, **shared)


@pytest.mark.parametrize(("recipe", "widest"), [("unet", 1024), ("digdh", 256)])
@pytest.mark.slow
def test_the_paper_preset_has_the_published_size_and_runs(tmp_path, cat, key, recipe, widest):
    built = build_recipe(Settings(recipe, [], tmp_path, "paper"), None)
    assert max(len(weight) for weight in built.parameters() if weight.ndim == 4) >= widest
    (tmp_path / "weights").write_bytes(built.export({"recipe": recipe})[recipe])
    small = cat.resize((75, 50))
    assert hide(small, cat, passphrase=key, method=recipe, weights=tmp_path / "weights").secret_psnr > 35


def test_a_folder_without_photos_is_refused(tmp_path):
    with pytest.raises(BadInputError, match="two readable photos"):
        train(Settings("unet", [tmp_path], tmp_path / "run"))
