import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special

from underpaint import Key
from underpaint.carriers.trellis.code import WET, TrellisCode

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
