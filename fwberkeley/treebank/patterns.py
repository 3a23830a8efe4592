"""Find the nodes of a tree that have a label, or that match a TGrep pattern."""

import re
from dataclasses import dataclass

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.tree import Bracket, SpanTree, in_opening_order

_PLAIN_LABEL = re.compile(r"[A-Z][A-Z0-9-]*")
_SEPARATOR = re.compile("[-=]")


@dataclass(frozen=True)
class Pattern:
    """A label or a TGrep pattern. It is checked at once, so that a mistake is reported before any parsing."""

    text: str

    def __post_init__(self) -> None:
        if not isinstance(self.text, str) or not self.text.strip():
            raise FwberkeleyError("--match takes a label, such as NP, or a TGrep pattern, such as 'VP < BA'.")
        self.matches(SpanTree(("x",), ("X",), ()))

    def matches(self, tree: SpanTree) -> tuple[Bracket, ...]:
        """Return the matching nodes, outer ones first and from left to right. A word is given as its tag."""
        if not _PLAIN_LABEL.fullmatch(self.text) or self.text == "ROOT":
            from fwberkeley.treebank.tgrep import matching_nodes  # which imports nltk, and takes a second

            return matching_nodes(self.text, tree)
        phrases = [each for each in tree.brackets if is_named(each.label, self.text)]
        tagged = enumerate(zip(tree.words, tree.tags))
        words = [
            Bracket(at, at + 1, tag) for at, (word, tag) in tagged if word == self.text or is_named(tag, self.text)
        ]
        return in_opening_order([*phrases, *words])


def is_named(label: str, name: str) -> bool:
    """Tell whether a label has this category and these function tags: NP-PN-SBJ-1 is an NP and an NP-SBJ."""
    if label == name or not _SEPARATOR.search(label):
        return label == name
    (category, *tags), (wanted_category, *wanted_tags) = _SEPARATOR.split(label), _SEPARATOR.split(name)
    return bool(category) and category == wanted_category and set(tags).issuperset(wanted_tags)
