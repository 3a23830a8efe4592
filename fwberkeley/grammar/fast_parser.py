"""The fast engine's parser. It turns a sentence into arrays for the compiled chart, and the result into trees."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from operator import itemgetter

import numpy as np

from fwberkeley.constraints.constraint import Constraint
from fwberkeley.grammar.compiled.chart.decoding import Hypergraph, Trees, best_trees, hypergraph_of
from fwberkeley.grammar.compiled.chart.first_pass import complete_allowed
from fwberkeley.grammar.compiled.chart.forest import product_of
from fwberkeley.grammar.compiled.chart.lexicon import Emissions, WordScorer
from fwberkeley.grammar.compiled.chart.likelihood import tree_log_likelihoods, tree_rules
from fwberkeley.grammar.compiled.chart.limits import Limits, no_limits
from fwberkeley.grammar.compiled.chart.passes import CoarseToFine
from fwberkeley.grammar.constraining import Constrainer
from fwberkeley.grammar.options import ParserModes, Score
from fwberkeley.grammar.parser import Candidate, GrammarFile, SpanScores
from fwberkeley.grammar.table_cache import tables_of
from fwberkeley.grammar.tables import Array, Tables
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.tree import SpanTree, shared_bracket

_REFUSED_OPTIONS = {"--variational", "--substates"}
# If pruning leaves too few trees, a sentence is tried again, with the thresholds' logarithms times the next of these.
_LENIENCIES, _ACCURATE_LENIENCIES = (1.0, 2.0, 3.0), (1.5, 3.0)
# Derivations that differ only in labels that are not shown give one tree. So a list may need this many times as many.
_SURPLUSES = (1, 2, 8, 64)


class FastParser:
    """A `GuidableParser` for one grammar, or for the product of several."""

    def __init__(self, grammars: Sequence[GrammarFile], modes: ParserModes) -> None:
        if refused := [option for option in modes.options() if option in _REFUSED_OPTIONS]:
            raise FwberkeleyError(f"The fast engine cannot honour {refused[0]}. Use --engine berkeley.")
        if len(grammars) > 1 and (modes.viterbi or modes.needs_likelihoods):
            raise FwberkeleyError("A product of grammars has no likelihoods and no Viterbi mode.")
        tables, *others = (tables_of(each, with_likelihood=modes.needs_likelihoods) for each in grammars)
        for grammar, other in zip(grammars[1:], others):
            if other.labels != tables.labels:
                raise FwberkeleyError(
                    f"{grammar.name} cannot be multiplied with {grammars[0].name}: "
                    "a product needs grammars from the same trees."
                )
        self._scorers = [WordScorer(each, chinese=modes.chinese) for each in (tables, *others)]
        self._searches = [CoarseToFine(each, viterbi=modes.viterbi) for each in (tables, *others)]
        self._modes, self._rules = modes, tree_rules(tables) if modes.needs_likelihoods else None
        self._leniencies = _ACCURATE_LENIENCIES if modes.accurate else _LENIENCIES
        self._is_tag, self._between, self._parts = tables.is_tag.tolist(), tables.between, _binarisation_labels(tables)
        names = [_name_in_tree(label, is_tag, modes) for label, is_tag in zip(tables.labels, self._is_tag)]
        self._names = ("", *names[1:])  # the root is no bracket
        self._tag_numbers = {label: number for number, label in enumerate(tables.labels) if self._is_tag[number]}
        self._one_hot = np.eye(len(self._names), dtype=np.float32)
        self._label_matrix = lru_cache(self._build_label_matrix)
        self.tags, self.words = frozenset(self._tag_numbers), frozenset(tables.words.known)
        self.labels, self._constrainer = tables.phrase_labels(), Constrainer(tables, self._names)

    def parse(self, words: tuple[str, ...], tags: tuple[str, ...] | None = None) -> list[Candidate]:
        if tags and not self.tags.issuperset(tags):
            return []
        return self._search(words, self._fixed_tags(tags) if tags else None, None, no_limits(len(words)))

    def parse_guided(self, words: tuple[str, ...], tags: tuple[str, ...] | None, scores: SpanScores) -> list[Candidate]:
        if tags and not self.tags.issuperset(tags):
            return []
        tag_factors = self._fixed_tags(tags) if tags else scores.tag_factors @ self._label_matrix(scores.tags, True)
        return self._search(words, tag_factors, scores, no_limits(len(words)))

    def parse_within(
        self, words: tuple[str, ...], constraints: Sequence[Constraint], scores: SpanScores | None = None
    ) -> Candidate | None:
        any_tag = np.ones((len(words), len(self._names)), np.float32)
        tag_factors = scores.tag_factors @ self._label_matrix(scores.tags, True) if scores else any_tag
        tag_factors = self._constrainer.tag_factors(constraints, tag_factors)
        if not tag_factors.any(1).all():
            return None
        found = self._search(words, tag_factors, scores, self._constrainer.limits(constraints, len(words)))
        return found[0] if found else None

    def _search(
        self, words: tuple[str, ...], tag_factors: Array | None, scores: SpanScores | None, limits: Limits
    ) -> list[Candidate]:
        """Return the best trees of plausible brackets, or else in the whole chart, pruning less at each try."""
        attempts: list[tuple[Array | None, float]] = [(None, leniency) for leniency in self._leniencies]
        if scores is None:
            bonuses = np.zeros((len(limits.table_of), len(self._names)), np.float32)
        else:
            to_phrases = self._label_matrix(scores.labels, False)
            bonuses = scores.bonuses @ to_phrases
            if scores.plausible is not None and tag_factors is not None:
                allowed = scores.plausible.astype(np.float32) @ to_phrases > 0
                complete_allowed(allowed, len(words), self._parts, tag_factors)
                attempts.insert(0, (allowed, self._leniencies[0]))
        emissions = [scorer.emissions(words, tag_factors) for scorer in self._scorers]
        found: list[Candidate] = []
        for cells, leniency in attempts:
            forests = [search.forest(own, cells, leniency, limits) for search, own in zip(self._searches, emissions)]
            edges = product_of([forest.edges for forest in forests])
            graph = hypergraph_of(edges, len(words), self._between, bonuses, limits)
            wider = self._distinct_trees(words, graph, emissions[0], forests[0].log_likelihood)
            if len(wider) > len(found):  # a list starts with the tree that is given when only one is asked for
                found = _starting_with(found[0], wider) if found else wider
            if len(found) >= self._modes.kbest:
                break
        return found[: self._modes.kbest]

    def _distinct_trees(
        self, words: tuple[str, ...], graph: Hypergraph, emissions: Emissions, log_likelihood: float
    ) -> list[Candidate]:
        """Return at least as many of the graph's best trees as were asked for, if it has them, and none twice."""
        for surplus in _SURPLUSES:
            trees = best_trees(graph, self._modes.kbest * surplus)
            candidates = self._candidates(words, trees, self._scores(trees, emissions, log_likelihood))
            if len(candidates) >= self._modes.kbest or len(trees.scores) < self._modes.kbest * surplus:
                break
        return candidates

    def _candidates(self, words: tuple[str, ...], trees: Trees, scores: list[tuple[float, ...]]) -> list[Candidate]:
        """Return each distinct tree as it is shown. The best max-rule tree also gets its brackets' posteriors."""
        names, is_tag, nodes = self._names, self._is_tag, trees.nodes.tolist()
        tags = [names[label] if is_tag[label] else None for _, _, label, _ in nodes]
        brackets = [
            shared_bracket(start, end, names[label]) if names[label] and not is_tag[label] else None
            for start, end, label, _ in nodes
        ]
        distinct: dict[SpanTree, Candidate] = {}
        for members, own_scores in zip(trees.as_lists(), scores):
            pick = itemgetter(*members)
            tree = SpanTree(words, tuple(filter(None, pick(tags))), tuple(filter(None, pick(brackets))))
            has_posteriors = not distinct and not self._modes.viterbi
            posteriors = [min(1.0, nodes[each][3]) for each in members if brackets[each]] if has_posteriors else []
            distinct.setdefault(tree, Candidate(tree, own_scores, tuple(posteriors)))
        return list(distinct.values())

    def _scores(self, trees: Trees, emissions: Emissions, of_sentence: float) -> list[tuple[float, ...]]:
        """Return the scores that were asked for, for each tree. In Viterbi mode, a tree stands for its derivation."""
        if not self._modes.scores or not len(trees.scores):
            return [()] * len(trees.scores)
        of_trees = of_sentences = np.full(len(trees.scores), of_sentence)
        if self._rules and not self._modes.viterbi:
            of_trees = tree_log_likelihoods(self._rules, trees, emissions.scores) + emissions.log_scale
        measures = {
            Score.TREE_LIKELIHOOD: of_trees,
            Score.SENTENCE_LIKELIHOOD: of_sentences,
            Score.CONFIDENCE: of_trees - of_sentences,
            Score.MODEL_SCORE: of_trees if self._modes.viterbi else trees.scores,
        }
        return list(zip(*(measures[score].tolist() for score in self._modes.scores)))

    def _fixed_tags(self, tags: tuple[str, ...]) -> Array:
        """Return factors, by word and label, that leave each word only its given tag."""
        return self._one_hot[[self._tag_numbers[tag] for tag in tags]]

    def _build_label_matrix(self, names: tuple[str, ...], of_tags: bool) -> Array:
        """Return the 0/1 matrix that maps columns for `names` to the grammar's tags, or phrases, of those names."""
        return (np.equal.outer(names, self._names) & np.equal(self._is_tag, of_tags)).astype(np.float32)


