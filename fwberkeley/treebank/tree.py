"""Trees as words, tags and labelled spans.

Marking, splicing, scoring and span models all work on spans, and a flat list needs no recursion however deep
the tree is. The public API converts to `nltk.Tree`, whose import alone takes over a second.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import nltk

ROOT = "ROOT"
NO_PARSE = "(())"  # as the stock parser writes it
NO_TAG = "X"  # in a flat tree


class Bracket(NamedTuple):
    """A phrase over the words from `start` up to, but not including, `end`."""

    start: int
    end: int
    label: str

    def contains(self, other: "Bracket") -> bool:
        return self.start <= other.start and other.end <= self.end

    def crosses(self, other: "Bracket") -> bool:
        return self.start < other.start < self.end < other.end or other.start < self.start < other.end < self.end

    def shifted(self, offset: int) -> "Bracket":
        return Bracket(self.start + offset, self.end + offset, self.label)


@dataclass(frozen=True, slots=True)
class SpanTree:
    """`brackets` holds the nodes between the root and the tags, in the order in which they open."""

    words: tuple[str, ...]
    tags: tuple[str, ...]
    brackets: tuple[Bracket, ...]

    @classmethod
    def build(cls, words: Iterable[str], tags: Iterable[str], brackets: Iterable[Bracket]) -> "SpanTree":
        """Brackets may come in any order, except that of two over the same words the outer one comes first."""
        return cls(tuple(words), tuple(tags), tuple(sorted(brackets, key=lambda each: (each.start, -each.end))))

    def __len__(self) -> int:
        return len(self.words)

    def __str__(self) -> str:
        parts = [f"({tag} {word})" for word, tag in zip(self.words, self.tags)]
        for start, end, label in reversed(self.brackets):
            parts[start] = f"({label} {parts[start]}"
            parts[end - 1] += ")"
        return f"({ROOT} {' '.join(parts)})" if parts else f"({ROOT})"

    def children(self) -> list[list[int]]:
        """For each bracket and last for the root, its children: a bracket's index, or `~position` for a word."""
        children: list[list[int]] = [[] for _ in range(len(self.brackets) + 1)]
        path, upcoming = [-1], 0
        for position in range(len(self)):
            while upcoming < len(self.brackets) and self.brackets[upcoming].start == position:
                children[path[-1]].append(upcoming)
                path.append(upcoming)
                upcoming += 1
            children[path[-1]].append(~position)
            while len(path) > 1 and self.brackets[path[-1]].end == position + 1:
                path.pop()
        return children

    def subtree(self, index: int) -> "SpanTree":
        """The bracket at `index` and all below it, as a tree of its own."""
        top = self.brackets[index]
        below = (each.shifted(-top.start) for each in self.brackets[index:] if top.contains(each))
        return SpanTree(self.words[top.start : top.end], self.tags[top.start : top.end], tuple(below))

    def to_nltk(self) -> "nltk.Tree":
        import nltk

        nodes = [nltk.Tree(label, []) for label in (*(each.label for each in self.brackets), ROOT)]
        for node, children in zip(nodes, self.children()):
            node.extend(nodes[i] if i >= 0 else nltk.Tree(self.tags[~i], [self.words[~i]]) for i in children)
        return nodes[-1]


@dataclass(slots=True)
class LocatedTree:
    """A tree as it is written, and the line on which it starts. A failed parse, `(())`, has no words."""

    tree: SpanTree
    line: int


def flat_tree(words: Sequence[str], tags: Sequence[str] | None) -> SpanTree:
    """What a sentence gets when nothing better can be had."""
    return SpanTree(tuple(words), tuple(tags or [NO_TAG] * len(words)), (Bracket(0, len(words), "FRAG"),))


def escape_word(word: str) -> str:
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def as_word(text: str) -> str:
    """As it can stand in a tree: with `_` for any white space, and with its brackets escaped."""
    return escape_word("_".join(text.split()))


def unescape_word(word: str) -> str:
    return word.replace("-LRB-", "(").replace("-RRB-", ")")
