import re
from pathlib import Path

import numpy as np
import pytest
import torch
from timm.data.loader import PrefetchLoader
from torch.utils.data import DataLoader, default_collate

from undertint.augment import StegoMix, StegoMixCollate

MANUAL = Path(__file__).parents[2] / "docs" / "augmentation.md"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    names = {"__name__": "manual"}
    for example in examples:
        exec(example, names)
        if "for images," in example:
            assert names["targets"].sum(1).tolist() == pytest.approx([1] * len(names["images"]))
    assert len(examples) == 6 and names["model"][1].weight.grad.isfinite().all()


class Collate:
    def __init__(self, generator):
        self.mix = StegoMix(16, p=1, generator=generator)

    def __call__(self, samples):
        return self.mix(default_collate(samples))


@pytest.mark.parametrize("own_generator", [False, True])
def test_workers_and_epochs_draw_differently_and_repeatably(own_generator):
    same_batch_twice = [(torch.zeros(3, 2, 2), label) for label in range(16)] * 2

    def two_epochs():
        torch.manual_seed(0)
        collate = Collate(torch.Generator().manual_seed(1) if own_generator else None)
        collate(same_batch_twice)  # forked workers then need not load the compiled loops
        loader = DataLoader(same_batch_twice, 16, num_workers=2, collate_fn=collate)
        return [str(rows.tolist()) for _ in range(2) for _, rows in loader]

    draws = two_epochs()
    assert len(set(draws)) == 4 and two_epochs() == draws


def test_timms_prefetcher_can_switch_the_mixing_off():
    samples = [(np.full((3, 2, 2), 40 * label, np.uint8), label) for label in range(5)]
    collate = StegoMixCollate(5, p=1, labels="normalised", label_smoothing=0.1)
    loader = PrefetchLoader(DataLoader(samples, 5, collate_fn=collate), device=torch.device("cpu"))
    assert next(iter(loader))[1].diag().tolist() == pytest.approx([0.47] * 5)
    loader.mixup_enabled = False
    assert next(iter(loader))[1].diag().tolist() == pytest.approx([0.92] * 5)
