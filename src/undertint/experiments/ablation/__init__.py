"""What each part of the default recipe is worth, and whether learning pays at all."""

from undertint.experiments.ablation.experiment import PSNRS, Ablation, train_variants

__all__ = ["PSNRS", "Ablation", "train_variants"]
