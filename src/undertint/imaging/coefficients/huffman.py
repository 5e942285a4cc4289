"""The inner loops of a JPEG's entropy coding (ITU-T T.81, annexes F and G). Importing this loads numba.

A sequential scan is treated as a progressive one with a DC difference before each block, so one loop serves both.
Writing goes through tokens, so that tables can be fitted before any bit is packed. A token is, from the top: four
bits for its table, eight for its symbol, four for how many plain bits follow the code, and sixteen for those bits.
"""

from typing import Any

import numpy as np
from numba import njit

from undertint.compiled import compiled

PLAIN, RESTART = 8, 9  # in place of a table's number
TABLES = 10
SLACK = 512  # bytes past the data's end that one damaged block can read
LONGEST_RUN, MOST_CORRECTIONS = 0x7FFF, 937  # where libjpeg ends a run of empty blocks
_wide: Any = np.int64  # numba's int() would keep a narrow or unsigned type


@njit
def _window(words: np.ndarray, at: int) -> int:
    """The 32 bits from bit `at`."""
    index = np.uint64(at >> 5)
    return (_wide(words[index]) << 32 | _wide(words[index + np.uint64(1)])) >> (32 - (at & 31)) & 0xFFFFFFFF


@njit
def _signed(window: int, length: int, size: int) -> int:
    """The number in the `size` bits that follow a code of this length."""
    ones = (1 << size) - 1
    bits = window >> (32 - length - size) & ones
    return bits if 2 * bits > ones else bits - ones


