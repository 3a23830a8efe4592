"""What every boundary tagger offers, and how one is trained or loaded by name."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Protocol

from fwberkeley.phrases.find import KINDS, Phrase
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.tree import SpanTree

# Imported only when used, since some of them need torch.
_CLASSES = {
    "rules": ("taggers.rules", "RuleTagger"),
    "crf": ("taggers.crf", "CrfTagger"),
    "cnn": ("taggers.cnn", "CnnTagger"),
    "span": ("spans.tagger", "SpanTagger"),
}
TAGGERS = tuple(_CLASSES)


@dataclass(frozen=True)
class TaggerOptions:
    name: str
    kinds: tuple[str, ...] = KINDS
    seed: int = 2
    rules: Path | None = None  # the user's additions to the rule table
    extra_text: Path | None = None  # more tagged text for the CNN's word vectors
    encoder: str | None = None

    def __post_init__(self) -> None:
        if self.name not in TAGGERS:
            raise FwberkeleyError(f"--tagger takes one of {', '.join(TAGGERS)}, not '{self.name}'.")
        for option, value, tagger in (
            ("--rules", self.rules, "rules"),
            ("--extra-text", self.extra_text, "cnn"),
            ("--encoder", self.encoder, "span"),
        ):
            if value and self.name != tagger:
                raise FwberkeleyError(f"{option} is for --tagger {tagger}.")


class BoundaryTagger(Protocol):
    def __init__(self, folder: Path, kinds: tuple[str, ...]) -> None:
        """Load what `train` wrote."""

    @staticmethod
    def train(
        train: Sequence[SpanTree], dev: Sequence[SpanTree], folder: Path, options: TaggerOptions, threads: int
    ) -> None:
        """Write the tagger's files into `folder`."""

    def phrases(self, words: Sequence[str], tags: Sequence[str]) -> list[Phrase]:
        """The outermost phrases, from left to right. Safe to call from several threads."""


def tagger_class(name: str) -> type[BoundaryTagger]:
    module, attribute = _CLASSES[name]
    return getattr(import_module(f"fwberkeley.{module}"), attribute)
