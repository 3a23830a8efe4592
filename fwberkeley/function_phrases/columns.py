"""Boundaries as columns: a word on each line with its B/I/E/O label last, and a blank line after each sentence."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from fwberkeley.function_phrases.find import Kind, Phrase
from fwberkeley.treebank.tree import SpanTree

_PLACE, _KIND = r"(?P<place>[BIMES])", r"(?P<kind>PP|CC|DE)(?::(?P<node>\S+))?"
_LABELS = [re.compile(each, re.IGNORECASE) for each in (rf"{_PLACE}(?:[-_]{_KIND})?", rf"{_KIND}[-_]{_PLACE}")]
_PROBABILITY = re.compile(r"/[01]\.\d+$")  # as CRF++ adds it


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
    text = _PROBABILITY.sub("", text)
    if text.upper() == "O":
        return Label("O")
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _LABELS)), None)
    if not found:
        return None
    place = found["place"].upper().replace("M", "I")
    return Label(place, Kind.named(found["kind"]) if found["kind"] else None, found["node"])


def runs_of(labels: Sequence[Label], places: Collection[str]) -> list[Run]:
    """`places` are those that the tagger uses at all.

    With both B and E, a phrase needs both. Otherwise an I may open it, as in IOB1 and IOE, and without E also close it.
    """
    runs, start = [], 0
    while start < len(labels):
        opening, end = labels[start], start + 1
        if opening.place in "BI":
            while end < len(labels) and _continues(labels[end], "I", opening):
                end += 1
            is_closed = end < len(labels) and _continues(labels[end], "E", opening)
            end += is_closed
            is_whole = "E" not in places or (is_closed and (opening.place == "B" or "B" not in places))
        else:
            is_whole = opening.place == "S" or (opening.place == "E" and "B" not in places)
        if is_whole:
            runs.append(Run(start, end, opening))
        start = end
    return runs


def _continues(label: Label, place: str, opening: Label) -> bool:
    return label.place == place and label.kind in (None, opening.kind)
