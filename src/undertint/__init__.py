"""Hide text, files, pictures and 3D data in a photo, and get the exact bytes back.

    stego = undertint.encode("holiday.jpg", "meet at noon")
    stego.save("out.jpg")
    undertint.decode("out.jpg", stego.passphrase).text

Names load on first use, so importing this package loads no heavy library.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from undertint.errors import Cancelled, DoesNotFit, InputError, MissingExtra, NothingFound, UndertintError

__version__ = "0.1.0"
__all__ = [
    "Cancelled",
    "DoesNotFit",
    "Fitted",
    "InputError",
    "MissingExtra",
    "NothingFound",
    "Revealed",
    "Secret",
    "Stego",
    "UndertintError",
    "analyze",
    "capacity",
    "decode",
    "encode",
    "fit",
    "generate_passphrase",
    "simulate",
    "size_of",
]

_HOMES = {
    "Fitted": "payload.fitting",
    "Revealed": "api.revealed",
    "Secret": "payload.secrets",
    "Stego": "api.stego",
    "analyze": "api.analyze",
    "capacity": "api.room",
    "decode": "api.decode",
    "encode": "api.encode",
    "fit": "api.fit",
    "generate_passphrase": "envelope.passphrase",
    "simulate": "api.simulate",
    "size_of": "api.room",
}
_PACKAGES = ("augment", "batch", "bitplanes")

if TYPE_CHECKING:
    from undertint.api.analyze import analyze
    from undertint.api.decode import decode
    from undertint.api.encode import encode
    from undertint.api.fit import fit
    from undertint.api.revealed import Revealed
    from undertint.api.room import capacity, size_of
    from undertint.api.simulate import simulate
    from undertint.api.stego import Stego
    from undertint.envelope.passphrase import generate_passphrase
    from undertint.payload.fitting import Fitted
    from undertint.payload.secrets import Secret
else:  # hidden from type checkers, which would otherwise accept any misspelt name

    def __getattr__(name: str) -> object:
        if name in _PACKAGES:
            return import_module(f"{__name__}.{name}")
        if name in _HOMES:
            return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
