"""Which nodes of a tree are function-word phrases."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.tree import SpanTree

KINDS = ("pp", "cc", "de")
KIND_NAMES = {"pp": "prepositional phrases", "cc": "coordinations", "de": "的 phrases"}
_CLOSING_PARTICLE = {"DNP": "DEG", "CP": "DEC"}


class Phrase(NamedTuple):
    """A function-word phrase. Its node's `label` is unknown when only a boundary was given or predicted."""

    start: int
    end: int
    kind: str
    label: str | None = None


def parse_kinds(kinds: str | Iterable[str]) -> tuple[str, ...]:
    names = {name.strip().lower() for name in (kinds.split(",") if isinstance(kinds, str) else kinds)}
    if not names or not names.issubset(KINDS):
        raise FwberkeleyError(f"--phrases takes some of {','.join(KINDS)}, not '{','.join(sorted(names))}'.")
    return tuple(kind for kind in KINDS if kind in names)


def bracket_kinds(tree: SpanTree, kinds: Collection[str] = KINDS) -> list[str | None]:
    """For each bracket, the kind of phrase that it is, if any."""
    result: list[str | None] = []
    for bracket, children in zip(tree.brackets, tree.children()):
        tags = [tree.tags[~child] if child < 0 else "" for child in children]
        if len(tags) < 2:
            result.append(None)
        elif "pp" in kinds and bracket.label == "PP" and tags[0] == "P":
            result.append("pp")
        elif "de" in kinds and _CLOSING_PARTICLE.get(bracket.label) == tags[-1]:
            result.append("de")
        else:
            result.append("cc" if "cc" in kinds and "CC" in tags[1:-1] else None)
    return result


def all_phrases(tree: SpanTree, kinds: Collection[str] = KINDS) -> list[Phrase]:
    """Nested phrases too, outer ones first."""
    return [
        Phrase(start, end, kind, label)
        for (start, end, label), kind in zip(tree.brackets, bracket_kinds(tree, kinds))
        if kind
    ]


def outermost(phrases: Iterable[Phrase]) -> list[Phrase]:
    """Drop each phrase that lies inside another, or overlaps one that starts earlier."""
    result: list[Phrase] = []
    for phrase in sorted(phrases, key=lambda each: (each.start, -each.end)):
        if not result or result[-1].end <= phrase.start:
            result.append(phrase)
    return result


def outermost_phrases(tree: SpanTree, kinds: Collection[str] = KINDS) -> list[Phrase]:
    return outermost(all_phrases(tree, kinds))


def window_size(trees: Iterable[SpanTree], kind: str) -> int:
    """The paper's formula 1: the mean length of the phrases of three words or more."""
    lengths = [end - start for tree in trees for start, end, *_ in outermost_phrases(tree, [kind]) if end - start >= 3]
    return round(sum(lengths) / len(lengths)) if lengths else 3


def function_words(tree: SpanTree, kind: str) -> list[tuple[int, Phrase]]:
    """The position of each function word of this kind, with the phrase that is built on it."""
    result = []
    for bracket, children, found in zip(tree.brackets, tree.children(), bracket_kinds(tree, [kind])):
        if found:
            candidates = {"pp": children[:1], "de": children[-1:], "cc": children[1:-1]}[kind]
            positions = [~child for child in candidates if child < 0 and (kind != "cc" or tree.tags[~child] == "CC")]
            result += [(position, Phrase(bracket.start, bracket.end, kind, bracket.label)) for position in positions]
    return result
