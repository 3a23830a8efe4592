"""Have the jar read a `.gr` out into `Tables`."""

from collections.abc import Iterable
from functools import partial
from itertools import chain

import jpype
import numpy as np

from fwberkeley.grammar.jar.grammar_file import labels_of, load_grammar, rectangular_scores, rule_labels
from fwberkeley.grammar.jar.jvm import Classes, JavaObject, calling_java, field_value, keys_of
from fwberkeley.grammar.parser import GrammarFile
from fwberkeley.grammar.signatures import SCHEMES
from fwberkeley.grammar.tables import (
    FAINT_PRIOR,
    NO_LABEL,
    Array,
    LikelihoodTable,
    RuleTable,
    Tables,
    WordTable,
    expected_counts,
)
from fwberkeley.support.errors import FwberkeleyError

# By the number of children. The stock parser ignores binary rules below this, but not closed unary ones.
_SMALLEST_WEIGHT = {1: 1e-20, 2: 1e-10}


def read_tables(file: GrammarFile) -> Tables:
    classes = Classes()
    with calling_java():
        data = load_grammar(classes, file)
        grammar, lexicon = data.getGrammar(), data.getLexicon()
        if problem := _unsupported(classes, lexicon):
            raise FwberkeleyError(f"The fast engine cannot honour {problem} of {file.name}. Use --engine berkeley.")
        labels = range(grammar.numStates)
        sizes = np.array(grammar.numSubStates, np.int64)
        first = np.cumsum(sizes) - sizes
        binary_rules = chain.from_iterable(map(grammar.splitRulesWithP, labels))
        closed_rules = chain.from_iterable(map(grammar.getClosedSumUnaryRulesByParent, labels))
        unary_rules = (rule for rule in closed_rules if rule.parentState != rule.childState)
        plain_rules = chain.from_iterable(map(grammar.getUnaryRulesByParent, labels))
        plain_unary = _rules(classes, grammar, plain_rules, first, children=1)
        binary = _rules(classes, grammar, binary_rules, first, children=2)
        unary = _rules(classes, grammar, unary_rules, first, children=1)
        reader = _LexiconReader(lexicon, sizes, first)
        words = reader.table()
        return Tables(
            labels=labels_of(data),
            is_tag=np.array([label > 0 and not grammar.isGrammarTag(label) for label in labels]),
            label_of=np.repeat(labels, sizes),
            ancestors=_ancestors(grammar, sizes, first),
            counts=expected_counts(binary, unary, sizes.sum()),
            binary=binary,
            unary=unary,
            between=np.array(field_value(grammar, "closedSumPaths")).clip(NO_LABEL, labels[-1]),  # none is -1
            words=words,
            likelihood=LikelihoodTable(plain_unary, reader.word_factors(words)),
        )


def _unsupported(classes: Classes, lexicon: JavaObject) -> str | None:
    if lexicon.getClass() != classes["SophisticatedLexicon"].class_:
        return f"the {lexicon.getClass().getSimpleName()}"
    if field_value(lexicon, "isConditional"):
        return "the conditional lexicon"
    if (scheme := field_value(lexicon, "unknownLevel")) not in SCHEMES:
        return f"the unknown-word level {scheme}"
    return None


def _rules(
    classes: Classes, grammar: JavaObject, rules: Iterable[JavaObject], first: Array, children: int
) -> RuleTable:
    substates, weights = [np.empty((0, children + 1), np.int64)], [np.empty(0)]
    for rule in rules:
        scores = np.moveaxis(rectangular_scores(classes, grammar, rule), -1, 0)
        if children == 2:
            rule.scores = None  # all of a large grammar's, with their zeros, would not fit in memory
        is_kept = scores >= _SMALLEST_WEIGHT[children]
        substates.append(np.argwhere(is_kept) + first.take(rule_labels(rule)))
        weights.append(scores[is_kept])
    return RuleTable(np.concatenate(substates).astype(np.int32), np.concatenate(weights).astype(np.float32))


