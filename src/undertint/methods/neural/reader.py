"""Reading a message from a grid whose place is roughly known: pilots, then header, then body."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from undertint.coding import concatenated, ldpc
from undertint.envelope.keys import Key
from undertint.envelope.sealing import TAG_BYTES, body_key, unseal
from undertint.methods.neural.header import METHOD, STEPS, Header
from undertint.methods.neural.jitter import steadied
from undertint.methods.neural.layout import CONTROL_CHANNELS, SHARES, Control, Layout
from undertint.methods.neural.model import CELL
from undertint.methods.neural.view import TAU, View

_LOCKED = 4.6  # standard deviations of the pilots' agreement
_SURELY_LOCKED = 5.5  # worth more than one guess at the step
_CLEAR, _PLAIN_TRUST = 8, 1.6  # worth a reading without the network, and the logit of a value on its point there
_FITS = 3
_SCANNED_STEPS = np.geomspace(STEPS[0], STEPS[-1], 150, dtype=np.float32)
_SCANNED_GAINS = np.geomspace(0.66, 1.5, 83, dtype=np.float32)
_MOST_PILOTS = 2500
_LEAST_VISIBLE = 0.05  # of a header's cells; a stranger's header must not make the reader allocate a vast grid


@dataclass(frozen=True)
class Opened:
    message: bytes
    header: Header
    view: View
    margin: float


class _Lock(NamedTuple):
    score: float  # how well the pilots agree at best
    steps: list[float]  # those worth trying
    share: float  # of the canvas


def open_message(view: View, master: Key) -> Opened | None:
    """`view` covers at most the control canvas."""
    control = Control(master, view.rows, view.columns)
    dither = _on_all_channels(control.dither, view.model.manifest.channels)
    lock = _lock(view, control, dither)
    if lock.score < _LOCKED:
        return None
    steadier = (view.of(plane[None]) for plane in steadied(view.planes[0])) if view.model.manifest.lattice else ()
    looks = chain([(view, lock)], ((each, _lock(each, control, dither)) for each in steadier))
    return next(filter(None, (_open(*look, master, control, dither) for look in looks)), None)


def _open(view: View, lock: _Lock, master: Key, control: Control, dither: np.ndarray) -> Opened | None:
    found = _find_header(view, lock, control, dither)
    if found is None:
        return None
    view, packed = found
    header = Header.unpack(packed, master)
    if header is None or header.length < TAG_BYTES or header.setting.fill > view.model.manifest.channels:
        return None
    setting = header.setting
    cells_in_picture = view.planes[0].size / abs(np.linalg.det(view.placement.matrix)) / CELL**2
    if cells_in_picture < _LEAST_VISIBLE * setting.rows * setting.columns:
        return None
    layout = Layout(master, body_key(master, METHOD, header.nonce), setting, view.model.manifest.channels)
    needed = concatenated.information_needed(header.length, layout.count)
    known = layout.symbols(packed)
    used = layout.body | (known != 0)

    view = view.on_cells(setting.rows, setting.columns)
    for fits in range(1 if setting.level == "file" else 1 + _FITS):
        if fits == 1:
            view = view.scaled(_gain(view, known, layout.dither, setting.step))
        if fits:
            view = view.fitted(used, known, layout.dither, setting.step)
        evidence = layout.code_evidence(view.logits(used, layout.dither, setting.step))
        # A fit costs less than a decoding that fails slowly, so a doubtful first reading is not tried.
        least = 1 if fits == 0 and setting.level != "file" else 0.6
        if not _claimed_information(evidence) >= least * needed:
            continue
        sealed = concatenated.decode(evidence, header.length)
        if sealed is not None and (message := unseal(master, METHOD, header.nonce, packed, sealed)) is not None:
            received = ldpc.information(evidence, concatenated.encode(sealed, layout.count))
            return Opened(message, header, view, max(0, received / needed - 1))
    return None


def _find_header(view: View, lock: _Lock, control: Control, dither: np.ndarray) -> tuple[View, bytes] | None:
    for fits_left in reversed(range(_FITS if view.model.manifest.lattice else 1)):
        if lock.score < _LOCKED:
            break
        used = _on_all_channels(control.rank < lock.share, len(dither))
        for logits in _control_logits(view, lock, used, dither):
            if packed := control.header(logits, used[:CONTROL_CHANNELS]):
                return view, packed
        if fits_left:
            pilots = used & _on_all_channels(control.is_pilot, len(dither))
            view = view.fitted(used, pilots.view(np.int8), dither, lock.steps[0])
            lock = _lock(view, control, dither)
    return None


def _control_logits(view: View, lock: _Lock, used: np.ndarray, dither: np.ndarray) -> Iterator[np.ndarray]:
    """The cheapest first: the header is coded so heavily that the lattice alone often tells it, with no network."""
    if view.model.manifest.lattice and lock.score > _CLEAR:
        values = view.latent[:CONTROL_CHANNELS] / np.float32(lock.steps[0])
        yield _PLAIN_TRUST * _agreement(values, dither[:CONTROL_CHANNELS]) * view.visible
    for step in lock.steps if lock.score > _SURELY_LOCKED else lock.steps[:1]:
        yield view.logits(used, dither, step)


def _on_all_channels(control: np.ndarray, channels: int) -> np.ndarray:
    return np.pad(control, ((0, channels - CONTROL_CHANNELS), (0, 0), (0, 0)))


def _lock(view: View, control: Control, dither: np.ndarray) -> _Lock:
    slots = np.flatnonzero(control.is_pilot & (control.rank < 1) & view.visible)
    slots = slots[np.argsort(control.rank.ravel()[slots])[:_MOST_PILOTS]]
    if len(slots) == 0:
        return _Lock(0, [], 0)
    if view.model.manifest.lattice:
        steps = _SCANNED_STEPS
        agreement = _agreement(view.latent.ravel()[slots] / steps[:, None], control.dither.ravel()[slots])
    else:
        steps = np.ones(1, np.float32)
        agreement = np.tanh(view.logits(np.ones(dither.shape, bool), dither, 1).ravel()[None, slots] / 2)
    ends = np.maximum(np.searchsorted(control.rank.ravel()[slots], SHARES) - 1, 0)
    scores = agreement.cumsum(axis=1)[:, ends] / np.sqrt(np.square(agreement).cumsum(axis=1)[:, ends] + 1e-9)
    by_step, share = scores.max(axis=1), float(SHARES[scores.max(axis=0).argmax()])
    # Smooth regions make a broad peak at a step far too small. It can top the lattice's narrow one, and a blank
    # picture, which takes about the largest step, has no other.
    broad = by_step.argmax()
    larger = np.flatnonzero(steps > 1.6 * steps[broad])
    guesses = [broad, *([larger[by_step[larger].argmax()], larger[-1]] if len(larger) else [])]
    return _Lock(float(by_step[broad]), steps[guesses].tolist(), share)


def _gain(view: View, known: np.ndarray, dither: np.ndarray, step: float) -> float:
    """The contrast that brings the control slots nearest their points: too far off, perhaps, for a fit to find."""
    values = view.latent[: len(known)] / step
    slots = (known != 0) & view.visible & (np.abs(values) > 0.5)
    scores = (_agreement(values[slots] * _SCANNED_GAINS[:, None], dither[slots]) * known[slots]).sum(axis=1)
    # In a picture with little texture the scan is noise, and no change is the best guess.
    return float(_SCANNED_GAINS[np.argmax(scores - np.square(np.log(_SCANNED_GAINS) / 0.15))])


def _agreement(values: np.ndarray, dither: np.ndarray) -> np.ndarray:
    """Near 1 where a value spells a one. Values far from zero count less, as any small error scatters them."""
    return np.cos(TAU * (values - dither)) / (1 + np.square(values / 3))


def _claimed_information(evidence: np.ndarray) -> float:
    """The bits that the logits hold if they are as sure as they should be."""
    sureness = np.abs(evidence[:: (stride := 1 + len(evidence) // 50_000)])
    odds = np.exp(-sureness)
    return stride * float((1 - (np.log1p(odds) + sureness * odds / (1 + odds)) / np.log(2)).sum())
