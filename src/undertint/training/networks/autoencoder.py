"""The three maps that a model exports: analyse, embed and read."""

from torch import Tensor, nn

from undertint.training.networks.decoder import Decoder
from undertint.training.networks.encoder import Encoder
from undertint.training.networks.filters import Analysis, cosine_bank


class Autoencoder(nn.Module):
    """A picture is (batch, planes, 8 rows + 8, 8 columns + 8) in grey levels: its cells and a 4 px rim.

    analyse(picture) -> latent                      linear
    embed(latent, symbols, dither, step) -> residual
    read(latent, used, dither, step) -> logits
    """

    planes: int
    channels: int  # symbols a cell
    reach: int  # how many cells away a value can still matter, for tiling
    analyse: nn.Module
    embed: nn.Module
    read: nn.Module

    def received(self, cover: Tensor, picture: Tensor) -> Tensor:
        """The latent of a picture made from this cover, as training should see it."""
        return self.analyse(picture)

    def host(self, cover: Tensor) -> Tensor:
        """The cover's latent, as training should see it."""
        return self.analyse(cover)


class LatticeAutoencoder(Autoencoder):
    planes = 1

    def __init__(
        self, channels: int, width: int, depth: int, mask: bool = True, lattice: bool = True, lapped: bool = True
    ) -> None:
        super().__init__()
        bank = cosine_bank(channels, lapped)
        encoder = Encoder(bank, width, depth, mask, lattice)
        self.channels, self.reach = channels, encoder.context.reach + 1
        self.analyse, self.embed, self.read = Analysis(bank), encoder, Decoder(channels, width, depth, lattice)

    def received(self, cover: Tensor, picture: Tensor) -> Tensor:
        return self.host(cover) + self.analyse(picture - cover)

    def host(self, cover: Tensor) -> Tensor:
        # The lattice cancels the cover, so the cover's part of the filters' gradient is all noise, and huge.
        return self.analyse(cover).detach()
