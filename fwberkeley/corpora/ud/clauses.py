"""Bracket a run of clauses from the roles of its parts.

Treebanks disagree on which verb of a run is the head, and on which verb has the shared subject. So the arcs give only
the parts, in their order, and that order decides the brackets:

- A *predication* is one verb with its objects, the parts before it, and any final particles.
- Predications that share a subject are VPs of one IP. One with a subject of its own starts the next IP.
"""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from itertools import pairwise, takewhile
from typing import NamedTuple, TypeVar

from fwberkeley.corpora.ud import lexicon
from fwberkeley.corpora.ud.nodes import Node

_Item = TypeVar("_Item")
_STOPS = frozenset(";:.?!")


class Role(Enum):
    """What a part does in its clause."""

    SUBJECT = auto()
    ADJUNCT = auto()
    AUXILIARY = auto()  # a word that takes the rest of the VP, such as 会, 把, 被 or 所
    PREDICATE = auto()
    CONJUNCTION = auto()
    PARTICLE = auto()


class Part(NamedTuple):
    """A finished phrase, or a function word, with its role in a clause."""

    role: Role
    node: Node


Parts = list[Part]


def clause(parts: Parts) -> Node:
    """Return the IP of these parts, or the CP if a final particle closes it. With no verb, it is a FRAG."""
    if not any(part.role == Role.PREDICATE for part in parts):
        return Node.over("FRAG", *(part.node for part in parts))
    children: list[Node] = []
    for predications in _split(_predications(_with_speech_as_object(parts)), _starts_clause):
        first = predications[0]
        if children and first[0].role == Role.CONJUNCTION and len(first) > 1:
            children.append(first.pop(0).node)
        children += _simple_clause(predications)
    return children[0] if len(children) == 1 else Node.over("IP", *children)


def verb_phrase(parts: Parts) -> Node:
    """Return the VP of these parts if they have no subject, and otherwise their clause."""
    whole = clause(parts)
    return whole.children[0] if whole.label == "IP" and len(whole.children) == 1 else whole


def _with_speech_as_object(parts: Parts) -> Parts:
    """Make what follows a verb such as 说 its object, up to the end of any quotation. UD may have two clauses."""
    for number, (before, first) in enumerate(pairwise(parts), 1):
        verb, *objects = before.node.children or [before.node]
        reports = before.role == Role.PREDICATE and verb.first.key in lexicon.REPORTING_VERBS
        is_opened = ":" in first.node.first.marks or not objects
        if reports and is_opened and not any(each.label in ("IP", "CP") for each in objects):
            speech = [first, *takewhile(lambda part: "」" not in part.node.first.marks, parts[number + 1 :])]
            if any(part.role == Role.SUBJECT for part in speech) or ":" in first.node.first.marks:
                said = Part(Role.PREDICATE, Node.over("VP", verb, *objects, clause(speech)))
                return [*parts[: number - 1], said, *parts[number + len(speech) :]]
    return parts


def _split(items: Sequence[_Item], starts_group: Callable[[_Item, _Item], bool]) -> list[list[_Item]]:
    """Cut a list wherever `starts_group` holds of an item and the one before it."""
    groups = [[items[0]]]
    for before, item in pairwise(items):
        if starts_group(before, item):
            groups.append([])
        groups[-1].append(item)
    return groups


def _predications(parts: Parts) -> list[Parts]:
    closing = Role.PREDICATE, Role.PARTICLE
    return _split(parts, lambda before, part: before.role in closing and part.role != Role.PARTICLE)


def _starts_clause(before: Parts, parts: Parts) -> bool:
    roles = {part.role for part in parts}
    is_closed = before[-1].role == Role.PARTICLE or not _STOPS.isdisjoint(parts[0].node.first.marks)
    has_fronted_adjunct = any(part.node.first.follows_pause for part in parts[1:])
    return Role.SUBJECT in roles or Role.PREDICATE not in roles or is_closed or has_fronted_adjunct


def _simple_clause(predications: list[Parts]) -> list[Node]:
    """Return the clause of predications that share a subject. Parts that have no verb are returned as they are."""
    first, last = predications[0], predications[-1]
    if not any(part.role == Role.PREDICATE for part in first):
        return [part.node for part in first] + (_simple_clause(predications[1:]) if predications[1:] else [])
    particles = [part.node for part in last if part.role == Role.PARTICLE]
    del last[len(last) - len(particles) :]
    front = [first.pop(0).node for _ in range(_parts_before_verb_phrase(first))]
    runs = _split(predications, lambda _, parts: parts[0].node.first.follows_pause or "、" in parts[0].node.first.marks)
    whole = Node.over("IP", *front, _coordinated([node for run in runs for node in _serial_verbs(run)]))
    return [Node.over("CP", whole, *particles) if particles else whole]


def _parts_before_verb_phrase(parts: Parts) -> int:
    """Count the parts that the IP holds itself: those up to the subject or, if there is none, up to the last comma."""
    subjects = [number + 1 for number, part in enumerate(parts) if part.role == Role.SUBJECT]
    adjuncts = len(list(takewhile(lambda part: part.role != Role.AUXILIARY, parts)))
    pauses = [number for number, part in enumerate(parts[: adjuncts + 1]) if part.node.first.follows_pause]
    openers = [1] if parts[0].node.label in ("INTJ", "CC", "CP") else []
    return max(subjects or pauses + openers, default=0)


def _serial_verbs(run: list[Parts]) -> list[Node]:
    """Return the VP of predications with no comma between them, after the conjunction that opens them, if any."""
    conjunction = [run[0].pop(0).node] if run[0][0].role == Role.CONJUNCTION else []
    shared: Parts = []
    if len(run) > 1 and all(map(_shares_modifiers, run[1:])):
        *shared, predicate = run[0]
        run[0] = [predicate]
    phrases: list[Node] = []
    for *before, predicate in run:
        if phrases and before and before[0].role == Role.CONJUNCTION:
            phrases.append(before.pop(0).node)
        phrases.append(_modified(before, predicate.node))
    return [*conjunction, _modified(shared, _coordinated(phrases))]


def _shares_modifiers(parts: Parts) -> bool:
    """Tell whether a later verb of a series comes under the adverbs and auxiliaries of the first."""
    first = parts[0]
    if first.role == Role.CONJUNCTION:
        return len(parts) == 2
    return first.node.first.key not in lexicon.LINKING_ADVERBS and first.node.label != "VV"


def _coordinated(phrases: list[Node]) -> Node:
    return phrases[0] if len(phrases) == 1 else Node.over("VP", *phrases)


def _modified(before: Parts, phrase: Node) -> Node:
    """Put a VP under the adjuncts and auxiliaries before it. 把, and 被 with an agent, take a clause."""
    adjuncts: list[Node] = []
    for role, node in reversed(before):
        if role != Role.AUXILIARY:
            adjuncts.insert(0, node)
            continue
        if node.label in ("BA", "LB") and adjuncts:
            phrase = Node.over("IP", adjuncts[0], _coordinated([*adjuncts[1:], phrase]))
        else:
            phrase = _coordinated([*adjuncts, phrase])
        phrase, adjuncts = Node.over("VP", node, phrase), []
    return _coordinated([*adjuncts, phrase])
