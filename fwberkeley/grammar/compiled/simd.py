"""Four-lane vectors for Numba, whose own vectoriser gives up on loops as short as a rule's.

LLVM lowers them to whatever the processor has. No bounds are checked.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as numba_intrinsic
from numba.extending import models, register_model

LANES = 4
# Numba supplies each function's first argument, which its own annotations ask the caller for.
intrinsic: Any = numba_intrinsic
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)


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


def _from_lanes(builder: Any, values: Any) -> Any:
    result = ir.Constant(_VECTOR, None)
    for position, value in enumerate(values):
        result = builder.insert_element(result, value, _INDEX(position))
    return result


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


@intrinsic
def pack(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    return vector(*[types.float64] * LANES), lambda context, builder, signature, values: _from_lanes(builder, values)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    return vector(types.float64), lambda context, builder, signature, values: _from_lanes(builder, [*values] * LANES)


@intrinsic
def lane(_: Any, value: Any, position: Any) -> Any:
    return types.float64(vector, types.int64), lambda context, builder, signature, args: builder.extract_element(*args)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.fmuladd.v4f64"), arguments)

    return vector(vector, vector, vector), generate
