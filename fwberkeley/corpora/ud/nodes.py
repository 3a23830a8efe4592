"""The nodes of a tree while it is built. Punctuation is not among them."""

from dataclasses import dataclass

from fwberkeley.corpora.ud.dependencies import NOUN_TAGS, VERB_TAGS, Token
from fwberkeley.treebank.tree import Bracket

_PROJECTIONS = {
    **dict.fromkeys(NOUN_TAGS, "NP"), **dict.fromkeys(VERB_TAGS, "VP"),
    "CD": "QP", "OD": "QP", "M": "CLP", "DT": "DP", "AD": "ADVP", "CS": "ADVP", "JJ": "ADJP", "IJ": "INTJ",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Node:
    """A phrase, or a word with its tag as `label` and no children. `first` is its first word."""

    label: str
    start: int
    end: int
    first: Token
    children: tuple["Node", ...] = ()

    @classmethod
    def over(cls, label: str, *children: "Node") -> "Node":
        return cls(label, children[0].start, children[-1].end, children[0].first, children)

    @property
    def is_word(self) -> bool:
        return not self.children

    def projected(self) -> "Node":
        """Return the phrase that a word makes by itself. A phrase or a function word stays as it is."""
        return Node.over(_PROJECTIONS[self.label], self) if self.is_word and self.label in _PROJECTIONS else self

    def descendants(self) -> list["Node"]:
        """Return this node and all below it, in the order of their opening."""
        found, waiting = [], [self]
        while waiting:
            found.append(waiting.pop())
            waiting += reversed(found[-1].children)
        return found

    def words(self) -> list["Node"]:
        return [node for node in self.descendants() if node.is_word]

    def brackets(self) -> list[Bracket]:
        return [Bracket(node.start, node.end, node.label) for node in self.descendants() if node.children]
