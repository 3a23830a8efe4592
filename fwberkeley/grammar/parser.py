"""The interface that every engine's parser has, and the data that it takes and returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from fwberkeley.constraints.constraint import Constraint
from fwberkeley.grammar.options import ParserModes
from fwberkeley.treebank.tree import SpanTree


@dataclass(frozen=True)
class GrammarFile:
    """A `.gr` file held in memory, so that replacing the file cannot change a parser that is in use."""

    name: str
    content: bytes = field(repr=False)
    tables: bytes | None = field(default=None, repr=False)  # the fast engine's, if a model folder has them

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(str(path), path.read_bytes())


@dataclass(frozen=True, slots=True)
class Candidate:
    """One parse of a sentence: the tree, any scores that were asked for, and each bracket's posterior if known."""

    tree: SpanTree
    scores: tuple[float, ...] = ()
    probabilities: tuple[float, ...] = ()


class SpanScores(NamedTuple):
    """Another model's scores for a sentence's tags and brackets. Spans are sorted by start and then by end."""

    tags: tuple[str, ...]
    tag_factors: np.ndarray  # by word and tag; multiplies the word's score
    labels: tuple[str, ...]
    bonuses: np.ndarray  # by span and label; added to the logarithm of the score of a tree with that bracket
    plausible: np.ndarray | None  # by span and label; the parser tries these brackets alone first


class ChartParser(Protocol):
    """A parser for a Berkeley grammar. `tags` and `words` are those that the grammar knows."""

    tags: frozenset[str]
    words: frozenset[str]

    def __init__(self, grammars: Sequence[GrammarFile], modes: ParserModes) -> None:
        """Load a grammar, or the product of several, and refuse by name any mode that the engine cannot honour."""

    def parse(self, words: tuple[str, ...], tags: tuple[str, ...] | None = None) -> list[Candidate]:
        """Return the best trees, best first, or none if there is no parse. Several threads may call this at once."""


@runtime_checkable
class GuidableParser(ChartParser, Protocol):
    """A parser whose chart can weigh a span model's scores, and obey constraints. It can build phrases of `labels`."""

    labels: frozenset[str]

    def parse_within(
        self, words: tuple[str, ...], constraints: Sequence[Constraint], scores: SpanScores | None = None
    ) -> Candidate | None:
        """Return the best tree that meets the constraints, if there is one, under the grammar and any `scores`."""

    def parse_guided(self, words: tuple[str, ...], tags: tuple[str, ...] | None, scores: SpanScores) -> list[Candidate]:
        """Return the best trees under both the grammar and `scores`, best first. Given `tags` are kept."""
