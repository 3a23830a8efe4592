"""What parsing a sentence gives."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

from fwberkeley.function_phrases.find import Phrase
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods import confidence
from fwberkeley.support.choices import Choice
from fwberkeley.treebank.tree import SpanTree, flat_tree


class Fallback(Choice):
    """Why a tree is not the method's own parse."""

    UNTAGGED = "untagged"
    BOUNDARY = "boundary"
    BASELINE = "baseline"
    SPANS = "spans"
    FORCED = "forced"
    CLAUSES = "clauses"
    FLAT = "flat"
    TOO_LONG = "too-long"
    MALFORMED = "malformed"


FALLBACK_MEANINGS = {
    Fallback.UNTAGGED: "parsed from words alone, as their tags allowed no parse",
    Fallback.BOUNDARY: "parsed without a boundary that could not be used",
    Fallback.BASELINE: "parsed by the baseline, as the splice failed",
    Fallback.SPANS: "parsed by the span model alone, as the grammar found no parse",
    Fallback.FORCED: "changed to fit a mark or a term's tag that the parser could not follow",
    Fallback.CLAUSES: "parsed clause by clause, as past the length limit",
    Fallback.FLAT: "given a flat tree, as no parse was found",
    Fallback.TOO_LONG: "given a flat tree, as past the length limit",
    Fallback.MALFORMED: "skipped as malformed",
}


@dataclass(frozen=True, slots=True)
class Parse:
    """What a method found for one sentence.

    Attributes:
        trees: The best first. A sentence without words has none.
        fallback: Why this is not the method's own parse, if it is not.
        scores: For each tree, the scores that the stock parser was asked for.
        probabilities: For each bracket of the best tree, the chance that it is right, if that is known.
        confidences: Likewise, the chance that its kind and ends are right, if it is a function-word phrase.
        marks: The outermost phrases that `tag` found. Its tree has no brackets.
    """

    trees: tuple[SpanTree, ...]
    fallback: Fallback | None = None
    scores: tuple[tuple[float, ...], ...] = ()
    probabilities: tuple[float, ...] = ()
    confidences: tuple[float, ...] = ()
    marks: tuple[Phrase, ...] = ()

    @classmethod
    def flat(cls, sentence: Sentence, fallback: Fallback = Fallback.FLAT) -> Self:
        """Return the parse of last resort, which puts all the words under one node."""
        return cls((flat_tree(sentence.words, sentence.tags),), fallback)

    @property
    def tree(self) -> SpanTree:
        return self.trees[0]

    @property
    def confidence(self) -> float | None:
        """The chance that the best tree has just the right brackets, if that is known."""
        return confidence.of_tree(self.probabilities)


class Parsed(NamedTuple):
    sentence: Sentence
    parse: Parse


class SentenceParser(Protocol):
    """The interface that the baseline, the splice and the guided method share."""

    def parse_batch(self, sentences: Sequence[Sentence]) -> Iterable[Parse]:
        """Return a parse for each of one or more sentences, all with words. Several threads may call this at once."""
