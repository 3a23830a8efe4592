"""The trees that `parse` returns."""

from collections.abc import Iterable, Sequence
from copy import copy, deepcopy
from typing import Self

import nltk

from fwberkeley.grammar.options import Score
from fwberkeley.methods.result import Fallback, Parsed
from fwberkeley.output.records import FunctionPhrase, Word, phrases_of, words_of
from fwberkeley.treebank.tree import ROOT


class ParsedTree(nltk.Tree):
    """An `nltk.Tree` that also says how it was found. It equals any `nltk.Tree` with the same nodes.

    Attributes:
        id: The sentence's id in the input, if it has one.
        file: The file that it is from, if the input has several.
        line: The input's line on which it starts, from 1. In a list, that is its item's number.
        words: Each as it was typed, with its tag and its offsets in the line.
        phrases: Its function-word phrases, nested ones too.
        fallback: None, or why this is not the method's own parse.
        scores: The scores that were asked for, by name.
        probabilities: The chance that each bracket is right, by its start, end and label. They count words from 0, and
            the end is exclusive. It is empty after the jar or a splice.
        confidence: The chance that it has just the right brackets. It is None after the jar or a splice.
        alternatives: The rest of a k-best list.

    Example:
        >>> (tree,) = fwberkeley.parse("model", ["他 来 了 。"])
        >>> tree.label(), tree.fallback
        ('ROOT', None)
        >>> tree.words[1]
        Word(text='来', tag='VV', start=2, end=3, line=1)
    """

    # What a tree has if it was pickled without them.
    file: str | None = None
    line: int | None = None
    confidence: float | None = None
    words: Sequence[Word] = ()
    phrases: Sequence[FunctionPhrase] = ()

    def __init__(
        self,
        node: str,
        children: Iterable[object] | None = None,
        *,
        id: str | None = None,
        line: int | None = None,
        words: Iterable[Word] = (),
        phrases: Iterable[FunctionPhrase] = (),
        fallback: Fallback | None = None,
        scores: dict[str, float] | None = None,
        probabilities: dict[tuple[int, int, str], float] | None = None,
        alternatives: Iterable["ParsedTree"] = (),
    ) -> None:
        super().__init__(node, children)
        self.id, self.line, self.fallback = id, line, fallback
        self.words, self.phrases = list(words), list(phrases)
        self.scores, self.probabilities = dict(scores or {}), dict(probabilities or {})
        self.alternatives = list(alternatives)

    @classmethod
    def of(cls, result: Parsed, scores: Sequence[Score]) -> Self:
        sentence, parse = result
        trees = [cls(ROOT, tree.to_nltk()) for tree in parse.trees] or [cls(ROOT, [])]
        for tree, values in zip(trees, parse.scores):
            tree.scores = dict(zip(scores, values))
        best, *others = trees
        best.id, best.file, best.line, best.fallback = sentence.id, sentence.file, sentence.line, parse.fallback
        best.words, best.phrases = words_of(result), phrases_of(result)
        best.alternatives, best.confidence = list(others), parse.confidence
        if parse.probabilities:
            best.probabilities = dict(zip(parse.tree.brackets, parse.probabilities))
        return best

    def __eq__(self, other: object) -> bool:
        # `nltk.Tree` would also compare the classes.
        return isinstance(other, nltk.Tree) and self.label() == other.label() and list(self) == list(other)

    def copy(self, deep: bool = False) -> Self:
        """Return a copy that keeps all the attributes, as `copy.copy` and `copy.deepcopy` then do too."""
        twin = type(self)(self.label(), deepcopy(list(self)) if deep else self)
        twin.__dict__.update({name: deepcopy(value) if deep else copy(value) for name, value in vars(self).items()})
        return twin
