"""Prune the chart to the phrases that another model finds plausible."""

from fwberkeley.grammar.compiled.chart.items import cell_of
from fwberkeley.grammar.compiled.jit import kernel
from fwberkeley.grammar.tables import ROOT_LABEL, Array


@kernel
def complete_allowed(allowed: Array, length: int, parts: Array, tag_factors: Array) -> None:
    """`allowed[cell, label]` has the phrases. Add the root, the tags that have a factor, and each phrase's parts.

    Rows of `parts` have a label such as `@NP`, that of its phrase, and whether it can be a left and a right child.
    """
    allowed[cell_of(0, length, length), ROOT_LABEL] = True
    for position in range(length):
        for label in range(allowed.shape[1]):
            allowed[cell_of(position, position + 1, length), label] |= tag_factors[position, label] > 0
    for width in range(length - 1, 0, -1):
        for start in range(length - width + 1):
            end = start + width
            cell = cell_of(start, end, length)
            for row in range(len(parts)):
                part, whole, is_left, is_right = parts[row]
                if is_left > 0 and end < length:
                    longer = cell_of(start, end + 1, length)
                    allowed[cell, part] |= allowed[longer, part] | allowed[longer, whole]
                if is_right > 0 and start > 0:
                    longer = cell_of(start - 1, end, length)
                    allowed[cell, part] |= allowed[longer, part] | allowed[longer, whole]
