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

# One word a row, one hexadecimal digit for each column that it checks. A row past the core also has a column of its own.
_TABLE = """
023456789abcd 123456789abcde 0123456789aef 01bcf 01a 0135 01458b 0124 01456b 0149 129bc 01bd 01256 017 1457bc 019
13bc 01e 016 08ab 013c 01a 0469bc 0126 01 189b 058abc 027c 01d 378ab 019 1a 126b 258c 017 0134 038b 01 0789 047a 036
08ce 017 056c 01a 01bd 01 346 2456b 012 79bc 259c 027a 08c 01359abc 01358bc 4abc 19c 167 13c 016 01c 01 1ae 058b 01e
035bce 1245abc 1cd 128abc 03 0579abc 8ac 14a 015 17a 016 0c 19 1a 01468bc 01349bc 01579abc 039abc 19a 01256bc 36b
13c 12c 0b 1cd 01e 0c 0c 17 17 01248ab 05e 0145bc 79b 237b 0246bc 8ab 05e 014 18c 37c 01 0c 05d 1a 06 01d 016 8be
0279bc 1346bc bce 012679bc 48bc 0567b 239c 29b 014 079 018 01c 01 16 09 135 18 1c 01d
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
