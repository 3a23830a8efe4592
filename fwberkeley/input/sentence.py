"""A sentence to parse or tag."""

from dataclasses import dataclass, field
from typing import Self

from fwberkeley.function_phrases.find import Phrase
from fwberkeley.input.origin import Origin
from fwberkeley.support.errors import InputError
from fwberkeley.treebank.tree import SpanTree, unescape_word

GIVEN_LIST = "the given list"


@dataclass(frozen=True, slots=True)
class Sentence:
    """A blank line is a sentence without words, and so is a malformed one that only keeps its place.

    `words` are as they can stand in a tree, and `origin` has them as they were typed.
    """

    words: tuple[str, ...]
    tags: tuple[str, ...] | None = None
    marks: tuple[Phrase, ...] = ()
    tree: SpanTree | None = None
    source: str = GIVEN_LIST
    line: int = 0
    id: str | None = None
    is_malformed: bool = False
    origin: Origin | None = field(default=None, compare=False)

    @classmethod
    def of(cls, tree: SpanTree, source: str = GIVEN_LIST, line: int = 0) -> Self:
        origin = Origin.of_words(list(map(unescape_word, tree.words)), line)
        return cls(tree.words, tree.tags, tree=tree, source=source, line=line, origin=origin)

    def error(self, problem: str) -> InputError:
        return InputError(self.source, self.line, problem, self.id)
