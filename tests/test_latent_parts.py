"""The parts of the generating methods that hold whatever their weights are."""

from contextlib import suppress
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import torch
from conftest import random_bytes
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

from underpaint import Key, NewerFormatError, NothingFoundError, UnderpaintError
from underpaint.carriers.diffusion.restorer import fusion_weights
from underpaint.lab.linking import linkage
from underpaint.methods.generated import can_generate
from underpaint.methods.prompt_free import header as prompt_free_header
from underpaint.methods.prompt_free import noise
from underpaint.methods.prompt_free.cacm import Cacm
from underpaint.methods.ris_moe import header as ris_moe_header
from underpaint.methods.ris_moe.networks import OrthogonalTransform
from underpaint.neural.photos import to_batch
from underpaint.payload.signs import from_signs, to_signs

HEADER = prompt_free_header.Header(1, b"ab", b"cd", (640, 427), 0.5, nonce=bytes(range(8)))


def test_the_transform_stays_orthogonal_whatever_it_learns():
    torch.manual_seed(0)
    transform, signs = OrthogonalTransform(), torch.randn(1, 4, 16, 24).sign()
    transform.turn.data = torch.randn(256, 256).half().float()
    assert torch.allclose(transform.matrix().T @ transform.matrix(), torch.eye(256), atol=1e-4)
    assert torch.allclose(transform(transform(signs), inverse=True), signs, atol=1e-3)
    assert abs(stats.kurtosis(transform(signs).detach().flatten())) < 0.4  # signs have -2


def test_fusion_takes_the_experts_above_the_threshold_or_else_the_likeliest():
    chances = torch.tensor([[0.9, 0.6, 0.1, 0.47, 0.2], [0.1, 0.2, 0.3, 0.05, 0.01]])
    assert torch.allclose(
        fusion_weights(chances.logit()), torch.tensor([[0.6, 0.4, 0, 0, 0], [0, 0, 1, 0, 0]])
    )


def test_the_couplings_are_exactly_invertible():
    torch.manual_seed(0)
    cacm, pictures = Cacm([8] * 4).requires_grad_(False), 255 * torch.rand(2, 3, 24, 40)
    untouched = cacm.couple(pictures)[0]
    for weight in cacm.parameters():
        weight.normal_(0, 0.03)
    assert (cacm.couple(pictures)[0] - untouched).abs().mean() > 0.05
    assert (cacm.uncouple(*cacm.couple(pictures)) - pictures).abs().max() < 0.01


@given(st.binary(min_size=16, max_size=200), st.integers(4000, 9000))
def test_signs_carry_bytes_through_noise(key, data, count):
    signs = to_signs(data, count, key)
    assert abs(signs.mean()) < 0.06
    assert (
        from_signs(2 * (signs + np.random.default_rng(0).normal(0, 0.8, count)) / 0.64, len(data), key)
        == data
    )


@pytest.mark.parametrize("kind", ["bytes", "one spike", "a ramp"])
def test_the_starting_noise_is_gaussian_whatever_the_secret(kind):
    count, norms, chances = 13312, [], []
    values = np.eye(1, 13000)[0] if kind == "one spike" else np.arange(13000.0)
    for seed in range(40):
        key = Key(random_bytes(32, seed))
        body = (
            noise.from_bytes(bytes(500), count, key)
            if kind == "bytes"
            else noise.spread(values / np.sqrt(np.mean(values**2)), count, key)
        )
        start = noise.Layout(key, 16384, 2 * seed).join(HEADER, body)
        norms.append(np.sum(start**2))
        chances.append(
            [
                stats.kstest(start, "norm").pvalue,
                stats.normaltest(start).pvalue,
                stats.pearsonr(start[1:], start[:-1]).pvalue,
            ]
        )
    assert all(stats.kstest(column, "uniform").pvalue > 0.001 for column in np.transpose(chances))
    assert stats.kstest(norms, "chi2", args=(16384,)).pvalue > 0.001


