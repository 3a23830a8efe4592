"""Weigh the span model's evidence against the Berkeley grammar's.

Each gives every bracket a probability: the span model directly, the grammar through its k best trees. Their log-odds
are mixed, and the tree with the most expected correct brackets is built. It need not be one of the k.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from fwberkeley.grammar.options import ParserModes, Score
from fwberkeley.grammar.parser import ChartParser
from fwberkeley.methods.baseline import Baseline
from fwberkeley.methods.result import Fallback, Parse
from fwberkeley.phrases.find import bracket_kinds
from fwberkeley.spans.decoding import all_spans, best_chains, span_index
from fwberkeley.spans.model import SpanModel
from fwberkeley.support.choices import Choice
from fwberkeley.text.sentence import Sentence
from fwberkeley.treebank.tree import Bracket, SpanTree

VOTING_MODES = ParserModes(kbest=5, scores=(Score.MODEL_SCORE,))
# A max-rule score counts one disagreement in several rules, so it overstates differences between trees.
_TEMPERATURE = 2.0
_NEGLIGIBLE = 0.02
# Neither side is ever quite sure, least of all a short list about what it leaves out.
_SPAN_DOUBT, _GRAMMAR_DOUBT = 0.001, 0.01


class Given(Choice):
    """What a sentence comes with. Methods are tuned and compared on each."""

    TAGS = "tags"
    WORDS = "words"


@dataclass(frozen=True)
class Weights:
    """The span model's share, from 0 to 1, for each sort of bracket; and the probability that a bracket must beat."""

    function_words: float
    other_spans: float
    threshold: float

    @property
    def heed_grammar(self) -> bool:
        return min(self.function_words, self.other_spans) < 1


@dataclass(frozen=True)
class Evidence:
    """Probabilities with a row for each of `spans` and a column for each label."""

    words: tuple[str, ...]
    tags: tuple[str, ...]
    spans: np.ndarray
    from_spans: np.ndarray
    from_grammar: np.ndarray
    fallback: Fallback | None


class Guide:
    """Gathers evidence, and decodes it under any weights. `parser` must be in `VOTING_MODES`."""

    def __init__(self, parser: ChartParser, span_model: SpanModel) -> None:
        self._grammar, self._span_model = Baseline(parser), span_model
        self.tags, self.words = parser.tags, parser.words
        self._chains = span_model.vocabulary.chains
        labels = list(dict.fromkeys(label for chain in self._chains for label in chain))
        self._label_numbers = {label: number for number, label in enumerate(labels)}
        self._holds = np.array([[label in chain for label in labels] for chain in self._chains], np.float32)
        self._is_function_word = np.array([kind is not None for _, kind in labels])

    def evidence(self, sentence: Sentence, *, ask_grammar: bool = True) -> Evidence:
        length = len(sentence.words)
        analysis = self._span_model.analyse(sentence.words, sentence.tags)
        from_spans = from_grammar = analysis.chains @ self._holds
        fallback = None
        if ask_grammar:
            parse = self._grammar.parse(replace(sentence, tags=analysis.tags))
            if parse.fallback == Fallback.FLAT:
                fallback = Fallback.SPANS
            else:
                from_grammar = self._votes(parse, from_spans.shape)
                fallback = parse.fallback if sentence.tags else None
        kept = np.maximum(from_spans, from_grammar).max(1, initial=0) > _NEGLIGIBLE
        kept[span_index(0, length, length)] = True
        spans = all_spans(length)[kept]
        return Evidence(sentence.words, analysis.tags, spans, from_spans[kept], from_grammar[kept], fallback)

    def decode(self, evidence: Evidence, weights: Weights) -> SpanTree:
        share = np.where(self._is_function_word, weights.function_words, weights.other_spans)
        span_odds = _odds(evidence.from_spans, _SPAN_DOUBT)
        grammar_odds = _odds(evidence.from_grammar, _GRAMMAR_DOUBT)
        odds = span_odds**share * grammar_odds ** (1 - share)
        gains = (odds / (1 + odds) - weights.threshold) @ self._holds.T
        chosen = best_chains(evidence.spans, gains, len(evidence.words))
        brackets = (Bracket(start, end, label) for start, end, chain in chosen for label, _ in self._chains[chain])
        return SpanTree(evidence.words, evidence.tags, tuple(brackets))

    def _votes(self, parse: Parse, shape: tuple[int, ...]) -> np.ndarray:
        scores = np.array(parse.scores)[:, 0]
        shares = np.exp((scores - scores.max()) / _TEMPERATURE)
        votes = np.zeros(shape, np.float32)
        for tree, share in zip(parse.trees, shares / shares.sum()):
            for cell in self._cells(tree):
                votes[cell] += share
        return votes

    def _cells(self, tree: SpanTree) -> set[tuple[int, int]]:
        """The row and column of each bracket whose label the span model knows."""
        return {
            (span_index(start, end, len(tree)), self._label_numbers[label, kind])
            for (start, end, label), kind in zip(tree.brackets, bracket_kinds(tree))
            if (label, kind) in self._label_numbers
        }


def _odds(probability: np.ndarray, doubt: float) -> np.ndarray:
    return (probability + doubt) / (1 - probability + doubt)


class Guided:
    def __init__(self, guide: Guide, weights: Mapping[Given, Weights]) -> None:
        self._guide, self._weights = guide, weights
        self.tags, self.words = guide.tags, guide.words

    def parse(self, sentence: Sentence) -> Parse:
        weights = self._weights[Given.TAGS if sentence.tags else Given.WORDS]
        evidence = self._guide.evidence(sentence, ask_grammar=weights.heed_grammar)
        return Parse((self._guide.decode(evidence, weights),), evidence.fallback)