def _starting_with(best: Candidate, candidates: list[Candidate]) -> list[Candidate]:
    """Return the candidates with the tree of `best` first, and with its posteriors."""
    same = [each for each in candidates if each.tree == best.tree] or [best]
    return [replace(same[0], probabilities=best.probabilities), *(each for each in candidates if each is not same[0])]


def _name_in_tree(label: str, is_tag: bool, modes: ParserModes) -> str:
    """Return a grammar's label as a tree shows it, or the empty string if its node is left out."""
    label = label.removesuffix("^g")  # which sets a phrase apart from a tag of the same name
    if modes.binarize:
        return label
    if label.startswith("@") and not is_tag:
        return ""
    if modes.function_labels:
        return label
    annotation = "[=^]" if label.startswith("-") else "[-=^]"
    return label[0] + re.split(annotation, label[1:])[0]


def _binarisation_labels(tables: Tables) -> Array:
    """Return a row for each label like `@NP`: it, its phrase's label, and whether it can be a left or right child."""
    is_left, is_right = tables.can_be_child()
    rows = [
        (part, tables.labels.index(label[1:]), is_left[part], is_right[part])
        for part, label in enumerate(tables.labels)
        if label.startswith("@") and label[1:] in tables.labels and not tables.is_tag[part]
    ]
    return np.array(rows, np.int64).reshape(-1, 4)
