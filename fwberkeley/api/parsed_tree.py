"""The trees that `parse` returns."""

from collections.abc import Iterable, Sequence
from copy import copy, deepcopy
from itertools import pairwise
from typing import Any, Self

from fwberkeley.api.tree import UNCHANGING_READER, Tree
from fwberkeley.grammar.options import Score
from fwberkeley.input.origin import Excerpt
from fwberkeley.methods.result import Fallback, Parse, Parsed
from fwberkeley.output.records import FunctionPhrase, Wanted, Word, listed_phrases, phrases_of, words_of
from fwberkeley.treebank.patterns import Pattern
from fwberkeley.treebank.tree import ROOT


class ParsedTree(Tree):
    """An `nltk.Tree` that also says how it was found, and draws itself in Jupyter. It equals one with the same nodes.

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
    _gaps: Sequence[str] = ()  # the typed text after each word but the last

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
        trees = [cls(ROOT, tree.to_nltk(Tree)) for tree in parse.trees] or [cls(ROOT, [])]
        for tree, values in zip(trees, parse.scores):
            tree.scores = dict(zip(scores, values))
        best, *others = trees
        best.id, best.file, best.line, best.fallback = sentence.id, sentence.file, sentence.line, parse.fallback
        best.words, best.phrases = words_of(result), phrases_of(result)
        best.alternatives, best.confidence = list(others), parse.confidence
        best._gaps = sentence.origin.gaps() if sentence.origin and parse.trees else ()
        if parse.probabilities:
            best.probabilities = dict(zip(parse.tree.brackets, parse.probabilities))
        return best

    def _knows_its_words(self) -> bool:
        """Tell whether each leaf has its offsets. Those of an alternative do not, nor may those of an edited tree."""
        return len(self.words) == len(self.leaves())

    def _phrases(self, wanted: Wanted) -> list[FunctionPhrase]:
        """Return the wanted phrases, with the offsets and the confidence that they had when the tree was parsed."""
        if not isinstance(wanted, Pattern):
            return [phrase for phrase in self.phrases if phrase.kind in wanted]
        if not len(self):
            return []
        (tree,) = UNCHANGING_READER.all([self])
        probabilities: Any = tuple(map(self.probabilities.get, tree.brackets))
        return listed_phrases(Parse((tree,), probabilities=probabilities), wanted, self._excerpt, self.id, self.file)

    def _excerpt(self, first: int, end: int) -> Excerpt:
        words = self.words[first:end]
        gaps = self._gaps[first : end - 1] or [" " * (after.start - word.end) for word, after in pairwise(words)]
        text = words[0].text + "".join(gap + word.text for gap, word in zip(gaps, words[1:]))
        return Excerpt(text, words[0].line, words[0].start, words[0].start + len(text))

    def copy(self, deep: bool = False) -> Self:
        """Return a copy that keeps all the attributes, as `copy.copy` and `copy.deepcopy` then do too."""
        twin = type(self)(self.label(), deepcopy(list(self)) if deep else self)
        twin.__dict__.update({name: deepcopy(value) if deep else copy(value) for name, value in vars(self).items()})
        return twin
