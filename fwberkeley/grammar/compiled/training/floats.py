"""SIMD vectors of eight float32, and their *halves* of four. An index counts single numbers."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types

from fwberkeley.grammar.compiled import vectors
from fwberkeley.grammar.compiled.jit import inner_loop
from fwberkeley.grammar.compiled.vectors import shuffle

LANES, HALF = 8, 4
Vector = Any  # vectors exist only in compiled code
FourVectors = tuple[Vector, Vector, Vector, Vector]
_NUMBER = ir.FloatType()
_VECTOR, _HALF = ir.VectorType(_NUMBER, LANES), ir.VectorType(_NUMBER, HALF)
vector, half = vectors.VectorType(_VECTOR), vectors.VectorType(_HALF)


def _splat(builder: Any, value: Any) -> Any:
    return vectors.broadcast(builder, value, LANES)


def _picking(signature: Any, lanes: Sequence[int]) -> Any:
    """Return a function that picks these lanes, which count through its first argument and then any second."""
    return vectors.operation(signature, lambda builder, *sources: shuffle(builder, lanes, *sources))


load, store = vectors.reader(vector, _NUMBER, _VECTOR), vectors.writer(vector, _NUMBER, _VECTOR)
load_half, store_half = vectors.reader(half, _NUMBER, _HALF), vectors.writer(half, _NUMBER, _HALF)
# These fill all lanes with one number: a given one, or the one at an array's index.
splat, splat_from = vectors.operation(vector(types.float32), _splat), vectors.reader(vector, _NUMBER, _NUMBER, _splat)
joined = _picking(vector(half, half), range(LANES))
low_half, high_half = _picking(half(vector), range(HALF)), _picking(half(vector), range(HALF, LANES))

# Each of these is one instruction, since no number crosses from one half to the other.
_first, _second, _third, _fourth = (_picking(vector(vector), [n] * HALF + [n + HALF] * HALF) for n in range(HALF))
_low_singles = _picking(vector(vector, vector), [0, 8, 1, 9, 4, 12, 5, 13])
_high_singles = _picking(vector(vector, vector), [2, 10, 3, 11, 6, 14, 7, 15])
_low_pairs = _picking(vector(vector, vector), [0, 1, 8, 9, 4, 5, 12, 13])
_high_pairs = _picking(vector(vector, vector), [2, 3, 10, 11, 6, 7, 14, 15])


@inner_loop
def spread(numbers: Vector) -> FourVectors:
    """Return four vectors. In the n-th, each half is filled with the n-th number of that half of `numbers`."""
    return _first(numbers), _second(numbers), _third(numbers), _fourth(numbers)


@inner_loop
def transposed(rows: FourVectors) -> FourVectors:
    """Transpose the 4 by 4 matrix in the low halves of four vectors, and the one in their high halves."""
    a, b, c, d = rows
    ab_low, ab_high, cd_low, cd_high = _low_singles(a, b), _high_singles(a, b), _low_singles(c, d), _high_singles(c, d)
    first, second = _low_pairs(ab_low, cd_low), _high_pairs(ab_low, cd_low)
    return first, second, _low_pairs(ab_high, cd_high), _high_pairs(ab_high, cd_high)
