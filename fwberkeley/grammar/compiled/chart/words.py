"""Score a sentence's words under each substate."""

from collections.abc import Sequence

import numpy as np

from fwberkeley.grammar.compiled.indexing import runs
from fwberkeley.grammar.signatures import signature
from fwberkeley.grammar.tables import Array, Tables

# Next to a word's best score. As in the stock parser, a word can take any tag if nothing else gives a parse.
_LAST_RESORT = 1e-18


class WordScorer:
    def __init__(self, tables: Tables) -> None:
        self._table = table = tables.words
        self._known = dict(zip(table.known, range(len(table.known))))
        self._signatures = {name: row for row, name in enumerate(table.signatures, len(table.known))}
        self._sizes = np.diff(table.starts)
        self._floor = _LAST_RESORT * tables.is_tag[tables.label_of]

    def emissions(self, words: Sequence[str]) -> Array:
        """A row for each word, with P(word | substate) up to a factor."""
        table = self._table
        rows = np.array([self._row(word, position == 0) for position, word in enumerate(words)])
        result = np.outer(table.priors[rows], table.background)
        sizes = self._sizes[rows]
        own = runs(table.starts[rows], sizes)
        result[np.repeat(np.arange(len(rows)), sizes), table.substates[own]] += table.weights[own]
        best = result.max(1, keepdims=True)
        return np.maximum(result / np.where(best > 0, best, 1), self._floor)

    def _row(self, word: str, is_first: bool) -> int:
        if word in self._known:
            return self._known[word]
        name = signature(self._table.signature_scheme, word, is_first, self._known)
        return self._signatures.get(name, len(self._table.priors) - 1)
