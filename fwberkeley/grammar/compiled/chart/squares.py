"""A 4 by 4 square of float32 as one vector: one AVX-512 register, two of AVX2, or four of SSE or NEON.

An index counts whole squares, or whole *runs* of four lanes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import register_jitable

from fwberkeley.grammar.compiled import vectors
from fwberkeley.grammar.compiled.vectors import INDEX, shuffle

LANES = 4
CELLS = LANES * LANES
Square = Any  # squares exist only in compiled code
_NUMBER = ir.FloatType()
_SQUARE, _RUN = ir.VectorType(_NUMBER, CELLS), ir.VectorType(_NUMBER, LANES)
_ROWS = [range(row * LANES, (row + 1) * LANES) for row in range(LANES)]
_COLUMNS = [range(column, CELLS, LANES) for column in range(LANES)]
square = vectors.VectorType(_SQUARE)


def _sum_of(builder: Any, vector: Any, parts: Sequence[Sequence[int]]) -> Any:
    a, b, c, d = (shuffle(builder, part, vector) for part in parts)
    return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))


def _total(builder: Any, value: Any) -> Any:
    one_lane = _sum_of(builder, _sum_of(builder, value, _ROWS), [[lane] for lane in range(LANES)])
    return builder.extract_element(one_lane, INDEX(0))


def _stack_column_totals(builder: Any, *squares: Any) -> Any:
    a, b, c, d = (_sum_of(builder, each, _ROWS) for each in squares)
    half = range(CELLS // 2)
    return shuffle(builder, range(CELLS), shuffle(builder, half, a, b), shuffle(builder, half, c, d))


def _powers_of_two(builder: Any, exponents: Any) -> Any:
    """Emit `2 ** exponents` by setting a float's bits. The exponents must be whole numbers, and at most 0."""
    integers = ir.VectorType(INDEX, CELLS)
    biased = builder.add(builder.fptosi(exponents, integers), integers(127))
    biased = builder.select(builder.icmp_signed(">", biased, integers(0)), biased, integers(0))
    return builder.bitcast(builder.shl(biased, integers(23)), _SQUARE)


def _spreading(lane_of_cell: Sequence[int]) -> Any:
    return vectors.reader(square, _RUN, _RUN, lambda builder, run: shuffle(builder, lane_of_cell, run))


def _adding_sum_of(parts: Sequence[Sequence[int]]) -> Any:
    return vectors.writer(
        square, _RUN, _RUN, lambda builder, run, value: builder.fadd(run, _sum_of(builder, value, parts))
    )


filled = vectors.operation(square(types.float32), lambda builder, value: vectors.broadcast(builder, value, CELLS))
total = vectors.operation(types.float32(square), _total)
powers_of_two = vectors.operation(square(square), _powers_of_two)
# (four squares): the square whose rows are their column totals.
stacked_column_totals = vectors.operation(square(*[square] * LANES), _stack_column_totals)

load, store = vectors.reader(square, _SQUARE, _SQUARE), vectors.writer(square, _SQUARE, _SQUARE)
# The index of these two counts single numbers.
load_at, store_at = vectors.reader(square, _NUMBER, _SQUARE), vectors.writer(square, _NUMBER, _SQUARE)
# (array, index): the square in which each row, or each column, is filled with its lane of the run.
by_row = _spreading([cell // LANES for cell in range(CELLS)])
by_column = _spreading([cell % LANES for cell in range(CELLS)])
# (array, index, square): add each row's total, or each column's, to its lane of the run.
add_row_totals, add_column_totals = _adding_sum_of(_COLUMNS), _adding_sum_of(_ROWS)


@register_jitable
def zero_squares(count: int) -> np.ndarray:
    return vectors.aligned_zeros(count * CELLS, np.float32)
