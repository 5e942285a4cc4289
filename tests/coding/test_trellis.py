import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import entr
from skimage import data

from undertint.coding import parities, trellis
from undertint.methods.adaptive.costs import hill, juniward
from undertint.methods.adaptive.embedding import height_for

STEPS = 6 + 4 * np.add.outer(np.arange(8), np.arange(8))  # a quantiser near quality 75


def embedded(rng, height, samples, costs, message):
    """The changes, once they have been read back."""
    plan = trellis.Plan(costs, len(message))
    code = trellis.Ternary(rng.integers(0, 1 << 16, (2, trellis.COLUMNS), np.uint16), height, plan.split)
    changes = code.changes(samples, plan, message)
    assert changes is None or np.array_equal(code.read(samples + changes, len(message)), message)
    return changes


def least_distortion(costs, bits):
    """The payload-limited sender's expected cost, which no code can beat."""

    def moves(log_lambda):
        odds = np.exp(-np.exp(log_lambda) * costs)
        return odds / (1 + 2 * odds)

    def surplus(log_lambda):
        return (2 * entr(moves(log_lambda)) + entr(1 - 2 * moves(log_lambda))).sum() / np.log(2) - bits

    return 2 * (moves(brentq(surplus, -10, 10, xtol=1e-4)) * costs).sum()


def waste(costs, bits, height):
    """Distortion over the bound, less 1. Run with -s to see it."""
    rng = np.random.default_rng(1)
    costs, samples = rng.permutation(costs.ravel()), rng.integers(-99, 99, costs.size, np.int16)
    changes = embedded(rng, height, samples, costs, rng.integers(0, 2, bits, np.uint8))
    # Changes that depended on parity would show as LSB replacement does.
    assert abs((changes * (1 - 2 * (samples & 1))).sum()) < 5 * np.sqrt(np.count_nonzero(changes))
    share = costs[changes != 0].sum() / least_distortion(costs.astype(float), bits) - 1
    print(f" {bits // 8} bytes, height {height}: {share:.1%} over the bound")
    return share


@pytest.mark.parametrize("length", [512, 3000, 13_000])  # up to 0.4 bits a pixel
@pytest.mark.parametrize(
    "costs", [hill, lambda plane: juniward(plane, STEPS, np.arange(64))], ids=["HILL", "J-UNIWARD"]
)
def test_distortion_is_within_12_percent_of_the_bound(costs, length):
    assert 0 < waste(costs(data.camera()), 8 * length, height_for(length)) < 0.12


@pytest.mark.parametrize(("height", "most"), [(12, 0.13), (11, 0.15), (10, 0.17)])
def test_the_lower_trellises_of_long_messages_stay_near_the_bound(height, most):
    assert 0 < waste(hill(data.camera()), 8 * 3000, height) < most


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 2**32), st.integers(8, 3000), st.integers(9, 12), st.floats(0, 0.95), st.booleans())
def test_any_message_is_reached_without_touching_wet_samples(seed, length, height, wet, equal_costs):
    rng = np.random.default_rng(seed)
    count = int((4 * length + 200) / (1 - wet))
    samples = rng.integers(-300, 300, count, np.int16)
    costs = np.ones(count, np.float32) if equal_costs else rng.lognormal(0, 2, count).astype(np.float32)
    costs[rng.random(count) < wet] = np.inf

    changes = embedded(rng, height, samples, costs, rng.integers(0, 2, length, np.uint8))

    assert not changes[np.isinf(costs)].any()


@pytest.mark.parametrize("usable", [0, 20])
def test_a_message_out_of_reach_gives_none(usable):
    rng = np.random.default_rng(2)
    costs = np.full(4000, np.inf, np.float32)
    costs[rng.choice(4000, usable)] = 1
    assert embedded(rng, 8, np.zeros(4000, np.int16), costs, np.ones(200, np.uint8)) is None


def test_parities_change_few_samples_and_only_cheap_ones():
    rng = np.random.default_rng(3)
    samples, labels = rng.integers(-9, 9, 5000), rng.integers(0, 256, (5000, 16), np.uint8)
    costs, wanted = rng.permutation(5000).astype(float), rng.bytes(16)

    flips = parities.flips(samples, labels, costs, wanted)
    samples[flips] -= 1

    assert parities.read(samples, labels) == wanted
    assert len(flips) < 50
    assert costs[flips].max() < 128 + parities.SPARES
    assert parities.flips(samples, labels, np.where(costs < 100, costs, np.inf), rng.bytes(16)) is None
