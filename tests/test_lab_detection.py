import itertools
import json

import numpy as np
import pytest
from PIL import Image
from skimage import data

from underpaint import BadInputError
from underpaint.lab import features
from underpaint.lab.controls import with_random_bits
from underpaint.lab.detection import Verdict, cross_validate, judge
from underpaint.lab.pairs import Pairs
from underpaint.pictures import read_picture
from underpaint.training.settings import Settings


def marked(image, payload=None, name="lsb-replacement"):
    return with_random_bits(name, image, payload, np.random.default_rng(0))


def test_lsb_matching_never_wraps_round():
    extremes = np.tile(np.uint8([0, 255, 7, 8]), (64, 16))
    change = np.asarray(marked(Image.fromarray(extremes), name="lsb-matching"), int) - extremes
    assert np.abs(change).max() == 1
    assert np.abs(change).mean() == pytest.approx(0.5, abs=0.03)


def test_spam_is_the_papers_transition_matrices():
    plane = data.camera()[300:320, 250:274].astype(int)
    expected = []
    for ways in ((0, 1), (0, -1), (1, 0), (-1, 0)), ((1, 1), (-1, -1), (1, -1), (-1, 1)):
        counts = np.zeros((4, 7, 7, 7))
        for (index, (down, across)), (y, x) in itertools.product(enumerate(ways), np.ndindex(plane.shape)):
            if 0 <= y + 3 * down < plane.shape[0] and 0 <= x + 3 * across < plane.shape[1]:
                run = [plane[y + i * down, x + i * across] for i in range(4)]
                counts[index, *(-np.diff(run)).clip(-3, 3) + 3] += 1
        expected.append((counts / counts.sum(axis=3, keepdims=True).clip(1)).mean(axis=0))
    assert features.spam(Image.fromarray(np.uint8(plane))) == pytest.approx(np.ravel(expected))


def test_error_and_auc_match_theory_and_the_intervals_hold_the_truth():
    rng = np.random.default_rng(0)
    found = judge(rng.normal(-1, 1, 500), rng.normal(1, 1, 500))
    assert found.error_interval[0] < 0.1587 < found.error_interval[1] < found.error_interval[0] + 0.06
    assert found.auc_interval[0] < 0.9214 < found.auc_interval[1]
    assert np.trapezoid(*np.transpose(found.roc)[::-1]) == pytest.approx(found.auc, abs=0.005)
    assert judge(np.zeros(9), np.zeros(9)).auc == 0.5


def test_a_control_needs_enough_pairs_and_a_failed_one_is_named():
    few, many = (judge(-np.ones(count), np.ones(count)) for count in (3, 30))
    assert Verdict("spam", many, "lsb-matching", many).trusted
    assert "failed" in Verdict("spam", many, "lsb-matching", few).in_words()[-1]


def test_cross_validation_finds_a_real_shift_and_cannot_memorise_noise():
    rng = np.random.default_rng(0)
    covers, noise = rng.normal(size=(2, 100, 150))
    assert cross_validate(covers, covers + noise + 0.6).error < 0.1
    assert cross_validate(covers, covers + noise).error == pytest.approx(0.5, abs=0.09)


@pytest.fixture(scope="module")
def tiles(tmp_path_factory, cat):
    folder = tmp_path_factory.mktemp("tiles")
    for x, y in itertools.product(range(0, 385, 48), range(0, 237, 39)):
        cat.crop((x, y, x + 64, y + 64)).save(folder / f"{x}-{y}.png")
    return folder


def train(recipe, photos, output, **settings):
    pytest.importorskip("torch")
    from underpaint.training import loop

    reports = []
    loop.train(Settings(recipe, [photos], output, **settings), reports.append)
    return reports[-1].figures


@pytest.mark.slow
def test_the_quick_detector_learns_and_its_file_judges_another_picture(tiles, tmp_path, cat):
    figures = train("spam", tiles, tmp_path, steps=3, method="lsb-matching", payload=2)
    assert figures["control_passed"]
    assert figures["error_low"] <= figures["error"] < 0.1 < figures["auc_low"]
    import torch

    from underpaint.training.detectors.on_features import Spam

    cover = cat.crop((30, 20, 94, 84))
    rows = np.float32([Spam.describe(picture) for picture in (cover, marked(cover, 2, "lsb-matching"))])
    clean, suspect = Spam.load(tmp_path, torch.device("cpu"))(torch.from_numpy(rows))
    assert clean < 0 < suspect


