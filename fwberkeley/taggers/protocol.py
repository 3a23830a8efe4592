"""What the boundary taggers share: their interface, their options, and the B/I/E/O labels of §2.2.1."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from fwberkeley.function_phrases.find import KINDS, Kind, Phrase
from fwberkeley.learning.device import Device
from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.support.stored import StoredFiles
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.threads import CoreShare


@dataclass(frozen=True)
class TaggerOptions:
    """The settings for training a tagger. Each tagger reads only some of them."""

    kinds: tuple[Kind, ...] = KINDS
    seed: int = 0
    rules: Path | None = None  # the user's additions to the rule table
    extra_text: Path | None = None  # more tagged text for word vectors
    encoder: EncoderPin | None = None
    silver: Path | None = None  # model-labelled trees, for the span model
    fine_tune: bool = False  # whether the encoder learns along with the span model
    device: Device = Device.CPU


class BoundaryTagger(Protocol):
    """A model that predicts where the function-word phrases of a sentence start and end."""

    def __init__(self, files: StoredFiles, kinds: tuple[Kind, ...]) -> None:
        """Load a tagger from the files that `train` wrote."""

    @staticmethod
    def train(
        train: Sequence[SpanTree],
        dev: Sequence[SpanTree],
        folder: Path,
        options: TaggerOptions,
        threads: CoreShare,
        work: Path,
    ) -> None:
        """Train a tagger and write its files into `folder`. They must not depend on `threads.now()`.

        Checkpoints go into the folder `work`. The same call finds them there after a kill, and no other call does.
        """

    def phrases(self, words: Sequence[str], tags: Sequence[str]) -> list[Phrase]:
        """Return the outermost phrases of a sentence, from left to right. Several threads may call this at once."""


def to_labels(phrases: Iterable[Phrase], length: int) -> list[str]:
    """Return a B/I/E/O label for each word. For example, `B-cc:NP` opens a coordination whose node is an NP."""
    labels = ["O"] * length
    for start, end, kind, label in phrases:
        labels[start:end] = [f"{place}-{kind}:{label or ''}" for place in "B" + "I" * (end - start - 2) + "E"]
    return labels


def from_labels(labels: Sequence[str]) -> list[Phrase]:
    """Return the phrases that B/I/E/O labels describe. Only a whole run of B, I... and E of one type counts."""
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
