"""The paper's decoder (its section 3.3)."""

import torch
from torch import Tensor, nn

from undertint.training.networks.plain.layers import halving, hidden, normalised


class PlainDecoder(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.features = halving(3, width)
        self.hidden = hidden(width, width, depth)
        self.logits = nn.Conv2d(width, 1, 1)

    def forward(self, stegos: Tensor) -> Tensor:
        """The secret's logits, as (batch, 1, height / 2, width / 2)."""
        with torch.autocast(stegos.device.type, enabled=False):  # 16-bit floats would round the mark away
            features = self.features(normalised(stegos))
        return self.logits(self.hidden(features)).float()
