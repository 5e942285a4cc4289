"""From a passphrase to keys and keyed streams, one for each purpose."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

if TYPE_CHECKING:
    import numpy as np  # loaded late, so that Argon2id can start before it

PUBLISHED_KEY = b"undertint: published, not secret"
NEURAL_SALT = b"undertint/neural"  # a random salt that survived JPEG would be a marker
SALTS_KEPT = 16  # a batch meets new ones in every picture


@dataclass(frozen=True)
class Key:
    """32 secret bytes. Nothing here uses NumPy's generators, which may change between versions."""

    secret: bytes = field(repr=False)

    def derive(self, label: str, context: bytes = b"") -> "Key":
        info = b"undertint/" + label.encode() + b"\0" + context
        return Key(HKDF(SHA256(), 32, salt=None, info=info).derive(self.secret))

    def stream(self, label: str, count: int, dtype: str = "u1") -> "np.ndarray":
        """`count` little-endian integers from AES-256-CTR. A longer stream starts with the shorter one."""
        import numpy as np

        kind = np.dtype(dtype).newbyteorder("<")
        cipher = Cipher(algorithms.AES(self.derive(label).secret), modes.CTR(bytes(16))).encryptor()
        return np.frombuffer(cipher.update(bytes(count * kind.itemsize)), kind)

    def bits(self, label: str, count: int) -> "np.ndarray":
        import numpy as np

        return np.unpackbits(self.stream(label, -(-count // 8)), count=count)

    def fractions(self, label: str, count: int) -> "np.ndarray":
        """Uniform float32 values in [0, 1), in steps of 2**-16."""
        return self.stream(label, count, "u2").astype("f4") * 2**-16

    def permutation(self, label: str, count: int) -> "np.ndarray":
        """The indices in the order of their 32-bit draws, ties by index."""
        import numpy as np

        tagged = self.stream(label, count, "u4").astype(np.uint64) << 32 | np.arange(count, dtype=np.uint64)
        return np.sort(tagged).astype(np.uint32)


class Keyring:
    """One passphrase's master keys, each stretched once, in the background. `None` means the published key."""

    def __init__(self, passphrase: bytes | None) -> None:
        self._passphrase = passphrase
        self._masters: dict[bytes, Future[Key]] = {}  # the latest used last
        self._lock = Lock()

    @property
    def published(self) -> bool:
        return self._passphrase is None

    def prepare(self, salt: bytes) -> Future[Key]:
        """Start on `master(salt)` while the caller does something else."""
        with self._lock:
            if (master := self._masters.pop(salt, None)) is None:
                worker = ThreadPoolExecutor(1)
                master = worker.submit(self._stretch, salt)
                worker.shutdown(wait=False)
            self._masters = dict([*self._masters.items(), (salt, master)][-SALTS_KEPT:])
            return master

    def master(self, salt: bytes) -> Key:
        return self.prepare(salt).result()

    def _stretch(self, salt: bytes) -> Key:
        if self._passphrase is None:
            return Key(PUBLISHED_KEY).derive("published", salt)
        # The second recommended setting of RFC 9106.
        return Key(
            Argon2id(salt=salt, length=32, iterations=3, lanes=4, memory_cost=64 * 1024).derive(self._passphrase)
        )
