"""The paper's networks behind the interface that the product runs.

A cell's latent is just its 192 samples, and its 16 symbols are a 4 x 4 piece of the paper's secret.
"""

from torch import Tensor, nn
from torch.nn import functional

from undertint.methods.neural.model import CELL, RIM
from undertint.training.networks.autoencoder import Autoencoder
from undertint.training.networks.lattice import side_of_one
from undertint.training.networks.plain.decoder import PlainDecoder
from undertint.training.networks.plain.encoder import PlainEncoder

BITS_A_SIDE = CELL // 2


class PlainAutoencoder(Autoencoder):
    planes = 3
    channels = BITS_A_SIDE**2

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.reach = -(-(2 * depth + 3 + RIM) // CELL)  # a tile's residual starts a rim before its cells
        self.analyse, self.embed, self.read = _Cells(), _Embed(width, depth), _Read(width, depth)


class _Cells(nn.Module):
    def forward(self, pictures: Tensor) -> Tensor:
        return functional.pixel_unshuffle(pictures[..., RIM:-RIM, RIM:-RIM], CELL)


class _Embed(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.encoder = PlainEncoder(width, depth)

    def forward(self, latent: Tensor, symbols: Tensor, dither: Tensor, step: Tensor) -> Tensor:
        # The product leaves whitening to the dither. Unflipped, pilots and parities would be there for anyone to read.
        secret = functional.pixel_shuffle(symbols * side_of_one(dither), BITS_A_SIDE)
        return functional.pad(self.encoder(functional.pixel_shuffle(latent, CELL), secret), (RIM,) * 4)


class _Read(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.decoder = PlainDecoder(width, depth)

    def forward(self, latent: Tensor, used: Tensor, dither: Tensor, step: Tensor) -> Tensor:
        logits = self.decoder(functional.pixel_shuffle(latent, CELL))
        return functional.pixel_unshuffle(logits, BITS_A_SIDE) * side_of_one(dither)
