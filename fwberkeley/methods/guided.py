"""The guided method: weigh the span model's brackets and tags inside the grammar's chart.

The tree is one that the grammar can build, so a function word keeps its phrase. Among those trees it maximises

    sum over rules of log(posterior) + sum over brackets of strength * (log_odds(probability) - log_odds(threshold))
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fwberkeley.function_phrases.find import KINDS, bracket_kinds
from fwberkeley.grammar.parser import GuidableParser, SpanScores
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods import confidence
from fwberkeley.methods.conditioning import conditioned
from fwberkeley.methods.confidence import SPAN_DOUBT, log_odds
from fwberkeley.methods.constrained import best_within
from fwberkeley.methods.result import Fallback, Parse
from fwberkeley.spans.decoding import all_spans, best_chains, span_index
from fwberkeley.spans.model import SpanModel
from fwberkeley.support.choices import Choice
from fwberkeley.treebank.tree import Bracket, SpanTree

# The constants were chosen on the dev parts of both corpora.
_UNLIKELY_TAG, _UNLIKELY_BRACKET = 0.02, 0.001
_UNDECIDED = 0.5  # stands in for the grammar's posterior where the grammar is not used
_SURE = 0.99
_TINY = np.finfo(np.float32).tiny


class Given(Choice):
    """What a sentence comes with: tags, or only words. Methods are tuned and compared on each."""

    TAGS = "tags"
    WORDS = "words"


@dataclass(frozen=True)
class Weights:
    """How far the span model counts against the grammar, from 0 to 1, for function-word phrases and other brackets."""

    function_words: float
    other_spans: float
    threshold: float  # the probability above which the span model is in favour of a bracket

    @property
    def use_grammar(self) -> bool:
        return min(self.function_words, self.other_spans) < 1


@dataclass(frozen=True)
class SpanMarginals:
    """The span model's probabilities for one sentence, summed over chains of labels."""

    sentence: Sentence
    best_tags: tuple[str, ...]
    tags: np.ndarray  # by word and tag
    brackets: np.ndarray  # by span and label
    function_word_brackets: np.ndarray  # the part of `brackets` in which the bracket is a function-word phrase
    phrases: np.ndarray  # by span and kind


