"""What every engine's parser offers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self

from fwberkeley.grammar.options import ParserModes
from fwberkeley.treebank.tree import SpanTree


@dataclass(frozen=True)
class GrammarFile:
    """The bytes of a `.gr`, so that replacing the file cannot change a parser that is in use."""

    name: str
    content: bytes = field(repr=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(str(path), path.read_bytes())


@dataclass(frozen=True, slots=True)
class Candidate:
    """A tree, with the scores that the modes ask for, in their order."""

    tree: SpanTree
    scores: tuple[float, ...] = ()


class ChartParser(Protocol):
    tags: frozenset[str]
    words: frozenset[str]

    def __init__(self, grammars: Sequence[GrammarFile], modes: ParserModes) -> None:
        """Several grammars stand for their product. What the engine cannot honour is refused by name."""

    def parse(self, words: tuple[str, ...], tags: tuple[str, ...] | None = None) -> list[Candidate]:
        """The best trees, best first, or none if there is no parse. Safe to call from several threads."""
