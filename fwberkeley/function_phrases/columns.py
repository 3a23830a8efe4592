"""Boundaries as columns: a word on each line with its B/I/E/O label last, and a blank line after each sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from fwberkeley.function_phrases.find import Kind, Phrase
from fwberkeley.treebank.tree import SpanTree

_PLACE, _KIND = r"(?P<place>[BIMES])", r"(?P<kind>PP|CC|DE)(?::(?P<node>\S+))?"
_LABELS = [re.compile(each, re.IGNORECASE) for each in (rf"{_PLACE}(?:[-_]{_KIND})?", rf"{_KIND}[-_]{_PLACE}")]


class Label(NamedTuple):
    """`place` is B, I, E, O, or S for a phrase of one word. `node` is the label that the phrase has in a tree."""

    place: str
    kind: Kind | None = None
    node: str | None = None


class Run(NamedTuple):
    """The words of one phrase, and the label that opens it."""

    start: int
    end: int
    opening: Label


def column_file(sentences: Iterable[SpanTree], phrases: Iterable[Iterable[Phrase]]) -> Iterator[str]:
    return chain.from_iterable(map(column_lines, sentences, phrases))


def column_lines(sentence: SpanTree, phrases: Iterable[Phrase]) -> Iterator[str]:
    """`B-CC:NP` opens a coordination whose node is an NP."""
    labels = ["O"] * len(sentence)
    for start, end, kind, node in phrases:
        places = "S" if end - start == 1 else "B" + "I" * (end - start - 2) + "E"
        name = kind.upper() if kind == Kind.PP or not node else f"{kind.upper()}:{node}"
        labels[start:end] = [f"{place}-{name}" for place in places]
    yield from map("\t".join, zip(sentence.words, sentence.tags, labels))
    yield ""


def read_label(text: str) -> Label | None:
    """None if it is no label."""
    if text.upper() == "O":
        return Label("O")
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _LABELS)), None)
    if not found:
        return None
    place = found["place"].upper().replace("M", "I")
    return Label(place, Kind.named(found["kind"]) if found["kind"] else None, found["node"])


def runs_of(labels: Sequence[Label], has_ends: bool) -> list[Run]:
    """A phrase is an S, or a B and any I's of its kind. It must close with an E, if the tagger `has_ends` at all."""
    runs = []
    for start, opening in enumerate(labels):
        if opening.place == "S":
            runs.append(Run(start, start + 1, opening))
        elif opening.place == "B":
            end = start + 1
            while end < len(labels) and labels[end][:2] == ("I", opening.kind):
                end += 1
            if not has_ends:
                runs.append(Run(start, end, opening))
            elif end < len(labels) and labels[end][:2] == ("E", opening.kind):
                runs.append(Run(start, end + 1, opening))
    return runs
