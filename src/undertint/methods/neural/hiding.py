"""From a message to finished files."""

from collections.abc import Iterator

import numpy as np

from undertint.coding import concatenated
from undertint.envelope.keys import Key, Keyring
from undertint.envelope.sealing import TAG_BYTES, body_key, fresh_nonce, seal
from undertint.errors import DoesNotFit
from undertint.imaging import writing
from undertint.imaging.picture import Picture
from undertint.methods.contract import Attempt, Options
from undertint.methods.neural.beacon import Beacon
from undertint.methods.neural.grid import add_residual
from undertint.methods.neural.header import METHOD, SALT, Header
from undertint.methods.neural.host import Host, Plan
from undertint.methods.neural.layout import Layout
from undertint.methods.neural.planning import Planner
from undertint.progress import Progress, report

_RETRIES = (0, 2, 4, 7, 10)  # notches of strength over the plan


def capacity(cover: Picture, options: Options) -> int:
    return max(0, Planner(Host(cover, options)).limits()[-1].length - TAG_BYTES)


def attempts(
    cover: Picture, message: bytes, keys: Keyring, options: Options, progress: Progress | None
) -> Iterator[Attempt]:
    """The planned setting, then stronger ones, in case the cover fares worse than its stand-in did."""
    host = Host(cover, options)
    plan, longest = Planner(host).plan(len(message) + TAG_BYTES, progress)
    holds = max(0, longest - TAG_BYTES)
    if plan is None:
        raise DoesNotFit(f"the message needs {len(message)} bytes, but {cover.name} holds {holds}", len(message), holds)
    for notches in _RETRIES:
        report(progress, "hiding", 0)
        residual = _residual(host, plan.stronger(notches), message, keys.master(SALT))
        report(progress, "hiding", 0.5)
        pixels = add_residual(host.cover.pixels, residual, host.placement)
        data = writing.write(pixels, cover, options.format)
        attempt = Attempt(data, holds, host.promise.trials, pixels if options.format in writing.LOSSLESS else None)
        del pixels, residual  # a generator would keep them through the verification
        yield attempt


def _residual(host: Host, plan: Plan, message: bytes, master: Key) -> np.ndarray:
    nonce = fresh_nonce()
    header = Header(nonce, plan.setting, len(message) + TAG_BYTES).pack(master)
    layout = Layout(master, body_key(master, METHOD, nonce), plan.setting, host.model.manifest.channels)
    code = concatenated.encode(seal(master, METHOD, nonce, header, message), layout.count)
    grid = host.grid(plan.setting.rows, plan.setting.columns)
    return grid.residual(layout, layout.symbols(header, code), plan, Beacon(master))
