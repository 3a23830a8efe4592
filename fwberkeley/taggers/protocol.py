"""What every boundary tagger offers."""

from collections.abc import Sequence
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
