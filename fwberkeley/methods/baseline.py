"""The stock parser on the input as given."""

from collections.abc import Sequence
from pathlib import Path

from fwberkeley.grammar.jar.parser import BerkeleyParser
from fwberkeley.grammar.options import ParserOptions
from fwberkeley.methods.result import Fallback, Parse
from fwberkeley.text.sentences import Sentence


class Baseline:
    def __init__(self, grammars: Sequence[Path], options: ParserOptions | None = None) -> None:
        self._parser = BerkeleyParser(grammars, options)
        self.tags = self._parser.tags

    def __call__(self, sentence: Sentence) -> Parse:
        candidates, fallback = self._parser.parse(sentence.words, sentence.tags), None
        if not candidates and sentence.tags:
            candidates, fallback = self._parser.parse(sentence.words), Fallback.UNTAGGED
        if not candidates:
            return Parse.flat(sentence)
        return Parse(tuple(each.tree for each in candidates), fallback, tuple(each.scores for each in candidates))