@compiled
def decode(
    words: np.ndarray,
    starts: np.ndarray,
    lookup: np.ndarray,
    coefficients: np.ndarray,
    blocks: np.ndarray,
    tables: np.ndarray,
    band: tuple[int, int, int, int],
    interval: int,
) -> bool:
    """Add one scan to `coefficients`, (blocks, 64) in zigzag order. False if it is damaged.

    `words` is its unstuffed data, and `starts` the bit at which each restart interval of `interval` MCUs begins,
    and the last ends. `blocks` is (MCUs, blocks in one), and `tables` gives each of the latter its DC and AC table.
    `lookup` maps a table and the next 16 bits to length << 8 | symbol.
    """
    first, last, previous, lowest = band
    at = empty = end = 0
    for unit in range(len(blocks)):
        if unit % interval == 0:
            at, end, empty = starts[unit // interval], starts[unit // interval + 1], 0
        for slot in range(len(tables)):
            block, k = coefficients[blocks[unit, slot]], first
            if first == 0:
                window = _window(words, at)
                entry = _wide(lookup[tables[slot, 0], window >> 16])
                if entry == 0:
                    return False
                block[0] = _signed(window, entry >> 8, entry & 15)
                at, k = at + (entry >> 8) + (entry & 15), 1
            codes = lookup[tables[slot, 1]]
            while k <= last:
                zeros, value = 64, 0
                if not empty:
                    window = _window(words, at)
                    entry = _wide(codes[np.uint64(window >> 16)])
                    if entry == 0:
                        return False
                    length, run, size = entry >> 8, entry >> 4 & 15, entry & 15
                    if size or run == 15:
                        zeros, value = run, _signed(window, length, size)
                    else:
                        size = run
                        empty = 1 << run | window >> (32 - length - run) & (1 << run) - 1
                    at += length + size
                while previous and k <= last and (zeros or block[k]):
                    if block[k]:  # passing an earlier scan's coefficient costs one more of its bits
                        correction = _window(words, at) >> 31 << lowest
                        block[k] += correction if block[k] > 0 else -correction
                        at += 1
                    else:
                        zeros -= 1
                    k += 1
                k += zeros
                if value:
                    if k > last:
                        return False
                    block[np.uint64(k)] = value << lowest
                k += 1
            empty = max(empty - 1, 0)
            if at > end:
                return False
    return True


@njit
def _token(table: int, zeros: int, value: int, sizes: np.ndarray) -> int:
    size = _wide(sizes[np.uint64(abs(value))])
    return table << 28 | zeros << 24 | size << 20 | size << 16 | (value - (value < 0)) & (1 << size) - 1


@compiled
def tokenise(
    coefficients: np.ndarray,
    blocks: np.ndarray,
    tables: np.ndarray,
    band: tuple[int, int, int, int],
    interval: int,
    sizes: np.ndarray,
    tokens: np.ndarray,
    counts: np.ndarray,
) -> int:
    """The inverse of `decode`, as far as `tokens`. Returns their number, and counts each table << 8 | symbol.

    `sizes` gives the bit length of each magnitude.
    """
    first, last, previous, lowest = band
    count = empty = corrections = run_at = 0
    for unit in range(len(blocks)):
        if unit and unit % interval == 0:
            tokens[count] = RESTART << 28
            count, empty = count + 1, 0
        for slot in range(len(tables)):
            block, table = coefficients[blocks[unit, slot]], tables[slot, 1]
            if first == 0:
                tokens[count] = _token(tables[slot, 0], 0, _wide(block[0]), sizes)
                count += 1
            start, final = max(first, 1), last  # `final` becomes the last coefficient that is new in this scan
            while final >= start and not 0 < abs(block[final]) >> lowest < (2 if previous else 1 << 16):
                final -= 1
            # A symbol precedes the corrections that it passes, so its place is reserved until it is known.
            zeros, reserved = 0, count
            if final >= start:
                count, empty = count + 1, 0
            for k in range(start, final + 1):
                value = _wide(block[np.uint64(k)])
                magnitude = abs(value) >> lowest
                if previous and magnitude > 1:
                    tokens[count] = PLAIN << 28 | 1 << 16 | magnitude & 1
                    count += 1
                elif magnitude or zeros == 15:
                    tokens[np.uint64(reserved)] = _token(table, zeros, -magnitude if value < 0 else magnitude, sizes)
                    zeros, reserved = 0, count
                    count += k < final
                else:
                    zeros += 1
            if final == last:
                continue
            if not empty:
                run_at, count, corrections = count, count + 1, 0
            empty += 1
            size = sizes[empty] - 1
            tokens[run_at] = table << 28 | size << 24 | size << 16 | empty - (1 << size)
            for k in range(final + 1, last + 1 if previous else 0):
                if abs(block[k]) >> lowest:
                    tokens[count] = PLAIN << 28 | 1 << 16 | abs(block[k]) >> lowest & 1
                    count, corrections = count + 1, corrections + 1
            if first == 0 or empty == LONGEST_RUN or corrections > MOST_CORRECTIONS:
                empty = 0
    for index in range(count):
        counts[tokens[index] >> 20] += 1
    return count


@compiled
def pack(tokens: np.ndarray, codes: np.ndarray, out: np.ndarray) -> int:
    """Write a scan's bytes, eight a token at most, and count them. `codes` holds length << 16 | code."""
    size = held = bits = restarts = 0
    for index in range(len(tokens) + 1):
        token = _wide(tokens[index]) if index < len(tokens) else RESTART << 28
        entry, plain = codes[np.uint64(token >> 20)], token >> 16 & 15
        length, code = (entry >> 16) + plain, (entry & 0xFFFF) << plain | token & 0xFFFF
        if token >> 28 == RESTART:
            length = -held & 7
            code = (1 << length) - 1
        bits, held = bits << length | code, held + length
        while held >= 8:
            held -= 8
            byte = bits >> held & 0xFF
            out[np.uint64(size)], out[np.uint64(size + 1)] = byte, 0
            size += 1 + (byte == 0xFF)
        if token >> 28 == RESTART and index < len(tokens):
            out[size], out[size + 1] = 0xFF, 0xD0 + restarts % 8
            size, restarts = size + 2, restarts + 1
    return size
