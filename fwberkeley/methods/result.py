"""What parsing a sentence gives, and the rule that every sentence gets a tree."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

from fwberkeley.input.sentence import Sentence
from fwberkeley.support.choices import Choice
from fwberkeley.support.progress import log
from fwberkeley.treebank.tree import SpanTree, flat_tree
from fwberkeley.workers.threads import map_in_batches


class Fallback(Choice):
    """Why a tree is not the method's own parse."""

    UNTAGGED = "untagged"
    BOUNDARY = "boundary"
    BASELINE = "baseline"
    SPANS = "spans"
    FLAT = "flat"
    TOO_LONG = "too-long"
    MALFORMED = "malformed"


_MEANINGS = {
    Fallback.UNTAGGED: "parsed from words alone, as their tags allowed no parse",
    Fallback.BOUNDARY: "parsed without a boundary that could not be used",
    Fallback.BASELINE: "parsed by the baseline, as the splice failed",
    Fallback.SPANS: "parsed by the span model alone, as the grammar found no parse",
    Fallback.FLAT: "given a flat tree, as no parse was found",
    Fallback.TOO_LONG: "given a flat tree, as past the length limit",
    Fallback.MALFORMED: "skipped as malformed",
}


@dataclass(frozen=True, slots=True)
class Parse:
    """`trees` has the best first, and is empty if there are no words. `scores` has a row for each tree, if any.

    `probabilities`, if they are known, has one for each bracket of the best tree. So has `confidences`, which is for
    those that are function-word phrases: the chance that their kind and ends are right.
    """

    trees: tuple[SpanTree, ...]
    fallback: Fallback | None = None
    scores: tuple[tuple[float, ...], ...] = ()
    probabilities: tuple[float, ...] = ()
    confidences: tuple[float, ...] = ()

    @classmethod
    def flat(cls, sentence: Sentence, fallback: Fallback = Fallback.FLAT) -> Self:
        return cls((flat_tree(sentence.words, sentence.tags),), fallback)

    @property
    def tree(self) -> SpanTree:
        return self.trees[0]


class Parsed(NamedTuple):
    sentence: Sentence
    parse: Parse


class SentenceParser(Protocol):
    """What each method offers. `tags` and `words` are those that its grammar knows."""

    tags: frozenset[str]
    words: frozenset[str]
    batch_size: int

    def parse_batch(self, sentences: Sequence[Sentence]) -> Iterator[Parse]:
        """For one or more sentences, all with words. Safe to call from several threads."""


def parse_each(parser: SentenceParser, sentences: Iterable[Sentence], max_words: int, threads: int) -> Iterator[Parsed]:
    def parse(batch: list[Sentence]) -> Iterator[Parsed]:
        settled = [_without_parsing(sentence, max_words) for sentence in batch]
        rest = [sentence for sentence, outcome in zip(batch, settled) if not outcome]
        parses = parser.parse_batch(rest) if rest else iter([])
        for sentence, outcome in zip(batch, settled):
            yield Parsed(sentence, outcome or next(parses))

    return map_in_batches(parse, sentences, threads, parser.batch_size)


def _without_parsing(sentence: Sentence, max_words: int) -> Parse | None:
    """What a sentence gets if it has no words, or too many."""
    length = len(sentence.words)
    if length == 0:
        return Parse((), Fallback.MALFORMED if sentence.is_malformed else None)
    if length > max_words:
        problem = f"{length} words is past the limit of {max_words} (--max-words), so the tree is flat."
        log.warning("%s", sentence.error(problem))
        return Parse.flat(sentence, Fallback.TOO_LONG)
    return None


def reporting_fallbacks(results: Iterable[Parsed]) -> Iterator[Parsed]:
    fallbacks: Counter[Fallback] = Counter()
    sentences = 0
    for result in results:
        parse = result.parse
        if parse.fallback:
            fallbacks[parse.fallback] += 1
        if parse.trees or parse.fallback:
            sentences += 1
        yield result
    if fallbacks:
        details = "; ".join(f"{fallbacks[each]} {_MEANINGS[each]}" for each in Fallback if each in fallbacks)
        log.warning("Fallbacks in %d of %d sentences: %s.", fallbacks.total(), sentences, details)
