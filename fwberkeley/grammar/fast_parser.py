"""The fast engine's parser."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from fwberkeley.grammar.compiled.chart.first_pass import complete_allowed
from fwberkeley.grammar.compiled.chart.max_rule import best_tree
from fwberkeley.grammar.compiled.chart.passes import CoarseToFine, product_of
from fwberkeley.grammar.labels import Labels
from fwberkeley.grammar.options import ParserModes
from fwberkeley.grammar.parser import Candidate, GrammarFile, SpanScores
from fwberkeley.grammar.table_cache import tables_of
from fwberkeley.grammar.tables import Array
from fwberkeley.support.errors import FwberkeleyError

_HONOURED_OPTIONS = {"--accurate", "--binarize", "--function-labels"}
# A sentence that pruning loses is tried again, with the thresholds' logarithms times the next of these.
_LENIENCIES, _ACCURATE_LENIENCIES = (1.0, 2.0, 3.0), (1.5, 3.0)


class FastParser:
    """A `GuidableParser` for one grammar, or for the product of several."""

    batch_size = 16

    def __init__(self, grammars: Sequence[GrammarFile], modes: ParserModes) -> None:
        _check_modes(modes)
        tables, *others = map(tables_of, grammars)
        for grammar, other in zip(grammars[1:], others):
            if other.labels != tables.labels:
                raise FwberkeleyError(
                    f"{grammar.name} cannot be multiplied with {grammars[0].name}: "
                    "a product needs grammars from the same trees."
                )
        self._searches = [CoarseToFine(each) for each in (tables, *others)]
        self._leniencies = _ACCURATE_LENIENCIES if modes.accurate else _LENIENCIES
        self._labels, self._between = Labels(tables, modes), tables.between
        self._places_among = lru_cache(self._labels.places_among)
        self.tags, self.words = frozenset(self._labels.tag_numbers), frozenset(tables.words.known)

    def parse(self, words: tuple[str, ...], tags: tuple[str, ...] | None = None) -> list[Candidate]:
        if tags and not self.tags.issuperset(tags):
            return []
        found = self._search(words, self._only(tags) if tags else None, self._no_bonuses(len(words)), None)
        return [found] if found else []

    def parse_advised(
        self, words: tuple[str, ...], tags: tuple[str, ...] | None, advice: SpanScores
    ) -> Candidate | None:
        if tags and not self.tags.issuperset(tags):
            return None
        tag_factors = self._only(tags) if tags else self._by_label(advice.tag_factors, advice.tags, of_tags=True)
        bonuses = self._by_label(advice.bonuses, advice.labels, of_tags=False)
        allowed = None
        if advice.plausible is not None:
            allowed = self._by_label(advice.plausible, advice.labels, of_tags=False)
            complete_allowed(allowed, len(words), self._labels.parts, tag_factors)
        return self._search(words, tag_factors, bonuses, allowed)

    def _search(
        self, words: tuple[str, ...], tag_factors: Array | None, bonuses: Array, allowed: Array | None
    ) -> Candidate | None:
        attempts: list[tuple[Array | None, float]] = [(None, leniency) for leniency in self._leniencies]
        if allowed is not None:
            attempts.insert(0, (allowed, self._leniencies[0]))
        for cells, leniency in attempts:
            edges = product_of([search.forest(words, tag_factors, cells, leniency) for search in self._searches])
            if nodes := best_tree(edges, len(words), self._between, bonuses):
                tree, posteriors = self._labels.tree(words, nodes)
                return Candidate(tree, probabilities=posteriors)
        return None

    def _only(self, tags: tuple[str, ...]) -> Array:
        factors = np.zeros((len(tags), self._labels.count), np.float32)
        factors[np.arange(len(tags)), [self._labels.tag_numbers[tag] for tag in tags]] = 1
        return factors

    def _no_bonuses(self, length: int) -> Array:
        return np.zeros((length * (length + 1) // 2, self._labels.count), np.float32)

    def _by_label(self, values: Array, names: tuple[str, ...], *, of_tags: bool) -> Array:
        """With a column for each of the grammar's labels, and not for each of `names`."""
        labels, places = self._places_among(names, of_tags=of_tags)
        result = np.zeros((len(values), self._labels.count), values.dtype)
        result[:, labels] = values[:, places]
        return result


def _check_modes(modes: ParserModes) -> None:
    for option in modes.options():
        if option not in _HONOURED_OPTIONS:
            raise FwberkeleyError(f"The fast engine cannot honour {option}. Use --engine berkeley.")
