"""Place a tree's nodes. Words share one baseline, so two trees of a sentence line up."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from fwberkeley.scoring.brackets import scored_brackets
from fwberkeley.treebank.tree import ROOT, SpanTree, unescape_word

_LEVEL, _WIDE, _NARROW, _GAP = 30, 15, 8.5, 10


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    text: str
    role: str  # word, tag, node or wrong


@dataclass(frozen=True)
class Picture:
    width: float
    height: float
    texts: list[Text]
    lines: list[tuple[Text, Text]]  # parent and child


def lay_out(tree: SpanTree, gold: SpanTree | None = None) -> Picture:
    """With `gold`, the brackets that cost precision get the role `wrong`."""
    if not tree.words:
        return Picture(100, _LEVEL, [Text(50, 18, "(no parse)", "wrong")], [])
    words, children = list(map(unescape_word, tree.words)), tree.children()
    columns = [max(_width(word), _width(tag)) + _GAP for word, tag in zip(words, tree.tags)]
    for start, end, label in tree.brackets:
        if end - start == 1:
            columns[start] = max(columns[start], _width(label) + _GAP)
    centres = [right - column / 2 + _GAP for right, column in zip(accumulate(columns), columns)]

    bottom_up = [*reversed(range(len(tree.brackets))), -1]
    heights = [0] * len(children)
    for index in bottom_up:
        heights[index] = 1 + max(heights[child] if child >= 0 else 0 for child in children[index])
    tag_y = heights[-1] * _LEVEL + 16
    tags = [Text(x, tag_y, tag, "tag") for x, tag in zip(centres, tree.tags)]
    nodes, lines, wrong = dict[int, Text](), [], _wrong_brackets(tree, gold)
    for index in bottom_up:
        below = [nodes[child] if child >= 0 else tags[~child] for child in children[index]]
        label, role = tree.brackets[index].label if index >= 0 else ROOT, "wrong" if index in wrong else "node"
        nodes[index] = Text((below[0].x + below[-1].x) / 2, tag_y - heights[index] * _LEVEL, label, role)
        lines += [(nodes[index], child) for child in below]
    texts = [*nodes.values(), *tags, *(Text(x, tag_y + 20, word, "word") for x, word in zip(centres, words))]
    return Picture(sum(columns) + 2 * _GAP, tag_y + _LEVEL, texts, lines)


def _width(text: str) -> float:
    return sum(_WIDE if unicodedata.east_asian_width(character) in ("W", "F", "A") else _NARROW for character in text)


def _wrong_brackets(tree: SpanTree, gold: SpanTree | None) -> set[int]:
    if gold is None:
        return set()
    unmatched, wrong = Counter(scored_brackets(gold.brackets, gold)), set()
    for index, bracket in enumerate(tree.brackets):
        for scored in scored_brackets([bracket], gold):
            unmatched[scored] -= 1
            if unmatched[scored] < 0:
                wrong.add(index)
    return wrong
