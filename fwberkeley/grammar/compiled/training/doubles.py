"""SIMD vectors of eight doubles. An index counts single numbers."""

from typing import Any

from llvmlite import ir
from numba import types

from fwberkeley.grammar.compiled import vectors
from fwberkeley.grammar.compiled.vectors import INDEX, shuffle

LANES = 8
_NUMBER = ir.DoubleType()
_VECTOR = ir.VectorType(_NUMBER, LANES)
vector = vectors.VectorType(_VECTOR)


def _splat(builder: Any, value: Any) -> Any:
    return vectors.broadcast(builder, value, LANES)


load, store = vectors.reader(vector, _NUMBER, _VECTOR), vectors.writer(vector, _NUMBER, _VECTOR)
# These fill all lanes with one number: a given one, or the one at an array's index.
splat, splat_from = vectors.operation(vector(types.float64), _splat), vectors.reader(vector, _NUMBER, _NUMBER, _splat)


@vectors.intrinsic
def transpose(_: Any, array: Any, index: Any) -> Any:
    """Transpose, in place, the 8 by 8 matrix that starts at `array[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first = vectors.address_of(context, builder, signature, arguments, _NUMBER, _VECTOR)
        addresses = [builder.gep(first, [INDEX(row)], source_etype=_VECTOR) for row in range(LANES)]
        rows = [builder.load(address, align=8, typ=_VECTOR) for address in addresses]
        for size in (1, 2, 4):  # of the blocks that swap places across the diagonal
            upper = [lane - size + LANES if lane & size else lane for lane in range(LANES)]
            lower = [lane + LANES if lane & size else lane + size for lane in range(LANES)]
            rows = [
                shuffle(builder, lower if row & size else upper, rows[row & ~size], rows[row | size])
                for row in range(LANES)
            ]
        for row, address in zip(rows, addresses):
            builder.store(row, address, align=8)

    return types.void(array, types.int64), generate
