"""The contents of a `.gr` as plain arrays. Substates are numbered through all labels, and the root's is 0."""

import io
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Self

import numpy as np

from fwberkeley.treebank.normalise import base_label

Array = np.ndarray
# Raise it when an array, or the way that it is read out, changes.
TABLES_FORMAT = 1
# The root is label 0, and never stands in the middle of a chain.
ROOT_LABEL = NO_LABEL = 0
# The weight of the rare words' distribution in the score of a well-known word.
FAINT_PRIOR = 1e-4
_DEEPEST_EXPECTED_TREE = 100


@dataclass(frozen=True)
class RuleTable:
    """Rules over substates. Each row of `substates` has a parent and its children."""

    substates: Array
    weights: Array


@dataclass(frozen=True)
class WordTable:
    """The lexicon. Up to a factor for each word, P(word | substate) = own weight + prior * background[substate].

    There is a row for each of `known`, then for each of `signatures`, and last for any other signature. Row `i` has its
    own weights from `starts[i]` on.
    """

    known: list[str]
    signatures: list[str]
    signature_scheme: int
    priors: Array
    starts: Array
    substates: Array
    weights: Array
    background: Array


@dataclass(frozen=True)
class LikelihoodTable:
    """What only true probabilities need: the unary rules before closing, and the factor for each row of words."""

    unary: RuleTable
    word_factors: Array


@dataclass(frozen=True)
class Tables:
    """A grammar's labels, rules and lexicon, and the history of its splits.

    `ancestors[c, s]` is the first of the substates that were one with `s` after `c` cycles. The unary rules are closed:
    each stands for all short chains between its two labels. `between` has the label that a tree shows in the middle of
    such a chain, or `NO_LABEL`.
    """

    labels: list[str]
    is_tag: Array
    label_of: Array
    ancestors: Array
    counts: Array  # from `expected_counts`
    binary: RuleTable
    unary: RuleTable
    between: Array
    words: WordTable
    likelihood: LikelihoodTable | None = None  # stored tables may lack it

    def phrase_labels(self) -> frozenset[str]:
        """Return the labels of the phrases that a tree can show, without the root's and without function labels."""
        phrases = [label for label, is_tag in zip(self.labels[1:], self.is_tag[1:]) if not is_tag and label[0] != "@"]
        return frozenset(base_label(label.removesuffix("^g")) for label in phrases)

    def can_be_child(self) -> tuple[Array, Array]:
        """Return for each label whether some binary rule has it on the left, and whether one has it on the right."""
        left, right = (np.bincount(self.label_of[side], None, len(self.labels)) for side in self.binary.substates.T[1:])
        return left > 0, right > 0

    def to_bytes(self) -> bytes:
        """Return the tables as an `.npz`. Whoever stores it must also store its hash."""
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **_flattened(self, ""))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        arrays = np.load(io.BytesIO(content))
        has_likelihood = "likelihood.word_factors" in arrays
        likelihood = _rebuilt(LikelihoodTable, arrays, "likelihood.") if has_likelihood else None
        return replace(_rebuilt(cls, arrays, ""), likelihood=likelihood)


def expected_counts(binary: RuleTable, unary: RuleTable, size: int) -> Array:
    """Return how often each of `size` substates is expected to occur in a tree of the grammar, never quite zero."""

    def children_of(parents: Array, rules: RuleTable) -> Array:
        flow = rules.weights * parents[rules.substates[:, 0]]
        return np.sum([np.bincount(child, flow, size) for child in rules.substates.T[1:]], 0, float)

    counts, at_depth = np.full(size, 1e-30), np.eye(1, size)[0]
    for _ in range(_DEEPEST_EXPECTED_TREE):
        at_depth += children_of(at_depth, unary)
        counts += at_depth
        at_depth = children_of(at_depth, binary)
    return counts


def _flattened(table: object, prefix: str) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for name, value in vars(table).items():
        if is_dataclass(value):
            arrays |= _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, list):
            arrays[prefix + name] = np.frombuffer("\n".join(value).encode(), np.uint8)
        elif value is not None:
            arrays[prefix + name] = value
    return arrays


def _rebuilt(table_class: Any, arrays: Any, prefix: str) -> Any:
    values = {}
    for field in fields(table_class):
        name = prefix + field.name
        if is_dataclass(field.type):
            values[field.name] = _rebuilt(field.type, arrays, f"{name}.")
        elif field.type == list[str]:
            values[field.name] = arrays[name].tobytes().decode().split("\n")
        elif field.default is not None:
            values[field.name] = arrays[name][()]  # a plain number comes back as one
    return table_class(**values)
