"""What is trained: the scale, the arms, and the order of the runs."""

from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True)
class Scale:
    """What every run of a study shares."""

    width: int
    images: int
    epochs: int
    learning_rate: float
    decay: bool  # warm up, then fall linearly to zero; the paper's rate is constant
    batch: int
    test_images: int  # for the final accuracies
    watch_images: int  # of the training and of the validation set, scored after each epoch
    probe_images: int  # for the bit planes and the hidden class


@dataclass(frozen=True)
class Arm:
    """One way to augment: `steps` on each image, then a `mix` of pairs. The defaults are the paper's."""

    name: str
    steps: tuple[str, ...] = ()
    mix: str | None = None  # stego, mixup or cutmix
    p: float = 0.5
    schedule: str = "constant"  # of p: constant, fade (linearly to 0) or stop (0 for the last fifth of the epochs)
    loss: str = "bce"  # or ce
    bits: tuple[int, int] = (1, 7)
    labels: str = "both"
    area: float = 1.0
    shift: float = 0.0
    alpha: float = 1.0

    def describe(self) -> str:
        mixing: dict[str, Any] = {"alpha": self.alpha}
        if self.mix == "stego":
            mixing = {"bits": self.bits, "labels": self.labels, "area": self.area, "shift": self.shift}
        settings = {"p": self.p, **mixing, "schedule": self.schedule, "loss": self.loss}
        return ", ".join(f"{name}={value}" for name, value in settings.items())


@dataclass(frozen=True)
class Run:
    arm: Arm
    seed: int
    scale: Scale
    tuning: bool = False  # a run that helps to choose settings never sees the test images

    @property
    def name(self) -> str:
        return f"{self.arm.name}-seed{self.seed}"

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Run":
        arm = saved["arm"] | {name: tuple(saved["arm"][name]) for name in ("steps", "bits")}
        return cls(Arm(**arm), int(saved["seed"]), Scale(**saved["scale"]), saved["tuning"])


STEGO, MIXUP, CUTMIX = Arm("stego", mix="stego"), Arm("mixup", mix="mixup", p=1.0), Arm("cutmix", mix="cutmix", p=1.0)
CLASSIC = ["brightness", "contrast", "saturation", "hue", "jitter", "blur", "erasing"]
P_SWEEP = [replace(STEGO, name=f"stego-p{round(100 * p)}", p=p) for p in (1.0, 0.75, 0.25)]
K_SWEEP = [replace(STEGO, name=f"stego-k{k}", bits=(k, k)) for k in range(1, 8)]
PROBED = ["none", "stego", "mixup"]
JITTER = ("brightness", "contrast", "saturation", "hue")

PARTS = {
    "headline": [Arm("none"), STEGO, MIXUP, CUTMIX, Arm("flip", ("flip",)), Arm("flip-stego", ("flip",), "stego")],
    "classic": [Arm(name, JITTER if name == "jitter" else (name,)) for name in CLASSIC],
    "search": [],  # its arms are drawn, and then chosen: see search.py
    "sweeps": P_SWEEP + K_SWEEP,
}
ARMS = {arm.name: arm for arms in PARTS.values() for arm in arms}


@dataclass(frozen=True)
class Study:
    """How much is trained. All but the scale may grow when a study is resumed."""

    scale: Scale
    seeds: int
    trials: int  # settings tried for each of StegoMix, MixUp and CutMix
    trial_seeds: int
    parts: tuple[str, ...] = tuple(PARTS)  # or single arms, in the order to train them

    def runs(self, arms: list[Arm]) -> list[Run]:
        """Seed by seed, so that an interrupted study holds as many runs of one arm as of another."""
        return [Run(arm, seed, self.scale) for seed in range(self.seeds) for arm in arms]


PRESETS = {
    "paper": Study(Scale(64, 40_000, 50, 2e-4, False, 64, 10_000, 10_000, 10_000), seeds=5, trials=16, trial_seeds=2),
    "quick": Study(Scale(8, 3_000, 20, 1e-2, True, 64, 10_000, 250, 1_000), seeds=5, trials=8, trial_seeds=1),
}
