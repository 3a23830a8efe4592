"""The fast engine's parser. It turns a sentence into arrays for the compiled chart, and the result into a tree."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fwberkeley.constraints.constraint import Constraint
from fwberkeley.grammar.compiled.chart.first_pass import complete_allowed
from fwberkeley.grammar.compiled.chart.forest import best_tree, product_of
from fwberkeley.grammar.compiled.chart.limits import Limits, no_limits
from fwberkeley.grammar.compiled.chart.passes import CoarseToFine
from fwberkeley.grammar.constraining import Constrainer
from fwberkeley.grammar.options import ParserModes
from fwberkeley.grammar.parser import Candidate, GrammarFile, SpanScores
from fwberkeley.grammar.table_cache import tables_of
from fwberkeley.grammar.tables import ROOT_LABEL, Array, Tables
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.tree import Bracket, SpanTree

_HONOURED_OPTIONS = {"--accurate", "--binarize", "--function-labels"}
# A sentence that pruning loses is tried again, with the thresholds' logarithms times the next of these.
_LENIENCIES, _ACCURATE_LENIENCIES = (1.0, 2.0, 3.0), (1.5, 3.0)


class FastParser:
    """A `GuidableParser` for one grammar, or for the product of several."""

    def __init__(self, grammars: Sequence[GrammarFile], modes: ParserModes) -> None:
        for option in modes.options():
            if option not in _HONOURED_OPTIONS:
                raise FwberkeleyError(f"The fast engine cannot honour {option}. Use --engine berkeley.")
        tables, *others = map(tables_of, grammars)
        for grammar, other in zip(grammars[1:], others):
            if other.labels != tables.labels:
                raise FwberkeleyError(
                    f"{grammar.name} cannot be multiplied with {grammars[0].name}: "
                    "a product needs grammars from the same trees."
                )
        self._searches = [CoarseToFine(each) for each in (tables, *others)]
        self._leniencies = _ACCURATE_LENIENCIES if modes.accurate else _LENIENCIES
        self._is_tag, self._between, self._parts = tables.is_tag.tolist(), tables.between, _binarisation_labels(tables)
        self._names = tuple(_name_in_tree(label, is_tag, modes) for label, is_tag in zip(tables.labels, self._is_tag))
        self._tag_numbers = {label: number for number, label in enumerate(tables.labels) if self._is_tag[number]}
        self._one_hot = np.eye(len(self._names), dtype=np.float32)
        self._label_matrix = lru_cache(self._build_label_matrix)
        self.tags, self.words = frozenset(self._tag_numbers), frozenset(tables.words.known)
        self.labels, self._constrainer = tables.phrase_labels(), Constrainer(tables, self._names)

    def parse(self, words: tuple[str, ...], tags: tuple[str, ...] | None = None) -> list[Candidate]:
        if tags and not self.tags.issuperset(tags):
            return []
        found = self._search(words, self._fixed_tags(tags) if tags else None, None, no_limits(len(words)))
        return [found] if found else []

    def parse_guided(
        self, words: tuple[str, ...], tags: tuple[str, ...] | None, scores: SpanScores
    ) -> Candidate | None:
        if tags and not self.tags.issuperset(tags):
            return None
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
        return self._search(words, tag_factors, scores, self._constrainer.limits(constraints, len(words)))

    def _search(
        self, words: tuple[str, ...], tag_factors: Array | None, scores: SpanScores | None, limits: Limits
    ) -> Candidate | None:
        """Return the best tree of plausible brackets, or else in the whole chart, pruning less at each try."""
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
        for cells, leniency in attempts:
            forests = [search.forest(words, tag_factors, cells, leniency, limits) for search in self._searches]
            if nodes := best_tree(product_of(forests), len(words), self._between, bonuses, limits):
                return self._candidate(words, nodes[1:])  # the first is the root
        return None

    def _candidate(self, words: tuple[str, ...], nodes: list[tuple[int, int, int, float]]) -> Candidate:
        tags, brackets, posteriors = [], [], []
        for start, end, label, posterior in nodes:
            name = self._names[label]
            if self._is_tag[label]:
                tags.append(name)
            elif name:
                brackets.append(Bracket(start, end, name))
                posteriors.append(posterior)
        return Candidate(SpanTree(words, tuple(tags), tuple(brackets)), probabilities=tuple(posteriors))

    def _fixed_tags(self, tags: tuple[str, ...]) -> Array:
        """Return factors, by word and label, that leave each word only its given tag."""
        return self._one_hot[[self._tag_numbers[tag] for tag in tags]]

    def _build_label_matrix(self, names: tuple[str, ...], of_tags: bool) -> Array:
        """Return the 0/1 matrix that maps columns for `names` to the grammar's tags, or phrases, of those names."""
        matrix = np.equal.outer(names, self._names) & np.equal(self._is_tag, of_tags)
        matrix[:, ROOT_LABEL] = False
        return matrix.astype(np.float32)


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
