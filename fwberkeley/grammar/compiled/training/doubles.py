"""Vectors of eight doubles. An index counts single numbers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fwberkeley.grammar.compiled.vectors import (
    INDEX,
    VectorType,
    address_of,
    choosing,
    intrinsic,
    on_values,
    picked,
    reading,
    repeated,
    writing,
)

LANES = 8
_NUMBER = ir.DoubleType()
_VECTOR = ir.VectorType(_NUMBER, LANES)
vector = VectorType(_VECTOR)


def _splat(builder: Any, value: Any) -> Any:
    return repeated(builder, value, LANES)


def _multiply_add(builder: Any, *operands: Any) -> Any:
    shape = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.fmuladd.v8f64"), operands)


load, store = reading(vector, _NUMBER, _VECTOR), writing(vector, _NUMBER, _VECTOR)
# One number in all lanes: a given one, or the one at an index.
splat, splat_from = on_values(vector(types.float64), _splat), reading(vector, _NUMBER, _NUMBER, _splat)
add = on_values(vector(vector, vector), ir.IRBuilder.fadd)
multiply = on_values(vector(vector, vector), ir.IRBuilder.fmul)
multiply_add = on_values(vector(vector, vector, vector), _multiply_add)
smaller = choosing(vector, "<")


@intrinsic
def transpose(_: Any, array: Any, index: Any) -> Any:
    """Of the eight vectors from `index` on, in place."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = address_of(context, builder, signature, arguments, _NUMBER, _VECTOR)
        addresses = [builder.gep(first, [INDEX(row)], source_etype=_VECTOR) for row in range(LANES)]
        rows = [builder.load(address, align=8, typ=_VECTOR) for address in addresses]
        for size in (1, 2, 4):  # of the blocks that swap places across the diagonal
            upper = [lane - size + LANES if lane & size else lane for lane in range(LANES)]
            lower = [lane + LANES if lane & size else lane + size for lane in range(LANES)]
            rows = [
                picked(builder, lower if row & size else upper, rows[row & ~size], rows[row | size])
                for row in range(LANES)
            ]
        for row, address in zip(rows, addresses):
            builder.store(row, address, align=8)

    return types.void(array, types.int64), generate
