"""Search for the protograph in src/undertint/coding/protograph.py, or score the committed one.

    python scripts/design_protograph.py            # thresholds of the committed table
    python scripts/design_protograph.py --search   # a new table: a new stored format

Thresholds come from protograph EXIT analysis in the reciprocal-channel approximation (Chung, 2000), on the Gaussian
and on the erasure channel. A picture's slots lie between the two. A belief's quality is -ln of its Bhattacharyya
parameter: qualities add at a bit, and their reciprocals add at a check.
"""

import argparse

import numba
import numpy as np

MESSAGE_COLUMNS, CORE_ROWS, PUNCTURED_COLUMNS = 12, 4, 2
COLUMNS = MESSAGE_COLUMNS + CORE_ROWS
# Row counts at which the code is scored, and their weights. They lie close, since the rates between come out worse.
WEIGHTS = dict.fromkeys(range(4, 14), 0.4) | dict.fromkeys([*range(14, 30, 2), *range(30, 57, 3)], 1.0)
WEIGHTS |= dict.fromkeys(range(62, 135, 9), 1.0)
# The search adds rows up to each of these counts in turn.
STAGES = (6, 8, 11, 14, 18, 24, 30, 36, 45, 54, 62, 71, 80, 89, 98, 107, 116, 125, 134)
# A steeper ramp and a surer end than the threshold alone would ask for: both help short blocks.
SEARCH_RAMP, DECODED = 0.005, 14.0
# Every float32 from 2**-24 to 2**6 whose low 17 bits are zero, so that a number's bits index the tables.
FIRST = 103 << 6
GRID = (np.arange(FIRST, (133 << 6) + 1, dtype=np.int32) << 17).view(np.float32).astype(float)


def channel_tables() -> list[tuple[np.ndarray, np.ndarray]]:
    """Return (information, reciprocal quality) over GRID for the Gaussian and the erasure channel."""
    noise = np.linspace(-14, 14, 1401)
    density = np.exp(-(noise**2) / 2)
    llrs = 4 * GRID[:, None] + np.sqrt(8 * GRID[:, None]) * noise
    gaussian = np.logaddexp(0, -llrs) @ density / density.sum() / np.log(2)
    return [
        (1 - lost, np.interp(np.log1p(-lost), np.log(lost[::-1]), GRID[::-1])) for lost in (gaussian, np.exp(-GRID))
    ]


@numba.njit(inline="always")
def reciprocal(table, quality):
    bits = np.float32(min(max(quality, 1e-7), 60.0)).view(np.int32)
    index = (bits >> 17) - FIRST
    return table[index] + (table[index + 1] - table[index]) * ((bits & 0x1FFFF) / 0x20000)


@numba.njit(fastmath=True)
def threshold(graph, information, table, ramp):
    """Return the information, over the message's size, at which the graph decodes.

    The channel improves by `ramp` each iteration, so that a graph which converges slowly scores worse.
    """
    rate = MESSAGE_COLUMNS / (MESSAGE_COLUMNS + len(graph) - PUNCTURED_COLUMNS)
    rows, columns = np.nonzero(graph)
    starts = np.searchsorted(rows, np.arange(len(graph) + 1))
    messages, incoming, beliefs = np.zeros(len(rows)), np.zeros(len(rows)), np.zeros(COLUMNS)
    ratio, channel, weakest = 1.0, 0.0, 1e-9
    while ratio < 1.6:
        ratio += ramp
        better = np.interp(min(ratio * rate, 0.9999), information, GRID)
        beliefs[PUNCTURED_COLUMNS:] += better - channel
        channel = better
        for row in range(len(graph) - 1, -1, -1):
            total = reciprocal(table, channel) if row >= CORE_ROWS else 0.0
            for edge in range(starts[row], starts[row + 1]):
                incoming[edge] = reciprocal(table, beliefs[columns[edge]] - messages[edge])
                total += incoming[edge]
            for edge in range(starts[row], starts[row + 1]):
                message = reciprocal(table, total - incoming[edge])
                beliefs[columns[edge]] += message - messages[edge]
                messages[edge] = message
        before, weakest = weakest, beliefs[:MESSAGE_COLUMNS].min()
        if weakest > DECODED:
            return ratio - ramp * np.log(weakest / DECODED) / np.log(weakest / before)
    return ratio + 1 / (1 + weakest)


