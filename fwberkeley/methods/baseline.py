"""The grammar alone, on the input as given."""

from collections.abc import Iterator, Sequence
from functools import partial

from fwberkeley.grammar.parser import ChartParser, GuidableParser
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods import confidence
from fwberkeley.methods.constrained import best_within
from fwberkeley.methods.result import Fallback, Parse


class Baseline:
    """Parses with the given tags, or from the words alone if those allow no parse."""

    def __init__(self, parser: ChartParser) -> None:
        self._parser = parser

    def parse_batch(self, sentences: Sequence[Sentence]) -> Iterator[Parse]:
        return map(self.parse, sentences)

    def parse(self, sentence: Sentence) -> Parse:
        if sentence.constraints and isinstance(self._parser, GuidableParser):
            found = best_within(partial(self._parser.parse_within, sentence.words), sentence)
            candidates = [found] if found else []
        else:
            candidates = self._parser.parse(sentence.words, sentence.tags)
        fallback = None
        if not candidates and sentence.tags:
            candidates = self._parser.parse(sentence.words)
            fallback = Fallback.UNTAGGED
        if not candidates:
            return Parse.flat(sentence)
        trees, scores = tuple(each.tree for each in candidates), tuple(each.scores for each in candidates)
        posteriors = candidates[0].probabilities
        of_brackets, of_phrases = (
            confidence.of_baseline_brackets(posteriors),
            confidence.of_baseline_phrases(posteriors),
        )
        return Parse(trees, fallback, scores, of_brackets, of_phrases)
