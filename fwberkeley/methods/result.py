"""What parsing a sentence gives, and the rule that every sentence gets a tree."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import log
from fwberkeley.support.threads import map_in_order
from fwberkeley.text.sentences import Sentence
from fwberkeley.treebank.tree import SpanTree, flat_tree


class Fallback(StrEnum):
    UNTAGGED = "untagged"
    BOUNDARY = "boundary"
    BASELINE = "baseline"
    SPANS = "spans"
    FLAT = "flat"
    TOO_LONG = "too-long"


_MEANINGS = {
    Fallback.UNTAGGED: "parsed from words alone, as their tags allowed no parse",
    Fallback.BOUNDARY: "parsed without a boundary that could not be used",
    Fallback.BASELINE: "parsed by the baseline, as the splice failed",
    Fallback.SPANS: "parsed by the span model alone, as Berkeley found no parse",
    Fallback.FLAT: "given a flat tree, as no parse was found",
    Fallback.TOO_LONG: "given a flat tree, as past the length limit",
}


@dataclass(frozen=True, slots=True)
class Parse:
    """`trees` has the best first; it is empty for a blank line. `scores` has a row for each tree, if any were asked."""

    trees: tuple[SpanTree, ...]
    fallback: Fallback | None = None
    scores: tuple[tuple[float, ...], ...] = ()

    @classmethod
    def flat(cls, sentence: Sentence, fallback: Fallback = Fallback.FLAT) -> "Parse":
        return cls((flat_tree(sentence.words, sentence.tags),), fallback)

    @property
    def tree(self) -> SpanTree:
        return self.trees[0]


Method = Callable[[Sentence], Parse]
# The two kinds of input that methods are tuned and compared on, and whether each has tags.
INPUTS = {"tags": True, "words": False}


def parse_stream(
    method: Method, sentences: Iterable[Sentence], threads: int, max_words: int = MAX_PARSE_WORDS
) -> Iterator[Parse]:
    def parse(sentence: Sentence) -> Parse:
        if len(sentence.words) > max_words:
            problem = (
                f"{len(sentence.words)} words is past the limit of {max_words} (--max-words), so the tree is flat."
            )
            log.warning("%s", sentence.error(problem))
            return Parse.flat(sentence, Fallback.TOO_LONG)
        return method(sentence) if sentence.words else Parse(())

    return map_in_order(parse, sentences, threads)


def sentences_of(trees: Sequence[SpanTree], *, tags: bool) -> list[Sentence]:
    return [
        Sentence(tree.words, tree.tags if tags else None, tree=tree, source="the trees to score", line=number)
        for number, tree in enumerate(trees, 1)
    ]


def reporting_fallbacks(parses: Iterable[Parse]) -> Iterator[Parse]:
    counts: Counter[Fallback | None] = Counter()
    for parse in parses:
        counts[parse.fallback] += bool(parse.trees)
        yield parse
    if details := [f"{counts[each]} {_MEANINGS[each]}" for each in Fallback if counts[each]]:
        log.warning(
            "Fallbacks in %d of %d sentences: %s.", counts.total() - counts[None], counts.total(), "; ".join(details)
        )