def allowed(graph: np.ndarray) -> bool:
    core = graph[:CORE_ROWS]
    # Rows 0 and 1 uncover the punctured columns in turn; three core checks on each bit keep the error floor low.
    uncovers = core[0, 0] and not core[0, 1] and core[1, 1]
    return bool(uncovers and core[:, :MESSAGE_COLUMNS].sum(0).min() >= 3 and graph.any(1).all())


def mutate(graph: np.ndarray, first_row: int, rng: np.random.Generator) -> np.ndarray:
    graph = graph.copy()
    row, kind = rng.integers(first_row, len(graph)), rng.random()
    if row < CORE_ROWS:
        column = rng.integers(MESSAGE_COLUMNS)
        graph[:CORE_ROWS, column] = np.arange(CORE_ROWS) != rng.integers(CORE_ROWS + 1)
    elif kind < 0.1:
        other = rng.integers(max(first_row, CORE_ROWS), len(graph))
        graph[[row, other]] = graph[[other, row]]
    else:
        if kind < 0.75:
            graph[row, rng.choice(np.flatnonzero(graph[row]))] = False
        if kind > 0.25:
            graph[row, rng.integers(COLUMNS)] = True
    return graph


def improve(graph: np.ndarray, first_row: int, moves: int, heat: float, rng: np.random.Generator) -> np.ndarray:
    """Anneal the rows from `first_row` on, scored at every row count that they affect."""
    channels = channel_tables()

    def cost(candidate: np.ndarray, rows: int) -> float:
        return WEIGHTS[rows] * sum(threshold(candidate[:rows], *channel, SEARCH_RAMP) for channel in channels)

    costs = {rows: cost(graph, rows) for rows in WEIGHTS if first_row < rows <= len(graph)}
    for move in range(moves):
        candidate = mutate(graph, first_row, rng)
        changed = np.flatnonzero((candidate != graph).any(1))
        if changed.size and allowed(candidate):
            trial = costs | {rows: cost(candidate, rows) for rows in costs if rows > changed[0]}
            if sum(trial.values()) - sum(costs.values()) < heat * (1 - move / moves) * rng.exponential():
                graph, costs = candidate, trial
    return graph


def search() -> np.ndarray:
    rng = np.random.default_rng(1)
    graph = np.ones((CORE_ROWS, COLUMNS), bool)
    graph[np.arange(1, MESSAGE_COLUMNS) % CORE_ROWS - 1, np.arange(1, MESSAGE_COLUMNS)] = False
    graph[:, MESSAGE_COLUMNS:] = [[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 1, 1], [1, 0, 0, 1]]
    for rows in STAGES:
        done = len(graph)
        fresh = rng.random((rows - done, COLUMNS)) < 0.1
        fresh[np.arange(len(fresh)), rng.integers(PUNCTURED_COLUMNS, size=len(fresh))] = True
        graph = improve(np.vstack([graph, fresh]), done, 150 * len(fresh), 0, rng)
        if rows in (14, 30, 54):
            graph = improve(graph, 14 if rows == 54 else 0, 16_000, 0.0015, rng)
    return improve(graph, 54, 3000, 0, rng)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--search", action="store_true")
    if parser.parse_args().search:
        graph = search()
        print(" ".join("".join(f"{column:x}" for column in np.flatnonzero(row)) for row in graph))
    else:
        from undertint.coding.protograph import ROWS

        graph = np.array([np.isin(np.arange(COLUMNS), row) for row in ROWS])
    print("rate   Gaussian  erasure")
    channels = channel_tables()
    for rows in (CORE_ROWS, *STAGES):
        gaussian, erasure = (threshold(graph[:rows], *channel, 0.00002) for channel in channels)
        print(f"{MESSAGE_COLUMNS / (MESSAGE_COLUMNS + rows - PUNCTURED_COLUMNS):.3f}  {gaussian:.3f}     {erasure:.3f}")


if __name__ == "__main__":
    main()
