"""Which nodes of a tree are function-word phrases."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from fwberkeley.support.choices import Choice
from fwberkeley.treebank.tree import SpanTree


class Kind(Choice):
    """The kinds of function-word phrase."""

    PP = "pp"
    CC = "cc"
    DE = "de"


KINDS = tuple(Kind)
KIND_NAMES = {Kind.PP: "prepositional phrases", Kind.CC: "coordinations", Kind.DE: "的 phrases"}
_CLOSING_PARTICLE = {"DNP": "DEG", "CP": "DEC"}
FUNCTION_TAGS = frozenset({"P", "CC", *_CLOSING_PARTICLE.values()})


class Phrase(NamedTuple):
    """A function-word phrase. Its node's `label` is unknown when only a boundary was given or predicted."""

    start: int
    end: int
    kind: Kind
    label: str | None = None


def bracket_kinds(tree: SpanTree, kinds: Collection[Kind] = KINDS) -> list[Kind | None]:
    """For each bracket, the kind of phrase that it is, if any."""
    return [
        _kind_of(bracket.label, _tags_of(tree, children), kinds)
        for bracket, children in zip(tree.brackets, tree.children())
    ]


def _tags_of(tree: SpanTree, children: list[int]) -> list[str]:
    """A child that is a phrase has none."""
    return [tree.tags[~child] if child < 0 else "" for child in children]


def _kind_of(label: str, child_tags: list[str], kinds: Collection[Kind]) -> Kind | None:
    if len(child_tags) < 2:
        return None
    if Kind.PP in kinds and label == "PP" and child_tags[0] == "P":
        return Kind.PP
    if Kind.DE in kinds and _CLOSING_PARTICLE.get(label) == child_tags[-1]:
        return Kind.DE
    if Kind.CC in kinds and "CC" in child_tags[1:-1]:
        return Kind.CC
    return None


def kinds_allowed_by(tags: Sequence[str]) -> list[Kind]:
    """Those that a phrase over words with these tags could be of."""
    has_its_word = {
        Kind.PP: tags[0] == "P",
        Kind.CC: "CC" in tags[1:-1],
        Kind.DE: tags[-1] in _CLOSING_PARTICLE.values(),
    }
    return [kind for kind in KINDS if has_its_word[kind]]


def all_phrases(tree: SpanTree, kinds: Collection[Kind] = KINDS) -> list[Phrase]:
    """Nested phrases too, outer ones first."""
    return [
        Phrase(start, end, kind, label)
        for (start, end, label), kind in zip(tree.brackets, bracket_kinds(tree, kinds))
        if kind
    ]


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
    """The trees that have a phrase of this kind."""
    return [tree for tree in trees if all_phrases(tree, [kind])]


def window_size(trees: Iterable[SpanTree], kind: Kind) -> int:
    """The paper's formula 1: the mean length of the phrases of three words or more."""
    lengths = [end - start for tree in trees for start, end, *_ in outermost_phrases(tree, [kind]) if end - start >= 3]
    return round(sum(lengths) / len(lengths)) if lengths else 3


def function_words(tree: SpanTree, kind: Kind) -> list[tuple[int, Phrase]]:
    """The position of each function word of this kind, with the phrase that is built on it."""
    result = []
    for bracket, children, found in zip(tree.brackets, tree.children(), bracket_kinds(tree, [kind])):
        if found:
            phrase = Phrase(bracket.start, bracket.end, kind, bracket.label)
            result += [(~child, phrase) for child in _function_word_children(tree, children, kind)]
    return result


def _function_word_children(tree: SpanTree, children: list[int], kind: Kind) -> list[int]:
    if kind == Kind.PP:
        return children[:1]
    if kind == Kind.DE:
        return children[-1:]
    inner = children[1:-1]
    return [child for child, tag in zip(inner, _tags_of(tree, inner)) if tag == "CC"]


def orphans(tree: SpanTree) -> int:
    """How many prepositions and 的 particles stand in no phrase of their own."""
    tagged = sum(tag in ("P", *_CLOSING_PARTICLE.values()) for tag in tree.tags)
    return tagged - len(all_phrases(tree, [Kind.PP, Kind.DE]))
