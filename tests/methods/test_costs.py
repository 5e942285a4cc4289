"""Costs against conseal, the reference implementation."""

import numpy as np
import pytest
from conseal.hill._costmap import compute_cost as reference_hill
from conseal.juniward._costmap import Implementation
from conseal.juniward._costmap import compute_cost as reference_juniward
from skimage import data

from undertint.methods.adaptive.costs import hill, juniward


def test_hill_agrees_with_conseal_in_each_channel():
    pixels = data.astronaut()[250:450, 200:]  # with flat black, where the cost explodes
    expected = np.dstack([reference_hill(np.ascontiguousarray(pixels[..., channel])) for channel in range(3)])
    np.testing.assert_allclose(hill(pixels), expected, rtol=1e-4)


@pytest.mark.parametrize("shape", [(48, 560), (560, 48), (8, 8)])
def test_juniward_agrees_with_conseal_across_tiles(shape):
    plane = np.ascontiguousarray(data.hubble_deep_field()[: shape[0], : shape[1], 1])
    steps = np.random.default_rng(0).integers(1, 100, (8, 8))
    expected = reference_juniward(plane.astype(float), steps, implementation=Implementation.JUNIWARD_FIX_OFF_BY_ONE)
    np.testing.assert_allclose(juniward(plane, steps, np.arange(64)).reshape(expected.shape), expected, rtol=2e-3)
