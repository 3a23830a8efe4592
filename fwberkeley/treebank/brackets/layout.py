"""Tell from the layout where a new tree begins, when trees have no outer bracket or their brackets are damaged."""

import re

from fwberkeley.treebank.brackets.builder import ROOT_LABELS, TreeBuilder
from fwberkeley.treebank.brackets.cursor import LineCursor

# After damage, reading goes on at the next root or at markup that is not a word.
FRESH_START = re.compile(r"\(\s*(?:ROOT|TOP)\b|(?<![^\s()])</?[^\W\d][^<>()]*>(?!\s*\))")


def interrupts(unclosed: TreeBuilder, line: LineCursor, one_tree_a_line: bool) -> bool:
    """Whether `line` begins the next tree, so that `unclosed` lacks a bracket. A root shows that by itself."""
    if unclosed.has_root or not unclosed.is_a_line_of_words or line.indent != unclosed.column:
        return False
    opening = "(" if one_tree_a_line else f"({unclosed.top_label} "
    return line.text.startswith(opening, line.indent)


def is_new_tree(cursor: LineCursor, label: str | None, previous: TreeBuilder, after_damage: bool) -> bool:
    """Whether the node that opens at `cursor` is a tree of its own, and not the rest of `previous`."""
    if label in ROOT_LABELS:
        return True
    is_at_margin = cursor.is_at_line_start and cursor.position <= previous.column
    if not after_damage:
        return is_at_margin or label == previous.top_label
    # With no indentation, the rest of a rooted tree also stands at the margin.
    may_go_on = previous.has_root and previous.last_line > previous.line
    return is_at_margin and not may_go_on
