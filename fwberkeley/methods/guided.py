"""Weigh the span model's brackets and tags inside the grammar's chart.

The tree is one that the grammar can build, so a function word keeps its phrase. Of those it is the one with the highest
product of rule posteriors, each bracket counting for or against it by the span model's odds.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fwberkeley.function_phrases.find import KINDS, bracket_kinds
from fwberkeley.grammar.parser import GuidableParser, SpanScores
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods import confidence
from fwberkeley.methods.confidence import SPAN_DOUBT, log_odds
from fwberkeley.methods.result import Fallback, Parse
from fwberkeley.spans.decoding import all_spans, best_chains, span_index
from fwberkeley.spans.model import SpanModel, SpanPrediction
from fwberkeley.support.choices import Choice
from fwberkeley.treebank.tree import Bracket, SpanTree

# The constants were chosen on the dev parts of both corpora.
_UNLIKELY_TAG, _UNLIKELY_BRACKET = 0.02, 0.001
_UNDECIDED = 0.5  # stands in for the grammar's posterior where it is not asked


class Given(Choice):
    """What a sentence comes with. Methods are tuned and compared on each."""

    TAGS = "tags"
    WORDS = "words"


@dataclass(frozen=True)
class Weights:
    """The span model's share, from 0 to 1, for each sort of bracket; and the probability above which it wants one."""

    function_words: float
    other_spans: float
    threshold: float

    @property
    def heed_grammar(self) -> bool:
        return min(self.function_words, self.other_spans) < 1

    @property
    def heed_all_spans(self) -> bool:
        return min(self.function_words, self.other_spans) > 0


@dataclass(frozen=True)
class SpanMarginals:
    """What the span model makes of a sentence.

    The last three have a row for each span, and a column for each label or, in `phrases`, each kind.
    """

    sentence: Sentence
    best_tags: tuple[str, ...]
    tags: np.ndarray
    brackets: np.ndarray
    function_word_brackets: np.ndarray
    phrases: np.ndarray


