"""Each metric against a reference: another package where the tests have it, or else its frozen values."""

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter
from skimage import data
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from underpaint import BadInputError, metrics
from underpaint.lab.niqe import Niqe


@pytest.fixture(scope="module")
def sharp():
    return Image.fromarray(data.astronaut()[:192, 100:388])


@pytest.fixture(scope="module")
def blocky(sharp):
    return sharp.resize((144, 96), Image.Resampling.BOX).resize(sharp.size, Image.Resampling.NEAREST)


def test_psnr_and_ssim_match_scikit_image(sharp, blocky):
    first, second = np.asarray(sharp), np.asarray(blocky)
    assert metrics.psnr(sharp, blocky) == pytest.approx(peak_signal_noise_ratio(first, second))
    assert metrics.ssim(sharp, blocky) == pytest.approx(structural_similarity(first, second, channel_axis=2))


@given(st.binary(min_size=1, max_size=9), st.binary(max_size=12))
def test_bit_accuracy_counts_equal_bits_and_half_of_the_missing_ones(sent, received):
    ours, theirs = ("".join(f"{byte:08b}" for byte in message) for message in (sent, received))
    marks = [0.5 if place >= len(theirs) else bit == theirs[place] for place, bit in enumerate(ours)]
    assert metrics.bit_accuracy(sent, received) == pytest.approx(np.mean(marks))


def test_rates():
    assert metrics.recovery_rate([True, False, True, True]) == 0.75
    assert metrics.bits_per_pixel(2048, (512, 512)) == 1 / 16


def test_frechet_distance_matches_the_textbook_formula_and_takes_singular_covariances():
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(50, 6)), rng.normal(1, 2, size=(70, 6)) @ rng.normal(size=(6, 6))
    a, b = np.cov(first.T), np.cov(second.T)
    expected = np.sum((first.mean(0) - second.mean(0)) ** 2) + np.trace(a + b - 2 * scipy.linalg.sqrtm(a @ b))
    assert metrics.frechet_distance(first, second) == pytest.approx(expected.real)
    few = rng.normal(size=(5, 300))
    assert metrics.frechet_distance(few, few + 2) == pytest.approx(300 * 2**2)


def test_niqe_matches_pyiqa_under_the_same_model_and_dislikes_blur():
    photos = [data.camera(), data.coffee(), data.chelsea(), data.gravel(), data.grass(), data.brick()]
    model, tissue = (
        Niqe.fit(map(Image.fromarray, photos), "six"),
        Image.fromarray(data.immunohistochemistry()),
    )
    assert model(tissue) == pytest.approx(8.8527, rel=0.01)  # from pyiqa 0.1.16
    assert model(tissue.filter(ImageFilter.BoxBlur(1))) > 1.5 * model(tissue)
    assert model(Image.new("L", (200, 200), 90)) is None
    with pytest.raises(BadInputError, match="at least 192x192"):
        model(tissue.resize((100, 300)))


def seeded_lpips_weights():
    """AlexNet's shapes, under the names that the authors' package gives them."""
    rng, weights = np.random.default_rng(0), {}
    shapes = {0: (64, 3, 11), 3: (192, 64, 5), 6: (384, 192, 3), 8: (256, 384, 3), 10: (256, 256, 3)}
    for stage, (layer, (outputs, inputs, side)) in enumerate(shapes.items()):
        name = f"net.slice{stage + 1}.{layer}"
        weights[f"{name}.weight"] = (rng.random((outputs, inputs, side, side)) - 0.5) * 5 / side / inputs**0.5
        weights[f"{name}.bias"] = rng.random(outputs) / 10
        weights[f"lin{stage}.model.1.weight"] = rng.random((1, outputs, 1, 1))
    return {name: values.astype(np.float32) for name, values in weights.items()}


def test_lpips_matches_the_authors_package_and_refuses_other_files(sharp, blocky, tmp_path):
    pytest.importorskip("torch")
    from safetensors.numpy import save_file

    from underpaint.lab.pretrained import Inception, Lpips

    save_file(seeded_lpips_weights(), path := tmp_path / "lpips.safetensors")
    distance = Lpips(str(path))
    assert distance(sharp, blocky) == pytest.approx(0.024918, rel=1e-4)  # from lpips 0.1.4
    assert distance(sharp, sharp) == pytest.approx(0, abs=1e-9)
    with pytest.raises(BadInputError, match="does not hold the weights of Inception"):
        Inception(str(path))(sharp)
    (tmp_path / "pickled.pth").write_bytes(b"\x80\x04N.")
    with pytest.raises(BadInputError, match="as a safetensors file"):
        Lpips(str(tmp_path / "pickled.pth"))


@pytest.mark.hub
@pytest.mark.slow
def test_inception_matches_torchvision_and_with_the_standard_head_pytorch_fid(sharp):
    torch = pytest.importorskip("torch")
    from underpaint.lab.pretrained import Inception
    from underpaint.lab.scoring import INCEPTION

    try:
        network = Inception(INCEPTION)
    except BadInputError:
        pytest.skip("the model hub cannot be reached")
    assert not network.is_standard
    assert network(sharp)[:4] == pytest.approx([0.213243, 0.325198, 0.055692, 0.760022], abs=1e-4)
    network.weights["fc.bias"] = torch.zeros(1008)
    assert network.is_standard
    assert network(sharp)[:4] == pytest.approx([0.152528, 0.325678, 0.067572, 0.865592], abs=1e-4)
