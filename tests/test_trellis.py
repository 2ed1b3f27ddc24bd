import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

from underpaint import Key
from underpaint.carriers.trellis.code import WET, TrellisCode
from underpaint.carriers.trellis.polar import SHAPES, PolarCode, UnluckyKeyError, shape_of

KEY = Key(bytes(32))


@given(st.integers(1, 1500), st.floats(1.02, 12), st.integers(3, 8), st.integers(0, 99))
def test_the_syndrome_is_the_message(bits, width, height, seed):
    rng, length = np.random.default_rng(seed), int(bits * width) + 4
    code, message = TrellisCode(KEY, length, bits, height), rng.integers(0, 2, bits, np.uint8)
    assert np.array_equal(code.extract(code.embed(rng.standard_normal(length, np.float32), message)), message)


@given(st.integers(0, 99))
def test_no_other_bits_with_that_syndrome_cost_less(seed):
    rng, code = np.random.default_rng(seed), TrellisCode(KEY, 8, 3, 3)
    costs, message = rng.standard_normal(8, np.float32), rng.integers(0, 2, 3, np.uint8)
    words = np.array(list(itertools.product((0, 1), repeat=8)), np.uint8)
    least = min(word @ costs for word in words if np.array_equal(code.extract(word), message))
    assert code.embed(costs, message) @ costs <= least + 1e-5


def test_wet_places_are_avoided_and_the_cost_is_near_the_bound():
    rng = np.random.default_rng(0)
    costs = np.where(rng.random(60000) < 0.3, WET, rng.random(60000, np.float32))
    bits = TrellisCode(KEY, 60000, 12000, 10).embed(costs, rng.integers(0, 2, 12000, np.uint8))

    def surplus(price):
        flips = special.expit(-price * costs.astype(float))
        return (special.entr(flips) + special.entr(1 - flips)).sum() / np.log(2) - 12000

    bound = special.expit(-optimize.brentq(surplus, 0.1, 100) * costs) @ costs
    assert bound < bits @ costs < 1.2 * bound


@settings(max_examples=20)
@given(st.integers(1, 1500), st.integers(7, 14), st.sampled_from(SHAPES), st.integers(0, 99))
def test_a_polar_codes_transform_holds_the_message(bits, levels, shape, seed):
    rng, bits = np.random.default_rng(seed), min(bits, 1 << levels)
    code, message = PolarCode(KEY, 1 << levels, bits, shape), rng.integers(0, 2, bits, np.uint8)
    costs = rng.standard_normal(1 << levels, np.float32)
    assert np.array_equal(code.extract(code.embed(costs, message)), message)


@pytest.mark.parametrize("length", [60_000, 1_100_000])  # one segment, and several
def test_a_polar_code_avoids_wet_places_and_is_near_the_bound(length):
    rng = np.random.default_rng(0)
    costs = np.where(
        rng.random(length) < 0.3, WET, rng.random(length, np.float32) * np.float32(length / 5000)
    )
    flips = special.expit(-costs.astype(float))
    count = int((special.entr(flips) + special.entr(1 - flips)).sum() / np.log(2))
    code, message = PolarCode(KEY, length, count, shape_of(costs, np.ones(length))), rng.integers(0, 2, count)
    bits = code.embed(costs, message.astype(np.uint8))
    assert np.array_equal(code.extract(bits), message)
    assert flips @ costs < bits @ costs < 1.25 * flips @ costs


def test_a_polar_code_says_when_it_would_have_to_change_its_padding():
    with pytest.raises(UnluckyKeyError):
        PolarCode(KEY, 600, 600, 6).embed(np.ones(600, np.float32), KEY.bits(600))
