"""Steganography as a training augmentation."""

from typing import TYPE_CHECKING, Any

from undertint.errors import MissingExtra

try:
    from undertint.augment.stegomix import StegoMix
except ModuleNotFoundError as error:
    raise MissingExtra(f'StegoMix needs {error.name}. In a clone of undertint, run: pip install ".[train]"') from error

if TYPE_CHECKING:
    from undertint.augment.collate import StegoMixCollate

__all__ = ["StegoMix", "StegoMixCollate"]


def __getattr__(name: str) -> Any:
    if name == "StegoMixCollate":  # timm takes seconds to import, and only this class needs it
        from undertint.augment.collate import StegoMixCollate

        return StegoMixCollate
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
