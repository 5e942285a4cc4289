import numpy as np
import pytest

from undertint.experiments.study import cifar


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A small data set in CIFAR-10's layout, whose classes are noisy colours."""
    root = tmp_path_factory.mktemp("data")
    (root / cifar.FOLDER).mkdir()
    random = np.random.default_rng(0)
    colours = random.integers(0, 200, (10, 3, 1))
    for name, count in zip(cifar.BATCHES, [12, 12, 12, 12, 20, 20], strict=True):
        labels = random.permutation(count) % 10
        planes = colours[labels] + random.integers(0, 56, (count, 3, 1024))
        np.hstack([labels[:, None], planes.reshape(count, -1)]).astype(np.uint8).tofile(root / cifar.FOLDER / name)
    return root
