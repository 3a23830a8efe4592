"""Find the function-word phrases of a tree.

A node is one if a function word is its own child: a PP with a preposition (P) before its object, a DNP or CP that
ends in 的 (DEG or DEC) but for any punctuation, or any node with a conjunction (CC) between other children. A node that
is a coordination and also of another kind counts as the other kind, unless that kind is not asked for.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from fwberkeley.support.choices import Choice
from fwberkeley.treebank.tree import Bracket, SpanTree


class Kind(Choice):
    """The kinds of function-word phrase."""

    PP = "pp"
    CC = "cc"
    DE = "de"


KINDS = tuple(Kind)
KIND_NAMES = {Kind.PP: "prepositional phrases", Kind.CC: "coordinations", Kind.DE: "的 phrases"}
_DE_TAGS, _DE_LABELS = ("DEG", "DEC"), ("DNP", "CP")
TAGS_OF_KIND = {Kind.PP: ("P",), Kind.CC: ("CC",), Kind.DE: _DE_TAGS}
LABELS_OF_KIND = {Kind.PP: ("PP",), Kind.CC: (), Kind.DE: _DE_LABELS}  # a coordination may have any
_KIND_OF_TAG = {tag: kind for kind, tags in TAGS_OF_KIND.items() for tag in tags}
FUNCTION_TAGS = frozenset(_KIND_OF_TAG)


class Phrase(NamedTuple):
    """A function-word phrase. Its node's `label` is unknown when only a boundary was given or predicted."""

    start: int
    end: int
    kind: Kind
    label: str | None = None


def attachments(tree: SpanTree, kinds: Collection[Kind] = KINDS) -> list[tuple[int, int, Kind]]:
    """Find each function word that makes its parent a phrase. Return sorted (parent's index, position, kind)."""
    found = []
    for position, tag in enumerate(tree.tags):
        if tag in _KIND_OF_TAG and _KIND_OF_TAG[tag] in kinds:
            parent = tree.parent(position)
            if parent is not None and _makes_phrase(tree.tags, position, tree.brackets[parent]):
                found.append((parent, position, _KIND_OF_TAG[tag]))
    return sorted(found)


def _makes_phrase(tags: Sequence[str], position: int, parent: Bracket) -> bool:
    is_first, is_last = position == parent.start, position == parent.end - 1
    if tags[position] == "P":
        return parent.label == "PP" and not is_last
    if tags[position] == "CC":
        return not is_first and not is_last
    only_marks_follow = all(tag == "PU" for tag in tags[position + 1 : parent.end])
    return parent.label in _DE_LABELS and only_marks_follow and not is_first


def _phrase_nodes(tree: SpanTree, kinds: Collection[Kind]) -> dict[int, tuple[Kind, list[int]]]:
    """Map the index of each phrase's bracket to its kind and the positions of its function words."""
    nodes: dict[int, tuple[Kind, list[int]]] = {}
    for index, position, kind in attachments(tree, kinds):
        if index not in nodes or kind != Kind.CC:
            nodes[index] = kind, [position]
        elif nodes[index][0] == Kind.CC:
            nodes[index][1].append(position)
    return nodes


def phrases_with_function_words(tree: SpanTree, kinds: Collection[Kind] = KINDS) -> list[tuple[Phrase, list[int]]]:
    """Return every phrase, outer ones first and from left to right, with the positions of its function words."""
    phrases = []
    for index, (kind, positions) in _phrase_nodes(tree, kinds).items():
        start, end, label = tree.brackets[index]
        phrases.append((Phrase(start, end, kind, label), positions))
    return phrases


def all_phrases(tree: SpanTree, kinds: Collection[Kind] = KINDS) -> list[Phrase]:
    """Return every function-word phrase of these kinds, nested ones too, outer ones first."""
    return [phrase for phrase, _ in phrases_with_function_words(tree, kinds)]


def bracket_kinds(tree: SpanTree, kinds: Collection[Kind] = KINDS) -> list[Kind | None]:
    """Return, for each of the tree's brackets, the kind of function-word phrase that it is, or None."""
    nodes = _phrase_nodes(tree, kinds)
    return [nodes[index][0] if index in nodes else None for index in range(len(tree.brackets))]


def kinds_allowed_by(tags: Sequence[str]) -> list[Kind]:
    """Return the kinds whose function word stands in its proper place among these tags of a phrase's words."""
    has_its_word = {Kind.PP: tags[0] == "P", Kind.CC: "CC" in tags[1:-1], Kind.DE: tags[-1] in _DE_TAGS}
    return [kind for kind in KINDS if has_its_word[kind]]


def of_kind(phrases: Iterable[Phrase], kind: Kind) -> list[Phrase]:
    return [phrase for phrase in phrases if phrase.kind == kind]


def outermost(phrases: Iterable[Phrase]) -> list[Phrase]:
    """Drop each phrase that lies inside another, or overlaps one that starts earlier."""
    result: list[Phrase] = []
    for phrase in sorted(phrases, key=lambda each: (each.start, -each.end)):
        if not result or result[-1].end <= phrase.start:
            result.append(phrase)
    return result


def outermost_phrases(tree: SpanTree, kinds: Collection[Kind] = KINDS) -> list[Phrase]:
    return outermost(all_phrases(tree, kinds))


def holding(trees: Iterable[SpanTree], kind: Kind) -> list[SpanTree]:
    """Return the trees that have a phrase of this kind."""
    return [tree for tree in trees if attachments(tree, [kind])]


def window_size(trees: Iterable[SpanTree], kind: Kind) -> int:
    """Return the mean length of the outermost phrases of three words or more, which is the paper's formula 1."""
    lengths = [end - start for tree in trees for start, end, *_ in outermost_phrases(tree, [kind]) if end - start >= 3]
    return round(sum(lengths) / len(lengths)) if lengths else 3


def orphans(tree: SpanTree) -> int:
    """Count the prepositions and 的 particles that head no phrase."""
    tagged = sum(tag == "P" or tag in _DE_TAGS for tag in tree.tags)
    return tagged - len(attachments(tree, [Kind.PP, Kind.DE]))