def test_spreading_is_undone_by_its_key_alone(key, other_key):
    values = np.random.default_rng(0).laplace(0, 0.5**0.5, 4000)
    body = noise.spread(values, 4096, key)
    assert np.allclose(noise.gather(body, key)[:4000], values)
    assert abs(np.corrcoef(noise.gather(body, other_key)[:4000], values)[0, 1]) < 0.06


def starting_noise(key, salt=4242, count=16384):
    layout = noise.Layout(key, count, salt)
    return layout, layout.join(HEADER, key.gaussian(layout.body_count))


@pytest.mark.parametrize(("salt", "snr"), [(4242, -2), (4243, -6)])
def test_the_header_outlasts_more_noise_than_signal_and_measures_it(key, other_key, salt, snr):
    (layout, start), variance = starting_noise(key, salt), 10 ** (-snr / 10)
    received = 0.6 * (start + np.random.default_rng(0).normal(0, variance**0.5, len(start)))
    assert noise.find_header(received, key) == (HEADER, layout)
    assert layout.read_body([received], HEADER)[1] == pytest.approx(variance, rel=0.2)
    with pytest.raises(NothingFoundError):
        noise.find_header(received, other_key)


def test_two_estimates_halve_the_error_and_a_useless_one_does_no_harm(key):
    layout, start = starting_noise(key)
    first, second, useless = np.random.default_rng(0).standard_normal((3, len(start)))
    body, variance = layout.read_body([start + first, 3 * (start + second), useless], HEADER)
    assert variance == pytest.approx(0.5, rel=0.2)
    assert np.var(body - key.gaussian(len(body))) == pytest.approx(0.5, rel=0.2)


@pytest.mark.parametrize("salted", [True, False])
def test_no_sign_or_pair_of_signs_repeats_in_200_headers_unless_the_salt_is_left_out(key, salted):
    rows = []
    for seed in range(200):
        header = replace(HEADER, nonce=random_bytes(8, seed))
        layout = noise.Layout.fresh(key, 4096, header.nonce, 30) if salted else noise.Layout(key, 4096, None)
        body = noise.from_bytes(bytes(30), layout.body_count, header.key_for(key, "body"))
        rows.append(np.sign(layout.join(header, body)))
    assert linkage("starting noise", np.array(rows)).links != salted


def test_a_recovered_picture_shows_no_grid():
    torch.manual_seed(0)
    cacm = Cacm.load(None, torch.device("cpu"))
    sent = cacm.encode(to_batch([Image.radial_gradient("L").resize((160, 160)).convert("RGB")]).float())
    variance = sent.square().mean()[None]
    blocky = cacm.decode(cacm.denoise(sent + variance.sqrt() * torch.randn_like(sent), variance))

    def seams(planes):
        steps = planes.diff(dim=3).abs()
        return (steps[..., 7::8].mean() / steps.mean()).item()

    assert seams(blocky) > 1.1
    assert seams(cacm.without_grid(blocky)) - 1 < (seams(blocky) - 1) / 2


@pytest.mark.parametrize(
    "change",
    [{"size": (0, 5)}, {"size": (65535, 65535)}, {"loudness": float("nan")}, {"loudness": 0}, {"kind": 7}],
)
def test_a_sender_who_knows_the_key_cannot_ask_for_the_impossible(key, change):
    with pytest.raises(NothingFoundError):
        prompt_free_header.Header.from_bytes(replace(HEADER, **change).to_bytes(key), key)


@given(st.binary(max_size=20) | st.binary(min_size=16, max_size=16).map(lambda rest: b"\1" + rest))
def test_any_ris_moe_header_is_refused_or_names_a_size_that_can_be_made(key, data):
    with patch.object(ris_moe_header.receiver, "receive", return_value=data), suppress(UnderpaintError):
        assert can_generate(ris_moe_header.Header.read(None, key).size)


def test_a_header_from_a_later_version_says_so(key, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(prompt_free_header.Header, "VERSION", 3)
        data = HEADER.to_bytes(key)
    with pytest.raises(NewerFormatError):
        prompt_free_header.Header.from_bytes(data, key)
