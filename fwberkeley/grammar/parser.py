"""What every engine's parser offers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self, runtime_checkable

import numpy as np

from fwberkeley.grammar.options import ParserModes
from fwberkeley.treebank.tree import SpanTree


@dataclass(frozen=True)
class GrammarFile:
    """The bytes of a `.gr`, so that replacing the file cannot change a parser that is in use.

    A model folder may also have its `tables`.
    """

    name: str
    content: bytes = field(repr=False)
    tables: bytes | None = field(default=None, repr=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(str(path), path.read_bytes())


@dataclass(frozen=True, slots=True)
class Candidate:
    """A tree, with the scores that the modes ask for, in their order, and a probability for each bracket if known."""

    tree: SpanTree
    scores: tuple[float, ...] = ()
    probabilities: tuple[float, ...] = ()


@dataclass(frozen=True)
class SpanScores:
    """What another model makes of a sentence. Spans come by start, and then by end.

    `tag_factors[word, tag]` multiplies the word's score, and `bonuses[span, label]` is added to the logarithm of a
    tree's score for each such bracket. The `plausible` brackets are tried by themselves first.
    """

    tags: tuple[str, ...]
    tag_factors: np.ndarray
    labels: tuple[str, ...]
    bonuses: np.ndarray
    plausible: np.ndarray | None


class ChartParser(Protocol):
    tags: frozenset[str]
    words: frozenset[str]
    batch_size: int  # how many sentences are worth handing to a thread at once

    def __init__(self, grammars: Sequence[GrammarFile], modes: ParserModes) -> None:
        """Several grammars stand for their product. What the engine cannot honour is refused by name."""

    def parse(self, words: tuple[str, ...], tags: tuple[str, ...] | None = None) -> list[Candidate]:
        """The best trees, best first, or none if there is no parse. Safe to call from several threads."""


@runtime_checkable
class GuidableParser(ChartParser, Protocol):
    def parse_advised(
        self, words: tuple[str, ...], tags: tuple[str, ...] | None, advice: SpanScores
    ) -> Candidate | None:
        """Any `tags` overrule the advice on tags."""
