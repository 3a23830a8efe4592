"""Phrases as B/I/E/O labels, one for each word (§2.2.1)."""

from collections.abc import Iterable, Sequence

from fwberkeley.function_phrases.find import Kind, Phrase

OUTSIDE = "O"


def to_labels(phrases: Iterable[Phrase], length: int) -> list[str]:
    """`B-cc:NP` opens a coordination whose node is an NP."""
    labels = [OUTSIDE] * length
    for start, end, kind, label in phrases:
        labels[start:end] = [f"{place}-{kind}:{label or ''}" for place in "B" + "I" * (end - start - 2) + "E"]
    return labels


def from_labels(labels: Sequence[str]) -> list[Phrase]:
    """Only a whole run of B, I... and E of one type is a phrase."""
    phrases, start, open_type = [], 0, None
    for position, label in enumerate(labels):
        place, _, phrase_type = label.partition("-")
        if place == "B":
            start, open_type = position, phrase_type
        elif phrase_type != open_type:
            open_type = None
        elif place == "E":
            kind, _, node = phrase_type.partition(":")
            phrases.append(Phrase(start, position + 1, Kind(kind), node or None))
            open_type = None
    return phrases
