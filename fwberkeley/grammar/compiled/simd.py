"""Vectors of eight doubles for Numba, whose own vectoriser gives up on loops as short as a rule's.

LLVM lowers them to whatever the processor has. No bounds are checked.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic
from numba.extending import models, register_jitable, register_model

LANES = 8
# Numba supplies each function's first argument, which its own annotations ask the caller for.
intrinsic: Any = numba_intrinsic
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)
_LANE_ORDER = ir.VectorType(_INDEX, LANES)
_CACHE_LINE = 64


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("fwberkeley_vector")


vector = _VectorType()


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8, typ=_VECTOR)

    return vector(array, types.int64), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.void(array, types.int64, vector), generate


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, _LANE_ORDER(None))


@intrinsic
def splat(_: Any, value: Any) -> Any:
    return vector(types.float64), lambda context, builder, signature, arguments: _splat(builder, arguments[0])


@intrinsic
def splat_from(_: Any, array: Any, index: Any) -> Any:
    """`splat(array[index])`, without Numba's check for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return _splat(builder, builder.load(builder.gep(data, [arguments[1]])))

    return vector(array, types.int64), generate


@intrinsic
def transpose(_: Any, array: Any, index: Any) -> Any:
    """Of the eight vectors from `index` on, in place."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = _address(context, builder, signature, arguments)
        addresses = [builder.gep(first, [_INDEX(row)], source_etype=_VECTOR) for row in range(LANES)]
        rows = [builder.load(address, align=8, typ=_VECTOR) for address in addresses]
        for size in (1, 2, 4):  # of the blocks that swap places across the diagonal
            upper = [lane - size + LANES if lane & size else lane for lane in range(LANES)]
            lower = [lane + LANES if lane & size else lane + size for lane in range(LANES)]
            rows = [
                builder.shuffle_vector(rows[row & ~size], rows[row | size], _LANE_ORDER(lower if row & size else upper))
                for row in range(LANES)
            ]
        for row, address in zip(rows, addresses):
            builder.store(row, address, align=8)

    return types.void(array, types.int64), generate


@intrinsic
def smaller(_: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments), *arguments)

    return vector(vector, vector), generate


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    return vector(vector, vector), lambda context, builder, signature, arguments: builder.fadd(*arguments)


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    return vector(vector, vector), lambda context, builder, signature, arguments: builder.fmul(*arguments)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.fmuladd.v8f64"), arguments)

    return vector(vector, vector, vector), generate


@register_jitable
def aligned_zeros(size: int, dtype: Any) -> np.ndarray:
    """A vector that straddled two cache lines would take twice as long to read."""
    spare = np.zeros(size + _CACHE_LINE, dtype)
    skipped = -np.int64(spare.ctypes.data) % _CACHE_LINE // spare.itemsize
    return spare[skipped : skipped + size]
