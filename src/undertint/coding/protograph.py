"""The graph of the LDPC code: one raptor-like protograph, lifted to any size.

Everything here is part of the stored format. scripts/design_protograph.py found the table and scores it.
"""

import functools
import hashlib
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

MESSAGE_COLUMNS = 12
PUNCTURED_COLUMNS = 2
CORE_ROWS = 4
COLUMNS = MESSAGE_COLUMNS + CORE_ROWS

# One word a row, one hexadecimal digit for each column that it checks. Rows past the core add a column of their own.
_TABLE = """
023456789abcd 123456789abcde 012345679abef 018cf 01a 019c 1678c 0158bc 0178d 013b 128bc 013d 148cd 014 0169 015 012
068ac 038b 01e 017 126 014 268cd 019 156a 013 19ad 07c 15a 01 468bc 1258 168d 01ab 01e 4568 01 14bcd 189a 136 127
12bd 368c 01 125d 019 079c 04c 13 478a 15 12a 123b 0168bcd 7bc 058 14c 13b 01 18e 179 029 45c 035 01e 19 8bcd 478
06a 02 015 04 0a 68bc 67c 28d 18e 139 1e 0168abc 01678b 14a 9cd 038 01b 17 1e 05 067 289c 48ac 02d 39c 0ce 01 14 03a
0168cd 489a 57b 024 057 025 03 0b 15 1368d 8ab 5bc 137 9c 7a 9a 2e 01 168d 09d 38b 124 7ac 149 15e 34 01 29 68acd
1468c 13e 167 15c 05 25 09
"""
ROWS = tuple(tuple(int(digit, 16) for digit in word) for word in _TABLE.split())
# The dual diagonal, {column: shift} for each core row, which lets the encoder solve for parity one column at a time.
_CORE_PARITY_SHIFTS = {0: {12: 1, 13: 0}, 1: {12: 0, 13: 0, 14: 0}, 2: {14: 0, 15: 0}, 3: {12: 1, 15: 0}}


class Graph(NamedTuple):
    """Each row is a (degree, lift) array of the codeword positions that its checks read, its own column left out."""

    lift: int
    core: tuple[np.ndarray, ...]
    extension: tuple[np.ndarray, ...]
    largest_degree: int

    @property
    def length(self) -> int:
        """The number of bits in a codeword, the punctured ones included."""
        return (COLUMNS + len(self.extension)) * self.lift


@functools.lru_cache(maxsize=3)
def lifted(lift: int, row_count: int) -> Graph:
    """Return the first `row_count` rows with each edge replaced by a cyclic shift of `lift` edges."""
    rotations = np.lib.stride_tricks.sliding_window_view(np.tile(np.arange(lift), 2), lift)
    rows = tuple(
        rotations[list(row.values())] + lift * np.array(list(row))[:, None] for row in _shifts(lift, row_count)
    )
    degrees = Counter(column for row in ROWS[:row_count] for column in row)
    return Graph(lift, rows[:CORE_ROWS], rows[CORE_ROWS:], max(degrees.values()))


def _shifts(lift: int, row_count: int) -> list[dict[int, int]]:
    """Return {column: shift} for each row. From a hashed start, each edge takes the next shift with fewest 4-cycles."""
    stream = hashlib.shake_128(b"undertint ldpc").digest(4 * COLUMNS * row_count)
    starts = (np.frombuffer(stream, ">u4") % lift).reshape(row_count, COLUMNS).tolist()
    # Two rows close a 4-cycle when their shifts in the same two columns differ by the same amount.
    differences: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    rows = []
    for number, columns in enumerate(ROWS[:row_count]):
        fixed = _CORE_PARITY_SHIFTS.get(number, {})
        row: dict[int, int] = {}
        for column in reversed(columns):
            cycles = Counter((shift + gap) % lift for other, shift in row.items() for gap in differences[other, column])
            fewest = min(cycles.values()) if len(cycles) == lift else 0
            choice = starts[number][column]
            while cycles[choice] > fewest:
                choice = (choice + 1) % lift
            choice = fixed.get(column, choice)
            for other, shift in row.items():
                differences[other, column].append(choice - shift)
            row[column] = choice
        rows.append(row)
    return rows