class Guide:
    """A span model with a grammar. Marginals are computed apart from decoding, so that tuning can try many weights."""

    def __init__(self, parser: GuidableParser, span_model: SpanModel, *, is_adapted: bool = False) -> None:
        """`is_adapted` says that the span model has learnt from trees that the grammar has not seen."""
        self._parser, self._span_model, self._is_adapted = parser, span_model, is_adapted
        self._tags, self._chains = tuple(span_model.vocabulary.tags), span_model.vocabulary.chains
        self._labels = span_model.vocabulary.labels
        self._has_label = _incidence([{label for label, _ in chain} for chain in self._chains], self._labels)
        self._has_phrase = _incidence([{label for label, kind in each if kind} for each in self._chains], self._labels)
        self._has_kind = _incidence([{kind for _, kind in chain} for chain in self._chains], KINDS)

    def marginals(self, sentences: Sequence[Sentence]) -> Iterator[SpanMarginals]:
        """Run the span model, and yield its probabilities for each sentence."""
        for sentence, (best_tags, tags, chains) in zip(sentences, self._span_model.predict(sentences)):
            if sentence.constraints:
                chains = conditioned(chains, sentence, self._span_model)
            brackets, phrases = np.minimum(chains @ self._has_label, 1), np.minimum(chains @ self._has_kind, 1)
            yield SpanMarginals(sentence, best_tags, tags, brackets, chains @ self._has_phrase, phrases)

    def decode(self, marginals: SpanMarginals, weights: Weights) -> Parse:
        """Return a sentence's best parse under these weights. If the grammar finds none, the span model's is used."""
        if not weights.use_grammar:
            return self._from_spans_alone(marginals, weights.threshold)
        sentence, scores = marginals.sentence, self._scores(marginals, weights)
        words, given_tags = sentence.words, sentence.tags
        has_stray_tag = given_tags is not None and not self._parser.tags.issuperset(given_tags)
        if sentence.constraints:
            # What the span model found unlikely may be just what a constraint calls for.
            unpruned = scores._replace(tag_factors=marginals.tags, plausible=None)
            best = best_within(partial(self._parser.parse_within, words, scores=unpruned), sentence)
            found = [best] if best else []
        else:
            tags = None if has_stray_tag else given_tags
            found = self._parser.parse_guided(words, tags, scores)
            if not found and not tags:  # the likely tags allow no parse, so try all
                found = self._parser.parse_guided(words, None, scores._replace(tag_factors=marginals.tags))
        if not found:
            return replace(self._from_spans_alone(marginals, weights.threshold), fallback=Fallback.SPANS)
        scored: dict[SpanTree, tuple[float, ...]] = {}
        for each in found:  # stray tags take the place of the grammar's, which can make two trees one
            scored.setdefault(SpanTree(words, given_tags or each.tree.tags, each.tree.brackets), each.scores)
        trees = tuple(scored)
        if self._is_adapted and self._is_beyond_the_grammar(marginals, trees[0]):
            return self._from_spans_alone(marginals, weights.threshold)
        parse = self._with_confidence(marginals, trees[0], found[0].probabilities)
        fallback = Fallback.UNTAGGED if has_stray_tag else None
        return replace(parse, trees=trees, scores=tuple(scored.values()), fallback=fallback)

    def _is_beyond_the_grammar(self, marginals: SpanMarginals, tree: SpanTree) -> bool:
        """Tell whether the span model wants a label that the grammar lacks, or is sure that the tree is wrong."""
        likely = [label for label, most in zip(self._labels, marginals.brackets.max(0)) if most > _UNDECIDED]
        if not (self._parser.tags.issuperset(marginals.best_tags) and self._parser.labels.issuperset(likely)):
            return True
        own = np.array(self._of_brackets(marginals, tree))
        lacks_a_sure_one = (marginals.brackets > _SURE).sum() > (own > _SURE).sum()
        return not marginals.sentence.constraints and bool(lacks_a_sure_one or (own < 1 - _SURE).any())

    def _scores(self, marginals: SpanMarginals, weights: Weights) -> SpanScores:
        # A label such as NP is a function-word phrase over some spans only, so it takes some of each weight.
        tags, brackets = marginals.tags, marginals.brackets
        is_phrase = marginals.function_word_brackets / np.maximum(brackets, _TINY)
        strength = is_phrase * _strength(weights.function_words) + (1 - is_phrase) * _strength(weights.other_spans)
        bonuses = strength * (log_odds(brackets, SPAN_DOUBT) - float(log_odds(weights.threshold, 0)))
        likely_tags = tags * (tags >= np.minimum(tags.max(1, keepdims=True), _UNLIKELY_TAG))
        prunes = min(weights.function_words, weights.other_spans) > 0
        plausible = brackets > _UNLIKELY_BRACKET if prunes else None
        return SpanScores(self._tags, likely_tags, self._labels, bonuses, plausible)

    def _from_spans_alone(self, marginals: SpanMarginals, threshold: float) -> Parse:
        """Return the tree whose brackets have the most probability above the threshold, whatever the grammar says."""
        words = marginals.sentence.words
        chosen = best_chains(all_spans(len(words)), (marginals.brackets - threshold) @ self._has_label.T, len(words))
        brackets = [Bracket(start, end, label) for start, end, chain in chosen for label, _ in self._chains[chain]]
        return self.assess(marginals, SpanTree(words, marginals.best_tags, tuple(brackets)))

    def assess(self, marginals: SpanMarginals, tree: SpanTree) -> Parse:
        """Return any tree of the sentence with its probabilities, by the span model alone."""
        return self._with_confidence(marginals, tree, [_UNDECIDED] * len(tree.brackets))

    def _with_confidence(self, marginals: SpanMarginals, tree: SpanTree, from_grammar: Sequence[float]) -> Parse:
        return Parse(
            (tree,),
            probabilities=confidence.of_guided_brackets(self._of_brackets(marginals, tree), from_grammar),
            confidences=confidence.of_guided_phrases(_of_phrases(marginals, tree), from_grammar),
        )

    def _of_brackets(self, marginals: SpanMarginals, tree: SpanTree) -> list[float]:
        """Return the span model's probability of each of the tree's brackets."""
        length, labels = len(tree), self._labels
        return [
            marginals.brackets.item(span_index(start, end, length), labels.index(label)) if label in labels else 0.0
            for start, end, label in tree.brackets
        ]


def _of_phrases(marginals: SpanMarginals, tree: SpanTree) -> list[float]:
    """Return, for each bracket, the span model's probability of a phrase of its kind over its words, with any label."""
    return [
        marginals.phrases.item(span_index(start, end, len(tree)), KINDS.index(kind)) if kind else 0.0
        for (start, end, _), kind in zip(tree.brackets, bracket_kinds(tree))
    ]


def _incidence(rows: Sequence[set], columns: Sequence[str]) -> np.ndarray:
    return np.array([[column in row for column in columns] for row in rows], np.float32)


def _strength(weight: float) -> float:
    """Return the factor for the span model's log-odds, where the logarithm of a rule's posterior has 1.

    Even a weight of a half gives more than 1, since one disagreement shows in several rules. Past 6, F1 stops rising.
    """
    return 3 * weight / (1.5 - weight)


class Guided:
    """The guided method, with one set of weights for sentences that have tags and one for those that do not."""

    def __init__(self, guide: Guide, weights: Mapping[Given, Weights]) -> None:
        self._guide, self._weights = guide, weights

    def parse_batch(self, sentences: Sequence[Sentence]) -> Iterator[Parse]:
        for marginals in self._guide.marginals(sentences):
            yield self._guide.decode(marginals, self._weights[Given.TAGS if marginals.sentence.tags else Given.WORDS])
