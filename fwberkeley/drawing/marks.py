"""What a picture marks in a tree, in any format."""

from collections import Counter
from typing import NamedTuple, Self

from fwberkeley.function_phrases.find import KINDS, Kind, bracket_kinds, function_words
from fwberkeley.scoring.brackets import scored_brackets
from fwberkeley.treebank.tree import Bracket, SpanTree


class Numbered(NamedTuple):
    """A tree to draw, and the gold tree to draw beside it."""

    number: int
    tree: SpanTree
    gold: SpanTree | None


class Marks(NamedTuple):
    """`phrases` and `wrong` go by the index of a bracket, and `function_words` by the position of a word."""

    phrases: dict[int, Kind]
    function_words: dict[int, Kind]
    wrong: list[int]

    @classmethod
    def of(cls, tree: SpanTree, gold: SpanTree | None = None) -> Self:
        phrases = {index: kind for index, kind in enumerate(bracket_kinds(tree)) if kind}
        words = {place: kind for kind in KINDS for place, _ in function_words(tree, kind)}
        return cls(phrases, words, unmatched(tree, gold, gold) if gold else [])


def missed_brackets(tree: SpanTree, gold: SpanTree | None) -> list[Bracket]:
    return [gold.brackets[index] for index in unmatched(gold, tree, gold)] if gold else []


def unmatched(tree: SpanTree, other: SpanTree, gold: SpanTree) -> list[int]:
    """The indices of the tree's brackets that the other lacks. `gold` says what is punctuation."""
    spare, indices = Counter(scored_brackets(other.brackets, gold)), []
    for index, bracket in enumerate(tree.brackets):
        for scored in scored_brackets([bracket], gold):
            spare[scored] -= 1
            if spare[scored] < 0:
                indices.append(index)
    return indices
