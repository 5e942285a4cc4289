import numpy as np
import pytest


@pytest.fixture
def gaussian_channel():
    """Return send(code bits, information a slot) -> calibrated LLRs, with seeded noise."""
    rng = np.random.default_rng(0)
    noise, weights = np.polynomial.hermite_e.hermegauss(64)
    means = np.geomspace(1e-3, 100, 1000)[:, None]
    capacities = 1 - np.logaddexp(0, -means - np.sqrt(2 * means) * noise) @ weights / weights.sum() / np.log(2)

    def send(coded, information):
        mean = np.interp(information, capacities, means[:, 0])
        return (np.where(coded, mean, -mean) + np.sqrt(2 * mean) * rng.standard_normal(len(coded))).astype(np.float32)

    return send
