"""The search for the cheapest path through a syndrome trellis. Importing this loads numba.

Path costs are single bytes, counted from the cheapest path, so that one vector instruction serves 32 states.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from undertint.compiled import compiled

LANES = 32  # states in one vector, whose choices make one uint32
DEAD = 255  # the cost of a path that is impossible, or too dear to follow


@intrinsic
def _relax(typing_context: Any, old: Any, new: Any, choices: Any, column: Any, cost: Any) -> Any:
    """new[s] = min(old[s], old[s ^ column] + cost), with a bit in `choices` that is set where it was the first.

    No compiler vectorises `s ^ column`. Its high bits pick another vector and its low bits shuffle the lanes,
    so this writes the loop in portable vector code, once for each shuffle.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        old, new, choices = (context.make_array(signature.args[i])(context, builder, values[i]) for i in range(3))
        column, cost = values[3:]
        vector, lanes = ir.VectorType(ir.IntType(8), LANES), ir.VectorType(ir.IntType(32), LANES)
        binary = ir.FunctionType(vector, [vector, vector])
        add, least = (
            cgutils.get_or_insert_function(builder.module, binary, f"llvm.{name}.v{LANES}i8")
            for name in ("uadd.sat", "umin")
        )

        def shuffled(value: Any, order: list[int]) -> Any:
            return builder.shuffle_vector(value, value, ir.Constant(lanes, order))

        def address(array: Any, index: Any) -> Any:
            return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [index])

        added = shuffled(builder.insert_element(ir.Constant(vector, None), cost, lanes.element(0)), [0] * LANES)
        high, low = builder.udiv(column, column.type(LANES)), builder.urem(column, column.type(LANES))
        done = builder.append_basic_block()
        cases = builder.switch(low, done)
        for case in range(LANES):
            cases.add_case(case, block := builder.append_basic_block())
            builder.position_at_end(block)
            with cgutils.for_range(builder, choices.nitems) as loop:
                stay = builder.load(address(old, loop.index), align=1)
                partner = builder.load(address(old, builder.xor(loop.index, high)), align=1)
                flip = builder.call(add, [shuffled(partner, [lane ^ case for lane in range(LANES)]), added])
                best = builder.call(least, [stay, flip])
                builder.store(best, address(new, loop.index), align=1)
                stayed = builder.bitcast(builder.icmp_unsigned("==", best, stay), ir.IntType(LANES))
                builder.store(stayed, builder.gep(choices.data, [loop.index]))
            builder.branch(done)
        builder.position_at_end(done)

    return types.void(old, new, choices, types.intp, types.uint8), generate


@compiled
def search(
    columns: np.ndarray,
    costs: np.ndarray,
    starts: np.ndarray,
    wanted: np.ndarray,
    settled: int,
    old: np.ndarray,
    new: np.ndarray,
    choices: np.ndarray,
    flipped: np.ndarray,
) -> int:
    """Fill `flipped` with the cheapest path through some rows. Returns its state after `settled` of them, or -1.

    Row r owns the elements from starts[r] to starts[r + 1], and must give the bit wanted[r]. `old` holds the
    cost of starting in each state; `new`, of the same size, and `choices`, (elements, states / LANES), are scratch.
    """
    half, first = len(old) // 2, starts[0]
    for row in range(len(wanted)):
        for element in range(starts[row], starts[row + 1]):
            _relax(old, new, choices[element - first], columns[element], costs[element])  # type: ignore[call-arg]
            old, new = new, old
        lowest, pairs, shift = np.uint8(DEAD), old.view(np.uint16), np.uint8(8 * wanted[row] & 8)
        for state in range(half):
            cost = np.uint8(pairs[state] >> shift)  # the survivors are the states that end in the wanted bit
            new[state] = cost
            lowest = min(lowest, cost)
        if lowest == DEAD:
            return -1
        unreached = new[half:]
        for state in range(half):
            unreached[state] = DEAD
        for state in range(half):
            new[state] -= np.uint8(0) if new[state] == DEAD else lowest
        old, new = new, old

    state = 0
    while old[state]:
        state += 1
    at_settled = state
    for row in range(len(wanted) - 1, -1, -1):
        state = 2 * state + wanted[row]
        for element in range(starts[row + 1] - 1, starts[row] - 1, -1):
            flipped[element] = not choices[element - first, state // LANES] >> state % LANES & 1
            if flipped[element]:
                state ^= columns[element]
        if row == settled:
            at_settled = state
    return at_settled
