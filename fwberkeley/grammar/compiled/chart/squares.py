"""A 4 by 4 square of float32 as one vector, with `+` and `*` cell by cell.

That is one AVX-512 register, two of AVX2, or four of SSE or NEON. An index counts whole squares, or whole *runs* of
four lanes.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, register_jitable, type_callable

from fwberkeley.grammar.compiled.vectors import (
    INDEX,
    VectorType,
    aligned_zeros,
    choosing,
    on_values,
    picked,
    reading,
    repeated,
    writing,
)

LANES = 4
CELLS = LANES * LANES
Square = Any  # there is none outside compiled code
_NUMBER = ir.FloatType()
_SQUARE, _RUN = ir.VectorType(_NUMBER, CELLS), ir.VectorType(_NUMBER, LANES)
_ROWS = [range(row * LANES, (row + 1) * LANES) for row in range(LANES)]
_COLUMNS = [range(column, CELLS, LANES) for column in range(LANES)]
square = VectorType(_SQUARE)


def _define(operation: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    @type_callable(operation)
    def result_type(context: Any) -> Any:
        return lambda a, b: square if a == b == square else None

    @lower_builtin(operation, square, square)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return instruction(builder, *arguments, flags=["contract"])  # which lets a * b + c fuse


def _sum_of(builder: Any, vector: Any, parts: Sequence[Sequence[int]]) -> Any:
    a, b, c, d = (picked(builder, part, vector) for part in parts)
    return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))


def _total(builder: Any, value: Any) -> Any:
    one_lane = _sum_of(builder, _sum_of(builder, value, _ROWS), [[lane] for lane in range(LANES)])
    return builder.extract_element(one_lane, INDEX(0))


def _spreading(lane_of_cell: Sequence[int]) -> Any:
    return reading(square, _RUN, _RUN, lambda builder, run: picked(builder, lane_of_cell, run))


def _adding_sum_of(parts: Sequence[Sequence[int]]) -> Any:
    return writing(square, _RUN, _RUN, lambda builder, run, value: builder.fadd(run, _sum_of(builder, value, parts)))


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.fadd)
_define(operator.mul, ir.IRBuilder.fmul)
larger, smaller = choosing(square, ">"), choosing(square, "<")
filled = on_values(square(types.float32), lambda builder, value: repeated(builder, value, CELLS))
total = on_values(types.float32(square), _total)

load, store = reading(square, _SQUARE, _SQUARE), writing(square, _SQUARE, _SQUARE)
# The index of these two counts single numbers.
load_at, store_at = reading(square, _NUMBER, _SQUARE), writing(square, _NUMBER, _SQUARE)
# (array, index): the square in which each row, or each column, is filled with its lane of the run.
by_row = _spreading([cell // LANES for cell in range(CELLS)])
by_column = _spreading([cell % LANES for cell in range(CELLS)])
# (array, index, square): add each row's total, or each column's, to its lane of the run.
add_row_totals, add_column_totals = _adding_sum_of(_COLUMNS), _adding_sum_of(_ROWS)


@register_jitable
def zero_squares(count: int) -> np.ndarray:
    return aligned_zeros(count * CELLS, np.float32)
