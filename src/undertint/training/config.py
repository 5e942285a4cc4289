"""The settings of a training run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    recipe: str = "default"
    seed: int = 0
    steps: int = 15_000
    first_phase: float = 0.03  # share of the steps before the perceptual and adversarial losses start
    batch: int = 12
    cells: int = 14  # side of a training crop, in 8 px cells
    learning_rate: float = 4e-3
    filter_learning_rate: float = 2e-4

    channels: int = 32
    width: int = 64
    depth: int = 3
    mask: bool = True
    lattice: bool = True
    lapped: bool = True  # start from the lapped transform, not the block DCT

    price: float = 1.6  # nats that a unit of energy must buy, a slot, in squared lattice steps
    smooth_price: float = 13.0  # how many times more it costs on top of that, at most, in a smooth region
    adversarial: float = 0.003