@pytest.mark.slow
def test_xunet_passes_its_control_while_a_faint_method_escapes_it(tiles, tmp_path):
    figures = train(
        "xunet", tiles, tmp_path, steps=60, widths=[4, 4, 4, 8, 8], method="lsb-matching", payload=1e-3
    )
    assert figures["control_error"] < 0.2
    assert figures["error"] > 0.4


@pytest.mark.parametrize(("name", "widths"), [("srnet", [4] * 6), ("siastegnet", [4] * 3)])
@pytest.mark.slow
def test_an_untrained_network_says_that_it_failed_its_control(name, widths, tiles, tmp_path):
    figures = train(name, tiles, tmp_path, steps=1, widths=widths, method="lsb-matching")
    assert not figures["control_passed"]
    from safetensors import safe_open

    with safe_open(tmp_path / f"{name}.safetensors", "np") as file:
        card = json.loads(file.metadata()["underpaint"])
    assert (card["validation"], card["control"]) == (figures, "lsb-matching")


@pytest.mark.slow
def test_the_networks_have_their_papers_sizes_and_filters():
    pytest.importorskip("torch")
    from underpaint.training.detectors.networks import SiaStegNet, SrNet, XuNet, srm_filters

    for network, millions in (XuNet, 0.015), (SrNet, 4.77), (SiaStegNet, 0.71):
        count = sum(weights.numel() for weights in network(list(network.presets["paper"])).parameters())
        assert count / 1e6 == pytest.approx(millions, rel=0.05)
    filters = srm_filters().flatten(1)
    assert len(filters.unique(dim=0)) == 30
    assert filters.sum(1).abs().max() < 1e-6


@pytest.mark.parametrize("name", ["di-mlp", "ns-dser"])
@pytest.mark.slow
def test_the_inversion_detectors_find_constant_magnitudes_and_not_gaussian_ones(name, tmp_path, monkeypatch):
    """The pictures hold their noise directly, in place of a generator and its inversion."""
    torch = pytest.importorskip("torch")
    from underpaint.carriers.diffusion import inversion
    from underpaint.training.detectors import build_detector

    def noise_of(pictures):
        return torch.tensor(np.asarray(pictures[0])[:, :, 0].reshape(1, 4, 16, 16) / 32 - 4)

    monkeypatch.setattr(inversion, "inverted_noise", noise_of)
    rng, sets = np.random.default_rng(0), [[], [], []]
    for kind, index in np.ndindex(3, 64):
        noise = rng.normal(size=(64, 16))
        noise = 0.8 * (np.sign(noise) if kind == 2 else noise) + rng.normal(0, 0.4, noise.shape)
        read_picture(np.uint8((128 + 32 * noise).clip(0, 255))).save(path := tmp_path / f"{kind}-{index}.png")
        sets[kind].append(path)
    torch.manual_seed(0)
    recipe = build_detector(Settings(name, [], tmp_path, method="ris-moe"))
    recipe.learn_from(Pairs(sets[0], sets[1], "naive-noise", sets[2]), torch.device("cpu"))
    optimiser = recipe.optimiser()
    for _ in range(40):
        optimiser.zero_grad()
        recipe(rng, 0).backward()
        optimiser.step()
    with torch.no_grad():
        figures = recipe.eval().validate(rng)
    assert figures["control_passed"]
    assert figures["error"] > 0.3


@pytest.mark.parametrize(
    ("recipe", "settings", "message"),
    [
        ("ns-dser", {}, "judges generated pictures"),
        ("srnet", {"widths": [8]}, "takes 6 widths"),
        ("spam", {"payload": float("nan")}, "payload must be"),
        ("spam", {"method": "lsb-matching", "payload": 9}, "got 0 .*at most 3 bits"),
    ],
)
def test_a_detector_refuses_what_it_cannot_learn(recipe, settings, message, tiles, tmp_path):
    with pytest.raises(BadInputError, match=message):
        train(recipe, tiles, tmp_path, steps=1, **settings)
