"""Trees as the jar prints them: on one line, well formed, with single spaces."""

import re

from fwberkeley.treebank.tree import Bracket, SpanTree

# `findall` gives (label, word) for a tag, (label, "") where a phrase opens, and ("", "") where one closes.
_NODE = re.compile(r"\(([^ ()]+) (?:([^ ()]+)\))?|\)")


def read_printed(text: str, words: tuple[str, ...]) -> SpanTree | None:
    """The tree without its top node, or None if it does not cover exactly these words."""
    tags: list[str] = []
    brackets: list[Bracket] = []
    unclosed: list[int] = []
    for label, word in _NODE.findall(text):
        if word:
            tags.append(label)
        elif label:
            unclosed.append(len(brackets))
            brackets.append(Bracket(len(tags), len(tags), label))
        else:
            index = unclosed.pop()
            brackets[index] = brackets[index]._replace(end=len(tags))
    if len(tags) != len(words) or not brackets:
        return None
    return SpanTree(words, tuple(tags), tuple(brackets[1:]))
