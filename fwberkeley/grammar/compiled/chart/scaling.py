"""Keep float32 scores in range. Each cell's are divided by a power of two, so that no length underflows."""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from fwberkeley.grammar.compiled.jit import inner_loop, unsigned
from fwberkeley.grammar.compiled.vectors import on_values

# The exponent of a cell in which nothing can be built.
EMPTY = -(2**28)
# Infinity times the zero of an impossible child would poison its neighbours' sums.
LARGEST_OUTSIDE = 1e32
_WIDEST_EXPONENT = 126
_POWERS = np.append(0, 2.0 ** np.arange(-_WIDEST_EXPONENT, _WIDEST_EXPONENT + 1)).astype(np.float32)


@inner_loop
def power_of_two(exponent: int) -> float:
    """Zero if float32 holds nothing so small."""
    return _POWERS[unsigned(min(max(exponent + _WIDEST_EXPONENT + 1, 0), len(_POWERS) - 1))]


_FLUSH_TO_ZERO = ir.IntType(32)(0x8040)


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


def _restore(builder: Any, before: Any) -> None:
    _control_register(builder, "ldmxcsr", before)


# The first returns the thread's earlier setting, which the second takes.
flush_denormals, restore_denormals = on_values(types.int32(), _flush), on_values(types.void(types.int32), _restore)