class Guide:
    """Gathers evidence, and decodes it under any weights."""

    def __init__(self, parser: GuidableParser, span_model: SpanModel) -> None:
        self._parser, self._span_model = parser, span_model
        self.tags, self.words = parser.tags, parser.words
        self._tag_names, self._chains = tuple(span_model.vocabulary.tags), span_model.vocabulary.chains
        self._labels = tuple(dict.fromkeys(label for chain in self._chains for label, _ in chain))
        self._holds = self._incidence([{label for label, _ in chain} for chain in self._chains])
        self._holds_phrase = self._incidence([{label for label, kind in chain if kind} for chain in self._chains])
        kinds_by_chain = [{kind for _, kind in chain} for chain in self._chains]
        self._holds_kind = np.array([[kind in kinds for kind in KINDS] for kinds in kinds_by_chain], np.float32)

    def evidence(self, sentences: Sequence[Sentence]) -> Iterator[SpanMarginals]:
        for sentence, analysis in zip(sentences, self._span_model.predict(sentences)):
            yield self._evidence(sentence, analysis)

    def decode(self, evidence: SpanMarginals, weights: Weights) -> Parse:
        if not weights.heed_grammar:
            return self._from_spans_alone(evidence, weights.threshold)
        words, given_tags = evidence.sentence.words, evidence.sentence.tags
        has_stray_tag = given_tags is not None and not self.tags.issuperset(given_tags)
        tags, advice = None if has_stray_tag else given_tags, self._advice(evidence, weights)
        found = self._parser.parse_advised(words, tags, advice)
        if not found and not tags:  # with the likely tags, so any may do
            found = self._parser.parse_advised(words, None, replace(advice, tag_factors=evidence.tags))
        if not found:
            return replace(self._from_spans_alone(evidence, weights.threshold), fallback=Fallback.SPANS)
        tree = replace(found.tree, tags=given_tags or found.tree.tags)
        fallback = Fallback.UNTAGGED if has_stray_tag else None
        return self._with_chances(evidence, tree, found.probabilities, fallback)

    def _incidence(self, labels_by_chain: list[set[str]]) -> np.ndarray:
        return np.array([[label in labels for label in self._labels] for labels in labels_by_chain], np.float32)

    def _evidence(self, sentence: Sentence, analysis: SpanPrediction) -> SpanMarginals:
        return SpanMarginals(
            sentence,
            best_tags=analysis.tags,
            tags=analysis.tag_probabilities,
            brackets=np.minimum(analysis.chains @ self._holds, 1),
            function_word_brackets=analysis.chains @ self._holds_phrase,
            phrases=np.minimum(analysis.chains @ self._holds_kind, 1),
        )

    def _advice(self, evidence: SpanMarginals, weights: Weights) -> SpanScores:
        # A label such as NP is a function-word phrase over some spans only, so it takes some of each weight.
        is_phrase = evidence.function_word_brackets / np.maximum(evidence.brackets, np.finfo(np.float32).tiny)
        strength = is_phrase * _strength(weights.function_words) + (1 - is_phrase) * _strength(weights.other_spans)
        bonuses = strength * (log_odds(evidence.brackets, SPAN_DOUBT) - float(log_odds(weights.threshold, 0)))
        cutoff = np.minimum(evidence.tags.max(1, keepdims=True), _UNLIKELY_TAG)
        return SpanScores(
            tags=self._tag_names,
            tag_factors=np.where(evidence.tags >= cutoff, evidence.tags, 0),
            labels=self._labels,
            bonuses=bonuses,
            plausible=evidence.brackets > _UNLIKELY_BRACKET if weights.heed_all_spans else None,
        )

    def _with_chances(
        self, evidence: SpanMarginals, tree: SpanTree, posteriors: Sequence[float], fallback: Fallback | None
    ) -> Parse:
        probabilities = confidence.of_guided_brackets(self._of_brackets(evidence, tree.brackets), posteriors)
        confidences = confidence.of_guided_phrases(_of_phrases(evidence, tree), posteriors)
        return Parse((tree,), fallback, probabilities=probabilities, confidences=confidences)

    def _of_brackets(self, evidence: SpanMarginals, brackets: Iterable[Bracket]) -> np.ndarray:
        length, labels = len(evidence.sentence.words), self._labels
        return np.array(
            [
                evidence.brackets[span_index(start, end, length), labels.index(label)] if label in labels else 0
                for start, end, label in brackets
            ]
        )

    def _from_spans_alone(self, evidence: SpanMarginals, threshold: float) -> Parse:
        """The brackets that do not cross and have the most probability above the threshold."""
        words = evidence.sentence.words
        chosen = best_chains(all_spans(len(words)), (evidence.brackets - threshold) @ self._holds.T, len(words))
        brackets = [Bracket(start, end, label) for start, end, chain in chosen for label, _ in self._chains[chain]]
        probabilities = tuple(self._of_brackets(evidence, brackets).tolist())
        tree = SpanTree(words, evidence.best_tags, tuple(brackets))
        confidences = confidence.of_guided_phrases(_of_phrases(evidence, tree), [_UNDECIDED] * len(brackets))
        return Parse((tree,), probabilities=probabilities, confidences=confidences)


def _of_phrases(evidence: SpanMarginals, tree: SpanTree) -> list[float]:
    """For each bracket, the span model's probability of such a phrase over its words, with any label."""
    return [
        evidence.phrases[span_index(start, end, len(tree)), KINDS.index(kind)] if kind else 0.0
        for (start, end, _), kind in zip(tree.brackets, bracket_kinds(tree))
    ]


def _strength(share: float) -> float:
    """Of the span model's log-odds, next to the logarithm of a rule's posterior.

    Even an equal share is above 1, since one disagreement shows in several rules. Past 6, F1 no longer rises.
    """
    return 3 * share / (1.5 - share)


class Guided:
    batch_size = 32

    def __init__(self, guide: Guide, weights: Mapping[Given, Weights]) -> None:
        self._guide, self._weights = guide, weights
        self.tags, self.words = guide.tags, guide.words

    def parse_batch(self, sentences: Sequence[Sentence]) -> Iterator[Parse]:
        for evidence in self._guide.evidence(sentences):
            yield self._guide.decode(evidence, self._weights[Given.TAGS if evidence.sentence.tags else Given.WORDS])
