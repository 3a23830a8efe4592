"""Trees as words, tags and labelled spans.

Marking, splicing, scoring and span models all work on spans, and a flat list needs no recursion however deep
the tree is. The public API converts to `nltk.Tree`, whose import alone takes over a second.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import nltk

ROOT = "ROOT"
NO_PARSE = "(())"  # as the stock parser writes it
NO_TAG = "X"  # in a flat tree
LabelledSpan = tuple[int, int, str]  # a `Bracket`, or the plain tuple that is quicker to make


class Bracket(NamedTuple):
    """A phrase over the words from `start` up to, but not including, `end`."""

    start: int
    end: int
    label: str

    def contains(self, other: "Bracket") -> bool:
        return self.start <= other.start and other.end <= self.end

    def shifted(self, offset: int) -> "Bracket":
        return Bracket(self.start + offset, self.end + offset, self.label)


# The same few thousand brackets recur in any treebank. Looking one up is faster than making it, and saves memory.
shared_bracket = lru_cache(maxsize=1 << 15)(Bracket)


def in_opening_order(brackets: Iterable[Bracket]) -> tuple[Bracket, ...]:
    """Sort brackets from left to right, outer ones first. Those over the same words keep their order."""
    return tuple(sorted(brackets, key=lambda each: (each.start, -each.end)))


def moved(spans: Iterable[LabelledSpan], position: Sequence[int]) -> list[LabelledSpan]:
    """Move each end of each span from i to `position[i]`, and drop the spans that then cover nothing."""
    return [(position[start], position[end], label) for start, end, label in spans if position[start] < position[end]]


def renumbered(spans: Iterable[LabelledSpan], is_kept: Iterable[bool]) -> list[LabelledSpan]:
    """Renumber the spans for a sentence from which some words are removed, and drop those that are left empty."""
    return moved(spans, list(accumulate(is_kept, initial=0)))


@dataclass(frozen=True, slots=True)
class SpanTree:
    """A constituency tree. `brackets` holds the nodes between the root and the tags, in the order of their opening."""

    words: tuple[str, ...]
    tags: tuple[str, ...]
    brackets: tuple[Bracket, ...]

    @classmethod
    def build(cls, words: Iterable[str], tags: Iterable[str], brackets: Iterable[Bracket]) -> "SpanTree":
        """Make a tree from brackets in any order. Of two over the same words, the outer one must come first."""
        return cls(tuple(words), tuple(tags), in_opening_order(brackets))

    def __len__(self) -> int:
        return len(self.words)

    def __str__(self) -> str:
        parts = [f"({tag} {word})" for word, tag in zip(self.words, self.tags)]
        for start, end, label in reversed(self.brackets):
            parts[start] = f"({label} {parts[start]}"
            parts[end - 1] += ")"
        return f"({ROOT} {' '.join(parts)})" if parts else f"({ROOT})"

    def children(self) -> list[list[int]]:
        """Return the children of each bracket, and last the root's: a bracket as its index, a word as `~position`."""
        brackets, count = self.brackets, len(self.brackets)
        children: list[list[int]] = [[] for _ in range(count + 1)]
        path, upcoming = [count], 0
        for position in range(len(self.words)):
            while upcoming < count and brackets[upcoming].start == position:
                children[path[-1]].append(upcoming)
                path.append(upcoming)
                upcoming += 1
            children[path[-1]].append(~position)
            while path[-1] < count and brackets[path[-1]].end == position + 1:
                path.pop()
        return children

    def parent(self, position: int) -> int | None:
        """Return the index of the innermost bracket over a word, or None if the word hangs from the root."""
        index = bisect_left(self.brackets, (position + 1,)) - 1
        while index >= 0 and self.brackets[index].end <= position:
            index -= 1
        return index if index >= 0 else None

    def subtree(self, index: int) -> "SpanTree":
        """Return the bracket at `index` and all below it, as a tree of its own."""
        top = self.brackets[index]
        below = (each.shifted(-top.start) for each in self.brackets[index:] if top.contains(each))
        return SpanTree(self.words[top.start : top.end], self.tags[top.start : top.end], tuple(below))

    def to_nltk(self, node_class: "type[nltk.Tree] | None" = None) -> "nltk.Tree":
        import nltk

        node_class = node_class or nltk.Tree
        nodes = [node_class(label, []) for label in (*(each.label for each in self.brackets), ROOT)]
        for node, children in zip(nodes, self.children()):
            node.extend(nodes[i] if i >= 0 else node_class(self.tags[~i], [self.words[~i]]) for i in children)
        return nodes[-1]


@dataclass(slots=True)
class LocatedTree:
    """A tree as it is written, with its first line and its sentence's id. A failed parse, `(())`, has no words."""

    tree: SpanTree
    line: int
    id: str | None = None
    probabilities: Mapping[LabelledSpan, float] | None = None  # of its brackets, if a parser gave them


def flat_tree(words: Sequence[str], tags: Sequence[str] | None) -> SpanTree:
    """Return one FRAG over all the words, the tree of a sentence that could not be parsed."""
    return SpanTree(tuple(words), tuple(tags or [NO_TAG] * len(words)), (Bracket(0, len(words), "FRAG"),))


def escape_word(word: str) -> str:
    return word.replace("(", "-LRB-").replace(")", "-RRB-")


def as_word(text: str) -> str:
    """Make text fit to be a word in a tree: write `_` for white space, and escape its brackets."""
    return escape_word("_".join(text.split()))


def unescape_word(word: str) -> str:
    return word.replace("-LRB-", "(").replace("-RRB-", ")")
