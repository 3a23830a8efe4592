"""On x86, the tiniest floats can take a hundred times as long as others. So the passes count them as zero."""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils

from fwberkeley.grammar.compiled.vectors import on_values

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
