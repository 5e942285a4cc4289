"""The inner code: a rate-compatible LDPC code for any number of bits in any number of slots.

docs/format-coding.md specifies it. An LLR is ln(P(1) / P(0)): above zero means bit 1.
"""

import math

import numpy as np

from ..errors import InputError
from . import protograph
from .propagation import Estimate, propagate
from .protograph import COLUMNS, CORE_ROWS, MESSAGE_COLUMNS, PUNCTURED_COLUMNS

MAX_BLOCK_BITS = 49_152
MIN_LIFT = 8
LOWEST_RATE = MESSAGE_COLUMNS / (MESSAGE_COLUMNS - PUNCTURED_COLUMNS + len(protograph.ROWS))
# No slot is trusted further than this, so that the checks can overrule one that is wrong and infinitely sure.
MAX_LLR = 20.0
KNOWN_ZERO = -40.0
# A block that ends with a larger expected share of wrong bits is past any outer code's help.
HOPELESS_DOUBT = 0.02


def block_count(count: int) -> int:
    """Return how many blocks `count` message bits are split into."""
    if count < 1:
        raise InputError(f"Error correction needs a message of at least 1 bit, not {count}.")
    return math.ceil(count / MAX_BLOCK_BITS)


def fewest_slots(count: int) -> int:
    """Return the fewest slots from which `count` bits decode on a perfect channel."""
    blocks = block_count(count)
    bits = math.ceil(count / blocks)
    lift = _lift(bits)
    # The first three parity columns uncover the two punctured ones and leave one check to spare.
    return blocks * (max(0, bits - PUNCTURED_COLUMNS * lift) + (CORE_ROWS - 1) * lift)


def encode(bits: np.ndarray, slots: int) -> np.ndarray:
    """Return `slots` code bits (uint8) for a one-dimensional array of zeros and ones."""
    if slots < fewest_slots(len(bits)):
        raise InputError(f"{len(bits)} bits need at least {fewest_slots(len(bits))} slots, but there are {slots}.")
    coded = np.empty(slots, np.uint8)
    blocks = block_count(len(bits))
    for message, room in zip(np.array_split(bits, blocks), np.array_split(coded, blocks), strict=True):
        graph, sent = _layout(len(message), len(room))
        room[:] = np.resize(_codeword(graph, message)[sent], len(room))
    return coded


def decode(llrs: np.ndarray, count: int) -> np.ndarray | None:
    """Return the `count` message bits (uint8), or None if they do not pass the code's checks."""
    found = estimate(llrs, count)
    return found.bits if found is not None and found.settled else None


def estimate(llrs: np.ndarray, count: int) -> Estimate | None:
    """Return the message even if a few bits are still wrong, for an outer code to mend, or None if many are."""
    if len(llrs) < fewest_slots(count):
        return None
    bits = np.empty(count, np.uint8)
    blocks = block_count(count)
    doubt, settled = 0.0, True
    for message, heard in zip(np.array_split(bits, blocks), np.array_split(llrs, blocks), strict=True):
        block = _estimate_block(heard, len(message))
        if block.doubt > HOPELESS_DOUBT:
            return None
        message[:] = block.bits[: len(message)]
        doubt += block.doubt / blocks
        settled &= block.settled
    return Estimate(bits, doubt, settled)


def information(llrs: np.ndarray, coded: np.ndarray) -> float:
    """Return the bits of information that the LLRs hold about these code bits; negative if they contradict them."""
    total = 0.0
    for start in range(0, len(llrs), MAX_BLOCK_BITS):
        part = slice(start, start + MAX_BLOCK_BITS)
        against = _bounded(llrs[part]) * np.where(coded[part], -1, 1)
        total += float((1 - np.log2(1 + np.exp(against))).sum())
    return total


def _lift(count: int) -> int:
    return max(MIN_LIFT, math.ceil(count / MESSAGE_COLUMNS))


def _bounded(llrs: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(llrs), 0, np.clip(llrs, -MAX_LLR, MAX_LLR))


def _layout(count: int, slots: int) -> tuple[protograph.Graph, np.ndarray]:
    """Return a block's graph and the codeword positions that fill its slots; further slots repeat them."""
    lift = _lift(count)
    message = np.arange(PUNCTURED_COLUMNS * lift, count)
    parity = min(slots - len(message), len(protograph.ROWS) * lift)
    graph = protograph.lifted(lift, max(CORE_ROWS, math.ceil(parity / lift)))
    return graph, np.concatenate([message, MESSAGE_COLUMNS * lift + np.arange(parity)])


def _codeword(graph: protograph.Graph, message: np.ndarray) -> np.ndarray:
    word = np.zeros(graph.length, np.uint8)
    word[: len(message)] = message
    columns = word.reshape(-1, graph.lift)

    def syndrome(row: np.ndarray) -> np.ndarray:
        return np.bitwise_xor.reduce(word.take(row))

    # In the sum of the core rows, every parity column but the first cancels. Each row then has one unknown left.
    columns[MESSAGE_COLUMNS] = np.bitwise_xor.reduce([syndrome(row) for row in graph.core])
    for column, row in enumerate(graph.core[:-1], MESSAGE_COLUMNS + 1):
        columns[column] = syndrome(row)
    for column, row in enumerate(graph.extension, COLUMNS):
        columns[column] = syndrome(row)
    return word


def _estimate_block(heard: np.ndarray, count: int) -> Estimate:
    graph, sent = _layout(count, len(heard))
    llrs = np.zeros(graph.length)
    llrs[sent] = np.bincount(np.arange(len(heard)) % len(sent), _bounded(heard)).clip(-MAX_LLR, MAX_LLR)
    llrs[count : MESSAGE_COLUMNS * graph.lift] = KNOWN_ZERO
    return propagate(graph, llrs)
