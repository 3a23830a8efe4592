"""Choose what to highlight in a tree, and place its nodes. Words share one line, so that two trees line up."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

from fwberkeley.function_phrases.find import Kind, attachments, bracket_kinds
from fwberkeley.function_phrases.untagged import with_function_tags
from fwberkeley.scoring.brackets import scored_brackets
from fwberkeley.treebank.tree import ROOT, Bracket, LabelledSpan, SpanTree, unescape_word

_LEVEL, _WIDE, _NARROW, _GAP, _BAR = 30, 15, 8.5, 10, 22
_DOUBTFUL = 0.8  # below this, four brackets in ten are wrong
Probabilities = Mapping[LabelledSpan, float] | None


class NumberedTree(NamedTuple):
    """A tree to draw, and the gold tree to draw beside it."""

    number: int
    tree: SpanTree
    gold: SpanTree | None
    id: str | None = None
    probabilities: Probabilities = None

    @property
    def title(self) -> str:
        return f"{self.number} ({' '.join(self.id.split())})" if self.id else str(self.number)


class Highlights(NamedTuple):
    """What any picture marks in a tree.

    `phrases`, `wrong` and `doubtful` go by the index of a bracket, and `function_words` by the position of a word.
    """

    phrases: dict[int, Kind]
    function_words: dict[int, Kind]
    wrong: list[int]
    doubtful: dict[int, float]  # with their probabilities

    @classmethod
    def of(cls, tree: SpanTree, gold: SpanTree | None = None, probabilities: Probabilities = None) -> Self:
        tagged = with_function_tags(tree)
        phrases = {index: kind for index, kind in enumerate(bracket_kinds(tagged)) if kind}
        words = {place: kind for _, place, kind in attachments(tagged)}
        chances = enumerate(probabilities.get(each, 1) for each in tree.brackets) if probabilities else ()
        doubtful = {index: chance for index, chance in chances if chance < _DOUBTFUL}
        return cls(phrases, words, unmatched(tree, gold, gold) if gold else [], doubtful)

    def label_of(self, tree: SpanTree, index: int) -> str:
        """Return a bracket's label, with its probability if it is doubtful."""
        label = tree.brackets[index].label
        return f"{label} {self.doubtful[index]:.0%}" if index in self.doubtful else label


class Text(NamedTuple):
    """A word or a label in a picture. `kind` is set for a function-word phrase and for its function word."""

    x: float
    y: float
    text: str
    role: str  # word, tag, node, doubtful or wrong
    kind: Kind | None = None

    @property
    def width(self) -> float:
        return _width(self.text)


class Bar(NamedTuple):
    """A bar under the words of a gold bracket that the tree lacks."""

    left: float
    right: float
    y: float
    label: str


class Picture(NamedTuple):
    width: float
    height: float
    texts: list[Text]
    lines: list[tuple[Text, Text]]  # parent and child
    bars: list[Bar]


def lay_out(
    tree: SpanTree, gold: SpanTree | None = None, probabilities: Probabilities = None, *, shows_root: bool = True
) -> Picture:
    """Place a tree's nodes, in pixels. With `gold`, wrong brackets get the role `wrong`, and missed ones a bar."""
    if not tree.words:
        return Picture(100, _LEVEL, [Text(50, 18, "(no parse)", "wrong")], [], [])
    words, children = list(map(unescape_word, tree.words)), tree.children()
    columns = [max(_width(word), _width(tag)) + _GAP for word, tag in zip(words, tree.tags)]
    highlights = Highlights.of(tree, gold, probabilities)
    shown = [each._replace(label=highlights.label_of(tree, index)) for index, each in enumerate(tree.brackets)]
    missed = [gold.brackets[index] for index in unmatched(gold, tree, gold)] if gold else []
    for start, end, label in (*shown, *missed):
        if end - start == 1:
            columns[start] = max(columns[start], _width(label) + 2 * _GAP)
    edges = list(accumulate(columns, initial=float(_GAP)))
    centres = [(left + right) / 2 for left, right in pairwise(edges)]

    bottom_up = [*reversed(range(len(tree.brackets))), *([-1] if shows_root else [])]
    heights = [0] * len(children)
    for index in bottom_up:
        heights[index] = 1 + max(heights[child] if child >= 0 else 0 for child in children[index])
    tag_y = max(heights) * _LEVEL + 16
    tags = [Text(x, tag_y, tag, "tag") for x, tag in zip(centres, tree.tags)]
    nodes, lines = dict[int, Text](), []
    for index in bottom_up:
        below = [nodes[child] if child >= 0 else tags[~child] for child in children[index]]
        label = shown[index].label if index >= 0 else ROOT
        role = "wrong" if index in highlights.wrong else "doubtful" if index in highlights.doubtful else "node"
        x, y = (below[0].x + below[-1].x) / 2, tag_y - heights[index] * _LEVEL
        nodes[index] = Text(x, y, label, role, highlights.phrases.get(index))
        lines += [(nodes[index], child) for child in below]
    leaves = [
        Text(x, tag_y + 20, word, "word", highlights.function_words.get(place))
        for place, (x, word) in enumerate(zip(centres, words))
    ]
    bars = _bars(missed, edges, tag_y + _LEVEL)
    height = max((bar.y + _BAR for bar in bars), default=tag_y + _LEVEL)
    return Picture(edges[-1] + _GAP, height, [*nodes.values(), *tags, *leaves], lines, bars)


def _bars(missed: list[Bracket], edges: list[float], top: float) -> list[Bar]:
    """Place a bar for each missed bracket, below the bars of the brackets inside it."""
    bars, rows_taken = [], [0] * len(edges)
    for start, end, label in reversed(missed):
        row = max(rows_taken[start:end])
        rows_taken[start:end] = [row + 1] * (end - start)
        bars.append(Bar(edges[start] + 3, edges[end] - 3, top + row * _BAR, label))
    return bars


def _width(text: str) -> float:
    return sum(_WIDE if unicodedata.east_asian_width(character) in ("W", "F", "A") else _NARROW for character in text)


def unmatched(tree: SpanTree, other: SpanTree, gold: SpanTree) -> list[int]:
    """Return the indices of the tree's brackets that `other` lacks. `gold` says which words are punctuation."""
    spare, indices = Counter(scored_brackets(other.brackets, gold)), []
    for index, bracket in enumerate(tree.brackets):
        for scored in scored_brackets([bracket], gold):
            spare[scored] -= 1
            if spare[scored] < 0:
                indices.append(index)
    return indices
