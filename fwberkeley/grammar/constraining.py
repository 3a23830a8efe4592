"""Turn constraints on a sentence into limits on the fast engine's chart."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from fwberkeley.constraints.constraint import Constraint, Demand, allow_chain, phrases_by_span
from fwberkeley.grammar.compiled.chart.limits import Limits
from fwberkeley.grammar.tables import NO_LABEL, ROOT_LABEL, Array, Tables

_BLOCKED, _NO_PHRASE = 1, 2  # the tables that follow the one of free cells
_NO_PHRASE_AT_ALL = Constraint(0, 0, Demand.NO_PHRASE)
_LEAST_FACTOR = 1e-6  # for a required tag that another model rules out


class Constrainer:
    """Knows which phrases each unary chain of one grammar shows. `names` has each label as a tree shows it."""

    def __init__(self, tables: Tables, names: Sequence[str]) -> None:
        self._names, self._is_tag, self._size = np.array(names), tables.is_tag, len(names)
        self._tables = tables
        self._table = lru_cache(256)(self._build_table)

    def limits(self, constraints: Sequence[Constraint], length: int) -> Limits:
        """Return the limits that leave only trees with the required phrases, and without the forbidden ones."""
        starts, ends = np.triu_indices(length + 1, 1)
        table_of = np.zeros(len(starts), np.uint32)
        tables = [self._table(()), np.zeros((self._size, self._size), bool), self._table((_NO_PHRASE_AT_ALL,))]
        for (start, end), own in phrases_by_span(constraints).items():
            table_of[(starts == start) & (ends == end)] = len(tables)
            tables.append(self._table(tuple(each._replace(start=0, end=0, function_word=None) for each in own)))
        for each in constraints:
            if (word := each.function_word) is not None:  # which must be a child of the phrase
                is_within = (each.start <= starts) & (ends <= each.end) & (ends - starts < each.end - each.start)
                table_of[is_within & (starts <= word) & (word < ends)] = _NO_PHRASE
        for start, end in {each.span for each in constraints if each.is_barrier and not each.is_on_tags}:
            table_of[(starts < start) & (start < ends) & (ends < end)] = _BLOCKED
            table_of[(start < starts) & (starts < end) & (end < ends)] = _BLOCKED
        return Limits(table_of, np.stack(tables))

    def tag_factors(self, constraints: Sequence[Constraint], factors: Array) -> Array:
        """Return the factors, by word and label, with zero for each tag that the constraints rule out."""
        result = factors * self._is_tag
        for each in constraints:
            if each.demand == Demand.WORD and each.labels:
                result[each.start] = np.maximum(result[each.start], _LEAST_FACTOR)
        for each in constraints:
            if each.is_on_tags and each.labels:
                is_named = np.isin(self._names, each.labels)
                result[each.start] *= self._is_tag & (is_named if each.demand == Demand.WORD else ~is_named)
        return result

    def _build_table(self, own: tuple[Constraint, ...]) -> Array:
        """Return, by top and bottom label, whether that chain meets the constraints on one stretch."""
        table = np.zeros((self._size, self._size), bool)
        for ends, chain in self._chains.items():
            table[ends] = allow_chain(own, chain)
        return table

    @cached_property
    def _chains(self) -> dict[tuple[int, int], list[str]]:
        """The phrases that each unary chain shows, by its top and bottom label. A label that stands alone is both."""
        tables = self._tables
        shown = np.where(self._is_tag, "", self._names).tolist()
        shown[ROOT_LABEL] = shown[NO_LABEL] = ""
        rules = np.unique(tables.label_of[tables.unary.substates], axis=0).tolist()
        chains = {(top, bottom): [top, tables.between[top, bottom], bottom] for top, bottom in rules}
        chains |= {(label, label): [label] for label in range(self._size)}
        return {ends: [shown[label] for label in labels if shown[label]] for ends, labels in chains.items()}