def _ancestors(grammar: JavaObject, sizes: Array, first: Array) -> Array:
    cycles = max(tree.getDepth() for tree in grammar.splitTrees) - 1
    result = np.tile(np.arange(sizes.sum()), (cycles + 1, 1))
    for start, history in zip(first, grammar.splitTrees):
        for cycle in range(cycles):
            for ancestor in history.getAtDepth(cycle):
                family = start + np.array([int(substate) for substate in ancestor.getYield()])
                result[cycle, family] = family.min()
    return result


class _LexiconReader:
    """Turns a Java lexicon's counts into smoothed P(word | substate), by Bayes' rule."""

    def __init__(self, lexicon: JavaObject, sizes: Array, first: Array) -> None:
        self._lexicon, self._sizes, self._first = lexicon, sizes, first
        self._field = partial(field_value, lexicon)
        self._tags = [tag for tag, words in enumerate(self._field("wordToTagCounters")) if words is not None]
        self._to_emissions = {tag: self._emission_matrix(tag) for tag in self._tags}

    def table(self) -> WordTable:
        words, word_rows, word_substates, word_weights = self._entries("wordToTagCounters")
        signatures, rows, substates, weights = self._entries("unseenWordToTagCounters")
        rows = np.concatenate([word_rows, rows + len(words)])
        order = np.argsort(rows, kind="stable")
        return WordTable(
            known=words,
            signatures=signatures,
            signature_scheme=int(self._field("unknownLevel")),
            priors=self._priors(words, len(signatures)),
            starts=np.searchsorted(rows[order], np.arange(len(words) + len(signatures) + 2)),
            substates=np.concatenate([word_substates, substates])[order].astype(np.int16),
            weights=np.concatenate([word_weights, weights])[order].astype(np.float32),
            background=self._background(),
        )

    def word_factors(self, table: WordTable) -> Array:
        """Return for each row of the table the factor that makes its scores true probabilities."""
        counts = np.append(self._counts([*table.known, *table.signatures]), 0)
        occurrences = np.where(np.arange(len(counts)) < len(table.known), counts, 1)
        return occurrences / (counts + table.priors)

    def _counts(self, words: list[str]) -> Array:
        return np.array(list(map(self._lexicon.getWordCounter().getCount, words)))

    def _entries(self, name: str) -> tuple[list[str], Array, Array, Array]:
        """Read a table of counts. Return its words or signatures, and each weight's row, substate and value."""
        numbers: dict[str, int] = {}
        rows, substates, weights = [], [], []
        for tag in self._tags:
            by_name = self._field(name)[tag]
            counts = np.asarray(memoryview(by_name.values().toArray(jpype.JArray(jpype.JDouble, 2)(0))))
            emissions = counts @ self._to_emissions[tag]
            entry, substate = np.nonzero(emissions)
            rows.append(np.array([numbers.setdefault(each, len(numbers)) for each in keys_of(by_name)])[entry])
            substates.append(substate + self._first[tag])
            weights.append(emissions[entry, substate])
        return list(numbers), np.concatenate(rows), np.concatenate(substates), np.concatenate(weights)

    def _priors(self, words: list[str], signatures: int) -> Array:
        """Return the prior's weight for each word, for each signature, and last for a signature never seen."""
        for_unknown, for_rare = self._field("smooth")
        is_well_known = self._counts(words) > float(self._field("smoothInUnknownsThreshold"))
        return np.concatenate([np.where(is_well_known, FAINT_PRIOR, for_rare), np.full(signatures + 1, for_unknown)])

    def _background(self) -> Array:
        result = np.zeros(self._sizes.sum())
        rare_tokens = float(self._field("totalUnseenTokens"))
        for tag in self._tags:
            counts = np.array(self._field("unseenTagCounter")[tag])
            shares = counts / rare_tokens if rare_tokens else np.ones_like(counts)
            result[self._first[tag] : self._first[tag] + self._sizes[tag]] = shares @ self._to_emissions[tag]
        return result

    def _emission_matrix(self, tag: int) -> Array:
        """Return the matrix that turns a word's counts under a tag into smoothed P(word | substate)."""
        totals = np.array(self._field("tagCounter")[tag])
        inverse = np.divide(1, totals, out=np.zeros_like(totals), where=totals > 0)
        rows = [jpype.JArray.of(row) for row in np.diag(inverse)]
        for row in rows:
            self._field("smoother").smooth(jpype.JShort(tag), row)
        return np.array(rows)
