"""A picture after a messenger or an edit."""

from PIL import Image

from undertint.imaging import channels, edits
from undertint.imaging.reading import PictureSource, load


def simulate(picture: PictureSource, channel: str = "messenger") -> Image.Image:
    """The picture as it would arrive. `channel` names steps in order, as in "crop=0.6,messenger"."""
    pixels = edits.apply(channels.as_sent(load(picture)), channel)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
