"""Keep float32 scores in range. Each cell's are divided by a power of two, so that no length underflows."""

import numpy as np

from fwberkeley.grammar.compiled.jit import inner_loop, unsigned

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
