"""StegoMix for timm's prefetching loader, which mixes uint8 images while it collates them."""

from typing import Any

from timm.data import FastCollateMixup
from timm.data.loader import fast_collate
from torch import Tensor

from undertint.augment.stegomix import StegoMix


class StegoMixCollate(FastCollateMixup):
    """A `collate_fn` for `timm.data.create_loader`. It takes the arguments of `StegoMix`.

    The loader passes its `mixup_enabled` switch only to a `FastCollateMixup`, which shares it with the workers.
    """

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__()
        self.mix = StegoMix(*arguments, **options)

    def __call__(self, batch: list[tuple[Any, Any]], _: object = None) -> tuple[Tensor, Tensor]:
        self.mix.mixup_enabled = self.mixup_enabled
        return self.mix(*fast_collate(batch))
