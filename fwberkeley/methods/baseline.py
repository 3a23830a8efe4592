"""The grammar alone, on the input as given."""

from fwberkeley.grammar.parser import ChartParser
from fwberkeley.methods.result import Fallback, Parse
from fwberkeley.text.sentence import Sentence


class Baseline:
    def __init__(self, parser: ChartParser) -> None:
        self._parser = parser
        self.tags, self.words = parser.tags, parser.words

    def parse(self, sentence: Sentence) -> Parse:
        candidates = self._parser.parse(sentence.words, sentence.tags)
        fallback = None
        if not candidates and sentence.tags:
            candidates = self._parser.parse(sentence.words)
            fallback = Fallback.UNTAGGED
        if not candidates:
            return Parse.flat(sentence)
        return Parse(tuple(each.tree for each in candidates), fallback, tuple(each.scores for each in candidates))
