"""Place a tree's nodes. Words share one baseline, so two trees of a sentence line up."""

import unicodedata
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from fwberkeley.drawing.marks import Marks, missed_brackets
from fwberkeley.function_phrases.find import Kind
from fwberkeley.treebank.tree import ROOT, Bracket, SpanTree, unescape_word

_LEVEL, _WIDE, _NARROW, _GAP, _BAR = 30, 15, 8.5, 10, 22


@dataclass(frozen=True)
class Text:
    """`kind` is set for the node of a function-word phrase, and for the word that it is built on."""

    x: float
    y: float
    text: str
    role: str  # word, tag, node or wrong
    kind: Kind | None = None

    @property
    def width(self) -> float:
        return _width(self.text)


@dataclass(frozen=True)
class Bar:
    """Under the words of a bracket that the tree lacks."""

    left: float
    right: float
    y: float
    label: str


@dataclass(frozen=True)
class Picture:
    width: float
    height: float
    texts: list[Text]
    lines: list[tuple[Text, Text]]  # parent and child
    bars: list[Bar] = field(default_factory=list)


def lay_out(tree: SpanTree, gold: SpanTree | None = None) -> Picture:
    """With `gold`, the brackets that cost precision get the role `wrong`, and those that cost recall a bar."""
    if not tree.words:
        return Picture(100, _LEVEL, [Text(50, 18, "(no parse)", "wrong")], [])
    words, children = list(map(unescape_word, tree.words)), tree.children()
    columns = [max(_width(word), _width(tag)) + _GAP for word, tag in zip(words, tree.tags)]
    marks, missed = Marks.of(tree, gold), missed_brackets(tree, gold)
    for start, end, label in (*tree.brackets, *missed):
        if end - start == 1:
            columns[start] = max(columns[start], _width(label) + 2 * _GAP)
    edges = list(accumulate(columns, initial=float(_GAP)))
    centres = [(left + right) / 2 for left, right in pairwise(edges)]

    bottom_up = [*reversed(range(len(tree.brackets))), -1]
    heights = [0] * len(children)
    for index in bottom_up:
        heights[index] = 1 + max(heights[child] if child >= 0 else 0 for child in children[index])
    tag_y = heights[-1] * _LEVEL + 16
    tags = [Text(x, tag_y, tag, "tag") for x, tag in zip(centres, tree.tags)]
    nodes, lines = dict[int, Text](), []
    for index in bottom_up:
        below = [nodes[child] if child >= 0 else tags[~child] for child in children[index]]
        label, role = tree.brackets[index].label if index >= 0 else ROOT, "wrong" if index in marks.wrong else "node"
        x, y = (below[0].x + below[-1].x) / 2, tag_y - heights[index] * _LEVEL
        nodes[index] = Text(x, y, label, role, marks.phrases.get(index))
        lines += [(nodes[index], child) for child in below]
    leaves = [
        Text(x, tag_y + 20, word, "word", marks.function_words.get(place))
        for place, (x, word) in enumerate(zip(centres, words))
    ]
    bars = _bars(missed, edges, tag_y + _LEVEL)
    height = max((bar.y + _BAR for bar in bars), default=tag_y + _LEVEL)
    return Picture(edges[-1] + _GAP, height, [*nodes.values(), *tags, *leaves], lines, bars)


def _bars(missed: list[Bracket], edges: list[float], top: float) -> list[Bar]:
    """Each lies below those of the brackets inside it."""
    bars, rows_taken = [], [0] * len(edges)
    for start, end, label in reversed(missed):
        row = max(rows_taken[start:end])
        rows_taken[start:end] = [row + 1] * (end - start)
        bars.append(Bar(edges[start] + 3, edges[end] - 3, top + row * _BAR, label))
    return bars


def _width(text: str) -> float:
    return sum(_WIDE if unicodedata.east_asian_width(character) in ("W", "F", "A") else _NARROW for character in text)
