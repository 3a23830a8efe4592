"""Score a sentence's words under each substate."""

from collections.abc import Sequence

import numpy as np

from fwberkeley.grammar.compiled.jit import kernel
from fwberkeley.grammar.signatures import signature
from fwberkeley.grammar.tables import Array, Tables

# A tag's least score, as a share of the word's best. As in the stock parser, any tag will do if nothing else parses.
_LAST_RESORT = 1e-18


class WordScorer:
    """Scores words with a grammar's lexicon, an unknown word by its signature."""

    def __init__(self, tables: Tables) -> None:
        self._table = table = tables.words
        self._known = dict(zip(table.known, range(len(table.known))))
        self._signatures = {name: row for row, name in enumerate(table.signatures, len(table.known))}
        self._lexicon = table.priors, table.background, table.starts, table.substates, table.weights
        self._label_of, self._floor = tables.label_of, _LAST_RESORT * tables.is_tag[tables.label_of]
        self._labels = len(tables.labels)

    def emissions(self, words: Sequence[str], tag_factors: Array | None = None) -> Array:
        """Return P(word | substate) times any `tag_factors[word, label]`, scaled so that each word's best is 1."""
        rows = np.array([self._row(word, position == 0) for position, word in enumerate(words)])
        factors = np.ones((len(words), self._labels)) if tag_factors is None else tag_factors
        return _emissions(self._lexicon, rows, self._floor, self._label_of, np.ascontiguousarray(factors, np.float32))

    def _row(self, word: str, is_first: bool) -> int:
        if word in self._known:
            return self._known[word]
        name = signature(self._table.signature_scheme, word, is_first, self._known)
        return self._signatures.get(name, len(self._table.priors) - 1)


@kernel
def _emissions(lexicon: tuple[Array, ...], rows: Array, floor: Array, label_of: Array, tag_factors: Array) -> Array:
    priors, background, starts, substates, weights = lexicon
    result, scores = np.empty((len(rows), len(floor)), np.float32), np.empty(len(floor))
    for word, row in enumerate(rows):
        for substate in range(len(scores)):
            scores[substate] = priors[row] * background[substate]
        for entry in range(starts[row], starts[row + 1]):
            scores[substates[entry]] += weights[entry]
        best = scores.max() or 1.0
        for substate in range(len(scores)):
            scores[substate] = max(scores[substate] / best, floor[substate]) * tag_factors[word, label_of[substate]]
        best = scores.max()
        for substate in range(len(scores)):
            result[word, substate] = scores[substate] / best
    return result
