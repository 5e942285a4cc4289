"""Layered sum-product decoding of one block.

Beliefs are kept as odds, P(0) / P(1), instead of their logarithms. The exact sum-product rule then needs only the
four arithmetic operations, which NumPy runs several times as fast as tanh and log.
"""

import math
from typing import NamedTuple

import numpy as np

from .protograph import COLUMNS, MESSAGE_COLUMNS, Graph

MAX_ITERATIONS = 200
# Checks are merged into layers of about this many edges: smaller layers converge sooner but pay more calls.
LAYER_EDGES = 3000
# Decoding goes on while the doubt falls by 1% within this many iterations. Short blocks wander, and cost little.
PATIENCE, SHORT_PATIENCE, SHORT_LIFT = 8, 20, 256


class Estimate(NamedTuple):
    """The likeliest message bits, the expected share of them that is wrong, and whether they pass the core checks."""

    bits: np.ndarray
    doubt: float
    settled: bool


class _Layer:
    """Checks of one degree, updated at once. `edges` is (degree, checks); `own` is each check's fixed soft bit."""

    def __init__(self, edges: np.ndarray, own: np.ndarray) -> None:
        self.edges = edges
        self.own = own
        self.messages = np.ones(edges.shape)

    def update(self, odds: np.ndarray) -> None:
        incoming = odds.take(self.edges, mode="wrap")  # nothing wraps: this mode only skips the bounds check
        soft = incoming - self.messages
        incoming += self.messages
        soft /= incoming
        # Far below the rounding of a soft bit: an unknown bit can be divided out of the product again.
        soft += 1e-18
        product = np.multiply.reduce(soft)
        product *= self.own
        messages = np.add(soft, product, out=incoming)
        soft -= product
        messages /= soft
        np.multiply.at(odds, self.edges.ravel(), np.divide(messages, self.messages, out=soft).ravel())
        self.messages = messages


def _layers(graph: Graph, llrs: np.ndarray) -> list[_Layer]:
    """Return the layers in the order of their updates: sparse checks first, since they learn the most early on."""
    rows = graph.core + graph.extension
    # No message is surer than this, so that the product of all that reach a bit stays inside a float64.
    certainty = 1 - 2.0 ** -min(24, 960 // graph.largest_degree - 1)
    own = np.ones((len(rows), graph.lift))
    own[len(graph.core) :] = np.tanh(llrs[COLUMNS * graph.lift :] / -2).reshape(-1, graph.lift)
    own *= certainty
    layers = []
    for degree in sorted({len(row) for row in rows}):
        alike = [number for number, row in enumerate(rows) if len(row) == degree]
        step = math.ceil(LAYER_EDGES / (degree * graph.lift))
        for start in range(0, len(alike), step):
            merged = alike[start : start + step]
            layers.append(_Layer(np.hstack([rows[number] for number in merged]), own[merged].ravel()))
    return layers


def propagate(graph: Graph, llrs: np.ndarray) -> Estimate:
    """Estimate the message columns from the float64 LLRs of a whole codeword, each within ±40."""
    layers = _layers(graph, llrs)
    odds = np.exp(-llrs[: COLUMNS * graph.lift])
    message = odds[: MESSAGE_COLUMNS * graph.lift]
    patience = SHORT_PATIENCE if graph.lift < SHORT_LIFT else PATIENCE
    best, least_doubt = message < 1, 0.5
    milestone, deadline = 0.5, patience
    for iteration in range(MAX_ITERATIONS):
        for layer in layers:
            layer.update(odds)
        doubt = float((np.minimum(message, 1) / (1 + message)).sum()) / len(message)
        bits = odds < 1
        # Guesses can pass the checks too: with nothing known, every bit reads as zero.
        if doubt < 0.005 and not any(np.logical_xor.reduce(bits[row]).any() for row in graph.core):
            return Estimate(bits[: len(message)], doubt, True)
        if doubt < least_doubt:
            best, least_doubt = bits[: len(message)], doubt
        if doubt < 0.99 * milestone - 1e-7:
            milestone, deadline = doubt, iteration + patience
        elif iteration >= deadline:
            break
    return Estimate(best, least_doubt, False)
