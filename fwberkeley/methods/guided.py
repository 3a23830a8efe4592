"""Weigh the span model's evidence against the Berkeley grammar's.

Each gives every bracket a probability: the span model directly, the grammar through its k best trees. Their log-odds
are mixed, and the tree with the most expected correct brackets is built. It need not be one of the k.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fwberkeley.grammar.options import ParserOptions
from fwberkeley.methods.baseline import Baseline
from fwberkeley.methods.result import Fallback, Parse
from fwberkeley.phrases.find import KINDS, bracket_kinds
from fwberkeley.spans.decoding import all_spans, best_chains, span_index
from fwberkeley.spans.tagger import SpanTagger
from fwberkeley.text.sentences import Sentence
from fwberkeley.treebank.tree import Bracket, SpanTree

WEIGHTS_FILE = "guided.json"
_LIST_LENGTH = 5
# A max-rule score counts one disagreement in several rules, so it overstates differences between trees.
_TEMPERATURE = 2.0
_NEGLIGIBLE = 0.02
# Neither side is ever quite sure, least of all a short list about what it leaves out.
_SPAN_DOUBT, _GRAMMAR_DOUBT = 0.001, 0.01


@dataclass(frozen=True)
class Weights:
    """The span model's share, from 0 to 1, for each sort of bracket; and the probability that a bracket must beat."""

    function_words: float
    other_spans: float
    threshold: float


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
    def __init__(self, grammar: Path, tagger_folder: Path) -> None:
        self._grammar = Baseline([grammar], ParserOptions(kbest=_LIST_LENGTH, scores=("model-score",)))
        self._tagger, self.tags = SpanTagger(tagger_folder, KINDS), self._grammar.tags
        self._chains = self._tagger.vocabulary.chains
        labels = list(dict.fromkeys(label for chain in self._chains for label in chain))
        self._label_numbers = {label: number for number, label in enumerate(labels)}
        self._holds = np.array([[label in chain for label in labels] for chain in self._chains], np.float32)
        self._is_function_word = np.array([kind is not None for _, kind in labels])

    def evidence(self, sentence: Sentence) -> Evidence:
        analysis = self._tagger.analyse(sentence.words, sentence.tags)
        from_spans = analysis.chains @ self._holds
        parse = self._grammar(replace(sentence, tags=analysis.tags))
        fallback = parse.fallback if sentence.tags else None
        if parse.fallback == Fallback.FLAT:
            from_grammar, fallback = from_spans, Fallback.SPANS
        else:
            from_grammar = self._votes(parse.trees, np.array(parse.scores)[:, 0], from_spans.shape)
        kept = np.maximum(from_spans, from_grammar).max(1, initial=0) > _NEGLIGIBLE
        kept[span_index(0, len(sentence.words), len(sentence.words))] = True
        spans = all_spans(len(sentence.words))[kept]
        return Evidence(sentence.words, analysis.tags, spans, from_spans[kept], from_grammar[kept], fallback)

    def _votes(self, trees: Sequence[SpanTree], scores: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        shares = np.exp((scores - scores.max()) / _TEMPERATURE)
        votes = np.zeros(shape, np.float32)
        for tree, share in zip(trees, shares / shares.sum()):
            cells = [
                (span_index(start, end, len(tree)), self._label_numbers[label, kind])
                for (start, end, label), kind in zip(tree.brackets, bracket_kinds(tree))
                if (label, kind) in self._label_numbers
            ]
            if cells:
                votes[tuple(zip(*cells))] += share
        return votes

    def decode(self, evidence: Evidence, weights: Weights) -> SpanTree:
        share = np.where(self._is_function_word, weights.function_words, weights.other_spans)
        odds = _odds(evidence.from_spans, _SPAN_DOUBT) ** share * _odds(evidence.from_grammar, _GRAMMAR_DOUBT) ** (
            1 - share
        )
        mixed = odds / (1 + odds)
        chosen = best_chains(evidence.spans, (mixed - weights.threshold) @ self._holds.T, len(evidence.words))
        brackets = (Bracket(start, end, label) for start, end, chain in chosen for label, _ in self._chains[chain])
        return SpanTree(evidence.words, evidence.tags, tuple(brackets))


def _odds(probability: np.ndarray, doubt: float) -> np.ndarray:
    return (probability + doubt) / (1 - probability + doubt)


@dataclass(frozen=True)
class Guided:
    """`weights` has an entry for each of `INPUTS`."""

    guide: Guide
    weights: dict[str, Weights]

    def __call__(self, sentence: Sentence) -> Parse:
        evidence = self.guide.evidence(sentence)
        tree = self.guide.decode(evidence, self.weights["tags" if sentence.tags else "words"])
        return Parse((tree,), evidence.fallback)


def load_guided(grammar: Path, folder: Path) -> Guided:
    saved = json.loads((folder / WEIGHTS_FILE).read_bytes())
    return Guided(Guide(grammar, folder), {name: Weights(**weights) for name, weights in saved.items()})
