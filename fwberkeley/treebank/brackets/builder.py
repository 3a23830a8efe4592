"""Put one tree together from its tokens, and say what is wrong if they make none."""

from dataclasses import dataclass, field

from fwberkeley.support.limits import MAX_TREE_DEPTH
from fwberkeley.treebank.brackets.surroundings import MARKUP, UNFINISHED_MARKUP
from fwberkeley.treebank.tree import ROOT, Bracket, SpanTree

ROOT_LABELS = frozenset({"", ROOT, "TOP", "S1"})


class Malformed(Exception):
    def __init__(self, problem: str, *, next_tree_is_here: bool = False) -> None:
        self.problem, self.next_tree_is_here = problem, next_tree_is_here


@dataclass(slots=True)
class _Node:
    label: str
    start: int
    slot: int  # its place among the tree's brackets
    atoms: list[str] = field(default_factory=list)


class TreeBuilder:
    """Collects the tokens of one tree."""

    def __init__(self, line: int, column: int) -> None:
        self.line = self.last_line = line
        self.column = column
        self.words: list[str] = []
        self.tags: list[str] = []
        self.brackets: list[Bracket | None] = []
        self.path: list[_Node] = []
        self.top_label = ""
        self.has_empty_node = False
        self.spaced_words: list[str] = []
        self.stray_byte: tuple[int, str] | None = None  # its line, and what to say of it

    @property
    def is_closed(self) -> bool:
        return not self.path

    @property
    def has_root(self) -> bool:
        return self.top_label in ROOT_LABELS

    @property
    def is_a_line_of_words(self) -> bool:
        return self.last_line == self.line and len(self.words) > 1

    def open(self, label: str) -> None:
        if self.path and self.path[-1].atoms:
            raise self._stray_word(self.path[-1])
        if len(self.path) >= MAX_TREE_DEPTH:
            raise Malformed(f"this tree is nested deeper than the limit of {MAX_TREE_DEPTH} levels")
        if label in ROOT_LABELS and self.words:
            raise Malformed("this tree lacks a ')', or a node in it lacks a label", next_tree_is_here=True)
        if not self.path:
            self.top_label = label
        self.path.append(_Node(label, len(self.words), len(self.brackets)))
        self.brackets.append(None)

    def atom(self, text: str) -> None:
        node = self.path[-1]
        if len(self.words) > node.start:
            if MARKUP.match(text) or UNFINISHED_MARKUP.match(text):
                raise Malformed("this tree lacks a ')'", next_tree_is_here=True)
            raise Malformed(f"'{text}' has no tag, or a bracket near it is missing")
        node.atoms.append(text)

    def leaf(self, tag: str, word: str) -> None:
        if self.path and self.path[-1].atoms:
            raise self._stray_word(self.path[-1])
        if tag in ROOT_LABELS:
            raise Malformed(f"'{word}' has no tag")
        if not self.path:
            raise Malformed(f"'({tag} {word})' stands outside any tree")
        if tag == "ID" and self.words and len(self.path) == 1 and self.has_root:
            return  # the CorpusSearch format names each tree in a node beside it
        self.tags.append(tag)
        self.words.append(word)

    def close(self) -> None:
        node = self.path.pop()
        if node.atoms:
            if len(node.atoms) > 1:
                if _is_leaf_that_lost_its_brackets(node):
                    raise self._stray_word(node)
                self.spaced_words.append(" ".join(node.atoms))
            self.leaf(node.label, "_".join(node.atoms))
        elif len(self.words) == node.start:
            if node.label not in ROOT_LABELS:
                raise Malformed(f"'({node.label})' has no word")
            self.has_empty_node = True
        elif node.label not in ROOT_LABELS:
            self.brackets[node.slot] = Bracket(node.start, len(self.words), node.label)
        elif any(outer.label not in ROOT_LABELS for outer in self.path):
            raise Malformed("a node in this tree lacks a label")

    def finish(self) -> SpanTree:
        if self.has_empty_node and self.words:
            raise Malformed("this tree holds an empty '()'")
        return SpanTree(tuple(self.words), tuple(self.tags), tuple(filter(None, self.brackets)))

    @staticmethod
    def _stray_word(node: _Node) -> Malformed:
        return Malformed(f"'{node.atoms[0]}' has no tag, or a bracket near it is missing")


def _is_leaf_that_lost_its_brackets(node: _Node) -> bool:
    """As in `(NP NN 信)`, which is no word with a space in it."""
    first = node.atoms[0]
    return node.label.endswith("P") and first.isascii() and first.isupper()
