"""Score a sentence's words under each substate."""

from typing import NamedTuple

import numpy as np

from fwberkeley.grammar.compiled.jit import kernel
from fwberkeley.grammar.signatures import CHINESE_TAGS, chinese_tag, signature
from fwberkeley.grammar.tables import Array, Tables

# A tag's least score, as a share of the word's best. As in the stock parser, any tag will do if nothing else parses.
_LAST_RESORT = 1e-18


class Emissions(NamedTuple):
    """P(word | substate), by word and substate, scaled so that each word's best is 1."""

    scores: Array
    log_scale: float  # what to add to a log probability for that scaling, if the tables have a `likelihood`


class WordScorer:
    """Scores words with a grammar's lexicon, an unknown word by its signature.

    With `chinese`, an unknown number, date or name has the probability 1 under its tag, as in the stock parser.
    """

    def __init__(self, tables: Tables, *, chinese: bool = False) -> None:
        self._table = table = tables.words
        self._known = {word: row for row, word in enumerate(table.known)}
        self._signatures = {name: row for row, name in enumerate(table.signatures, len(table.known))}
        self._label_of, self._floor = tables.label_of, _LAST_RESORT * tables.is_tag[tables.label_of]
        self._labels = len(tables.labels)

        tags = CHINESE_TAGS if chinese else ()
        self._chinese_rows = {tag: row for row, tag in enumerate(tags, len(table.priors))}
        of_tags = [np.flatnonzero(np.take(tables.labels, tables.label_of) == tag) for tag in tags]
        sizes, factors = list(map(len, of_tags)), tables.likelihood.word_factors if tables.likelihood else None
        self._lexicon = (
            np.pad(table.priors, (0, len(tags))),
            np.append(np.ones_like(table.priors) if factors is None else factors, np.ones(len(tags))),
            table.background,
            np.append(table.starts, table.starts[-1] + np.cumsum(sizes, dtype=int)),
            np.concatenate([table.substates, *of_tags], dtype=table.substates.dtype),
            np.pad(table.weights, (0, sum(sizes)), constant_values=1),
        )

    def emissions(self, words: tuple[str, ...], tag_factors: Array | None = None) -> Emissions:
        """Return the words' scores, times any `tag_factors[word, label]`."""
        rows = np.array([self._row(word, position == 0) for position, word in enumerate(words)])
        factors = np.ones((len(words), self._labels)) if tag_factors is None else tag_factors
        factors = np.ascontiguousarray(factors, np.float32)
        return Emissions(*_emissions(self._lexicon, rows, self._floor, self._label_of, factors))

    def _row(self, word: str, is_first: bool) -> int:
        if word in self._known:
            return self._known[word]
        if self._chinese_rows and (tag := chinese_tag(word)):
            return self._chinese_rows[tag]
        name = signature(self._table.signature_scheme, word, is_first, self._known)
        return self._signatures.get(name, len(self._table.priors) - 1)


@kernel
def _emissions(
    lexicon: tuple[Array, ...], rows: Array, floor: Array, label_of: Array, tag_factors: Array
) -> tuple[Array, float]:
    priors, word_factors, background, starts, substates, weights = lexicon
    result, scores, log_scale = np.empty((len(rows), len(floor)), np.float32), np.empty(len(floor)), 0.0
    for word, row in enumerate(rows):
        for substate in range(len(scores)):
            scores[substate] = priors[row] * background[substate]
        for entry in range(starts[row], starts[row + 1]):
            scores[substates[entry]] += weights[entry]
        best = scores.max() or 1.0
        for substate in range(len(scores)):
            scores[substate] = max(scores[substate] / best, floor[substate]) * tag_factors[word, label_of[substate]]
        best_allowed = scores.max()
        for substate in range(len(scores)):
            result[word, substate] = scores[substate] / best_allowed
        log_scale += np.log(word_factors[row] * best * best_allowed)
    return result, log_scale
