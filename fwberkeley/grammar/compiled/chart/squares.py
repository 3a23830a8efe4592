"""A 4 by 4 square of float32 as one Numba value, with `+` and `*` cell by cell.

LLVM lowers it to one AVX-512 register, two of AVX2, or four of SSE or NEON. An index counts whole squares, or whole
runs of four lanes. No bounds are checked.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

from fwberkeley.grammar.compiled.simd import aligned_zeros, intrinsic

LANES = 4
CELLS = LANES * LANES
_INDEX = ir.IntType(32)
_SQUARE, _RUN = ir.VectorType(ir.FloatType(), CELLS), ir.VectorType(ir.FloatType(), LANES)
_ROW_OF_CELL, _COLUMN_OF_CELL = zip(*(divmod(cell, LANES) for cell in range(CELLS)))
_FLUSH_TO_ZERO = 0x8040
Square = Any  # there is none outside compiled code


class _SquareType(types.Type):
    def __init__(self) -> None:
        super().__init__("fwberkeley_square")


square = _SquareType()


@register_model(_SquareType)
class _SquareModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _SQUARE)


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def result_type(context: Any) -> Any:
        return lambda a, b: square if a == b == square else None

    @lower_builtin(operation, square, square)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])  # which lets a * b + c fuse


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")


def _address(context: Any, builder: Any, signature: Any, arguments: Any, shape: Any, step: Any = None) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    step = step or shape
    address = builder.gep(builder.bitcast(data, step.as_pointer()), [arguments[1]], source_etype=step)
    return builder.bitcast(address, shape.as_pointer())


def _pick(builder: Any, vector: Any, positions: Sequence[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(positions)), list(positions)))


def _sum_of(builder: Any, vector: Any, parts: Sequence[Sequence[int]]) -> Any:
    a, b, c, d = (_pick(builder, vector, part) for part in parts)
    return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))


_ROWS = [range(row * LANES, (row + 1) * LANES) for row in range(LANES)]
_COLUMNS = [range(column, CELLS, LANES) for column in range(LANES)]


def _loading(step: Any) -> Any:
    def read(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(_address(context, builder, signature, arguments, _SQUARE, step), align=4, typ=_SQUARE)

        return square(array, types.int64), generate

    return intrinsic(read)


def _storing(step: Any) -> Any:
    def write(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            builder.store(arguments[2], _address(context, builder, signature, arguments, _SQUARE, step), align=4)

        return types.void(array, types.int64, square), generate

    return intrinsic(write)


def _choosing(comparison: str) -> Any:
    def choose(_: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, *arguments), *arguments)

        return square(square, square), generate

    return intrinsic(choose)


load, store = _loading(_SQUARE), _storing(_SQUARE)
# The index of these two counts single numbers.
load_at, store_at = _loading(ir.FloatType()), _storing(ir.FloatType())
larger, smaller = _choosing(">"), _choosing("<")


@intrinsic
def filled(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _pick(builder, builder.insert_element(ir.Constant(_RUN, None), arguments[0], _INDEX(0)), [0] * CELLS)

    return square(types.float32), generate


@intrinsic
def total(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        last = _sum_of(builder, _sum_of(builder, arguments[0], _ROWS), [[lane] for lane in range(LANES)])
        return builder.extract_element(last, _INDEX(0))

    return types.float32(square), generate


def _spreading(lane_of_cell: Sequence[int]) -> Any:
    def spread(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            run = builder.load(_address(context, builder, signature, arguments, _RUN), align=4, typ=_RUN)
            return _pick(builder, run, lane_of_cell)

        return square(array, types.int64), generate

    return intrinsic(spread)


def _gathering(parts: Sequence[Sequence[int]]) -> Any:
    def gather(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            address = _address(context, builder, signature, arguments, _RUN)
            before = builder.load(address, align=4, typ=_RUN)
            builder.store(builder.fadd(before, _sum_of(builder, arguments[2], parts)), address, align=4)

        return types.void(array, types.int64, square), generate

    return intrinsic(gather)


# (array, index): the square in which each row, or each column, is filled with its lane of the run.
by_row, by_column = _spreading(_ROW_OF_CELL), _spreading(_COLUMN_OF_CELL)
# (array, index, square): add each row's total, or each column's, to its lane of the run.
add_row_totals, add_column_totals = _gathering(_COLUMNS), _gathering(_ROWS)


@intrinsic
def flush_denormals(_: Any) -> Any:
    """On x86 they are up to a hundred times slower than other numbers. Returns what `restore_denormals` takes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        before = _float_control(builder, "stmxcsr", _INDEX(0))
        _float_control(builder, "ldmxcsr", builder.or_(before, _INDEX(_FLUSH_TO_ZERO)))
        return before

    return types.int32(), generate


@intrinsic
def restore_denormals(_: Any, before: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _float_control(builder, "ldmxcsr", arguments[0])

    return types.void(types.int32), generate


def _float_control(builder: Any, instruction: str, value: Any) -> Any:
    slot = cgutils.alloca_once_value(builder, value)
    if binding.get_process_triple().startswith("x86_64"):
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
        function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.x86.sse.{instruction}")
        builder.call(function, [builder.bitcast(slot, cgutils.voidptr_t)])
    return builder.load(slot)


@register_jitable
def zero_squares(count: int) -> np.ndarray:
    return aligned_zeros(count * CELLS, np.float32)
