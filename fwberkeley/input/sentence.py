"""A sentence to parse or tag."""

from dataclasses import dataclass, field
from typing import Self

from fwberkeley.constraints.constraint import Constraint
from fwberkeley.input.origin import Origin
from fwberkeley.support.errors import InputError
from fwberkeley.treebank.tree import SpanTree, unescape_word

GIVEN_LIST = "the given list"


@dataclass(frozen=True)
class Sentence:
    """The words of one sentence, whatever came with them, and where they stand in the input.

    `words` are escaped as in a tree, and `origin` has them as they were typed. A blank line is a sentence without
    words, and so is a malformed one that only keeps its place in the output. `file` is the `source`, if the input
    has several. `marks` count the characters of the typed text, and become `constraints` on the words.
    """

    words: tuple[str, ...]
    tags: tuple[str, ...] | None = None
    constraints: tuple[Constraint, ...] = ()
    tree: SpanTree | None = None
    source: str = GIVEN_LIST
    line: int = 0
    id: str | None = None
    file: str | None = None
    is_malformed: bool = False
    marks: tuple[Constraint, ...] = ()
    origin: Origin | None = field(default=None, compare=False)

    @classmethod
    def of(cls, tree: SpanTree, source: str = GIVEN_LIST, line: int = 0, id: str | None = None) -> Self:
        """Return the sentence that has this tree's words and tags."""
        has_brackets = "RB-" in "".join(tree.words)
        origin = Origin(list(map(unescape_word, tree.words)) if has_brackets else tree.words, line)
        return cls(tree.words, tree.tags, tree=tree, source=source, line=line, id=id, origin=origin)

    def error(self, problem: str) -> InputError:
        """Return an error that names this sentence's place in the input."""
        return InputError(self.source, self.line, problem, self.id)
