"""What every boundary tagger offers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from fwberkeley.function_phrases.find import KINDS, Kind, Phrase
from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.support.stored import StoredFiles
from fwberkeley.treebank.tree import SpanTree


@dataclass(frozen=True)
class TaggerOptions:
    kinds: tuple[Kind, ...] = KINDS
    seed: int = 0
    rules: Path | None = None  # the user's additions to the rule table
    extra_text: Path | None = None  # more tagged text for word vectors
    encoder: EncoderPin | None = None
    silver: Path | None = None  # model-labelled trees, for the span model


class BoundaryTagger(Protocol):
    def __init__(self, files: StoredFiles, kinds: tuple[Kind, ...]) -> None:
        """Load what `train` wrote."""

    @staticmethod
    def train(
        train: Sequence[SpanTree], dev: Sequence[SpanTree], folder: Path, options: TaggerOptions, threads: int
    ) -> None:
        """Write the tagger's files into `folder`. They must be the same for any number of `threads`."""

    def phrases(self, words: Sequence[str], tags: Sequence[str]) -> list[Phrase]:
        """The outermost phrases, from left to right. Safe to call from several threads."""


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
