"""SIMD vectors as Numba values, since Numba's own vectoriser gives up on loops as short as a rule's.

They have `+`, `-`, `*`, `/`, `min` and `max`, lane by lane, which LLVM lowers to whatever the processor has. Bounds are
checked only under `NUMBA_BOUNDSCHECK`.
"""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

# Numba supplies each function's first argument, which its own annotations ask the caller for.
intrinsic: Any = extending.intrinsic
INDEX = ir.IntType(32)
_CACHE_LINE = 64
_FLUSH_TO_ZERO = INDEX(0x8040)


class VectorType(types.Type):
    def __init__(self, shape: ir.VectorType) -> None:
        super().__init__(f"fwberkeley_vector_of_{shape.count}_{shape.element}")
        self.shape = shape


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.shape)


def operation(signature: Any, build: Callable[..., Any]) -> Any:
    """Return a function for kernels to call, whose code `build(builder, *arguments)` emits."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return build(builder, *arguments)

    typed = signature, generate
    # Numba reads the number of arguments off the function.
    typers = lambda _: typed, lambda _, a: typed, lambda _, a, b: typed, lambda _, a, b, c: typed
    return intrinsic([*typers, lambda _, a, b, c, d: typed][len(signature.args)])


def reader(result: VectorType, step: Any, shape: Any, finish: Callable[..., Any] = lambda _, value: value) -> Any:
    """Return a function `(array, index)` that loads a `shape` at `index` times `step`, and applies `finish` to it."""

    def read(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = address_of(context, builder, signature, arguments, step, shape)
            return finish(builder, builder.load(address, align=4, typ=shape))

        return result(array, types.int64), generate

    return intrinsic(read)


def writer(value_type: Any, step: Any, shape: Any, combine: Callable[..., Any] = lambda _, old, new: new) -> Any:
    """Return a function `(array, index, value)` that replaces the `shape` there by `combine(builder, old, value)`."""

    def write(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            address = address_of(context, builder, signature, arguments, step, shape)
            old = builder.load(address, align=4, typ=shape)
            builder.store(combine(builder, old, arguments[2]), address, align=4)

        return types.void(array, types.int64, value_type), generate

    return intrinsic(write)


def address_of(context: Any, builder: Any, signature: Any, arguments: Any, step: Any, shape: Any) -> Any:
    """Emit the address of the `shape` that lies `arguments[1]` steps into the array `arguments[0]`."""
    array, index = context.make_array(signature.args[0])(context, builder, arguments[0]), arguments[1]
    if context.enable_boundscheck:
        first = builder.mul(index, index.type(getattr(step, "count", 1)))
        for each in (first, builder.add(first, index.type(getattr(shape, "count", 1) - 1))):
            cgutils.do_boundscheck(context, builder, each, array.nitems)
    address = builder.gep(builder.bitcast(array.data, step.as_pointer()), [index], source_etype=step)
    return builder.bitcast(address, shape.as_pointer())


def _define(function: Callable[..., Any], build: Callable[..., Any]) -> None:
    """Let kernels call a built-in function on two vectors of one type."""

    @type_callable(function)
    def result_type(context: Any) -> Any:
        return lambda a, b: a if isinstance(a, VectorType) and a == b else None

    lower_builtin(function, VectorType, VectorType)(lambda context, builder, _, arguments: build(builder, *arguments))


_MAY_FUSE = ["contract"]  # lets a * b + c be one instruction
_define(operator.add, partial(ir.IRBuilder.fadd, flags=_MAY_FUSE))
_define(operator.iadd, partial(ir.IRBuilder.fadd, flags=_MAY_FUSE))
_define(operator.sub, partial(ir.IRBuilder.fsub, flags=_MAY_FUSE))
_define(operator.mul, partial(ir.IRBuilder.fmul, flags=_MAY_FUSE))
_define(operator.truediv, ir.IRBuilder.fdiv)
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


def _empty_assembly(builder: Any) -> None:
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)


# Call this in a loop that runs only a few times. LLVM then does not unroll it, which would add mispredicted branches.
short_loop = operation(types.void(), _empty_assembly)


def shuffle(builder: Any, positions: Sequence[int], first: Any, second: Any = None) -> Any:
    """Emit a vector of the lanes at these positions, which count through `first` and then `second`."""
    return builder.shuffle_vector(first, second or first, ir.VectorType(INDEX, len(positions))(list(positions)))


def broadcast(builder: Any, value: Any, lanes: int) -> Any:
    return shuffle(builder, [0] * lanes, builder.insert_element(ir.VectorType(value.type, 1)(None), value, INDEX(0)))


@register_jitable
def aligned_zeros(size: int, dtype: Any) -> np.ndarray:
    """Return zeros that start on a cache line, since a vector that straddles two takes twice as long to read."""
    spare = np.zeros(size + _CACHE_LINE, dtype)
    skipped = -np.int64(spare.ctypes.data) % _CACHE_LINE // spare.itemsize
    return spare[skipped : skipped + size]


def _control_register(builder: Any, instruction: str, value: Any) -> Any:
    slot = cgutils.alloca_once_value(builder, value)
    if binding.get_process_triple().startswith("x86_64"):
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
        function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.x86.sse.{instruction}")
        builder.call(function, [builder.bitcast(slot, cgutils.voidptr_t)])
    return builder.load(slot)


def _flush(builder: Any) -> Any:
    before = _control_register(builder, "stmxcsr", _FLUSH_TO_ZERO)
    _control_register(builder, "ldmxcsr", builder.or_(before, _FLUSH_TO_ZERO))
    return before


# On x86, denormal floats can take a hundred times as long as others. The first of these makes this thread count them
# as zero, and returns the earlier setting for the second to restore.
flush_denormals = operation(types.int32(), _flush)
restore_denormals = operation(types.int32(types.int32), lambda builder, old: _control_register(builder, "ldmxcsr", old))
