"""SIMD vectors as Numba values, since its own vectoriser gives up on loops as short as a rule's.

LLVM lowers them to whatever the processor has. No bounds are checked.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic as numba_intrinsic
from numba.extending import models, register_jitable, register_model

# Numba supplies each function's first argument, which its own annotations ask the caller for.
intrinsic: Any = numba_intrinsic
INDEX = ir.IntType(32)
_CACHE_LINE = 64


class VectorType(types.Type):
    def __init__(self, shape: ir.VectorType) -> None:
        super().__init__(f"fwberkeley_vector_of_{shape.count}_{shape.element}")
        self.shape = shape


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.shape)


def on_values(signature: Any, build: Callable[..., Any]) -> Any:
    """A function for kernels, whose code is `build(builder, *arguments)`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return build(builder, *arguments)

    typed = signature, generate
    # Numba reads the number of arguments off the function.
    typers = (lambda _: typed, lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed)
    return intrinsic(typers[len(signature.args)])


def reading(result: VectorType, step: Any, shape: Any, finish: Callable[..., Any] = lambda _, value: value) -> Any:
    """A function of an array and an index that counts in `step`s. It gives `finish(builder, the shape there)`."""

    def read(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = address_of(context, builder, signature, arguments, step, shape)
            return finish(builder, builder.load(address, align=4, typ=shape))

        return result(array, types.int64), generate

    return intrinsic(read)


def writing(value_type: Any, step: Any, shape: Any, combine: Callable[..., Any] = lambda _, old, new: new) -> Any:
    """A function of an array, an index and a value. It stores `combine(builder, the shape there, the value)`."""

    def write(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            address = address_of(context, builder, signature, arguments, step, shape)
            old = builder.load(address, align=4, typ=shape)
            builder.store(combine(builder, old, arguments[2]), address, align=4)

        return types.void(array, types.int64, value_type), generate

    return intrinsic(write)


def address_of(context: Any, builder: Any, signature: Any, arguments: Any, step: Any, shape: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    address = builder.gep(builder.bitcast(data, step.as_pointer()), [arguments[1]], source_etype=step)
    return builder.bitcast(address, shape.as_pointer())


def choosing(vector: VectorType, comparison: str) -> Any:
    """A function of two vectors, which takes the first's lane wherever the comparison holds."""
    return on_values(
        vector(vector, vector), lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)
    )


def picked(builder: Any, positions: Sequence[int], first: Any, second: Any = None) -> Any:
    """These lanes of the vector, or of the two one after the other."""
    return builder.shuffle_vector(first, second or first, ir.VectorType(INDEX, len(positions))(list(positions)))


def repeated(builder: Any, value: Any, lanes: int) -> Any:
    return picked(builder, [0] * lanes, builder.insert_element(ir.VectorType(value.type, 1)(None), value, INDEX(0)))


@register_jitable
def aligned_zeros(size: int, dtype: Any) -> np.ndarray:
    """A vector that straddled two cache lines would take twice as long to read."""
    spare = np.zeros(size + _CACHE_LINE, dtype)
    skipped = -np.int64(spare.ctypes.data) % _CACHE_LINE // spare.itemsize
    return spare[skipped : skipped + size]
