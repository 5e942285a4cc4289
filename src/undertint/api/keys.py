"""A passphrase's keys. This loads no heavy library, so that Argon2id can run while those load."""

from undertint.envelope.keys import NEURAL_SALT, Keyring
from undertint.envelope.passphrase import canonical


def keyring(passphrase: str | None, method: str = "neural") -> Keyring:
    """None means the published key. The neural method's salt needs no picture, so its key is started at once."""
    keys = Keyring(None if passphrase is None else canonical(passphrase))
    if method == "neural":
        keys.prepare(NEURAL_SALT)
    return keys
