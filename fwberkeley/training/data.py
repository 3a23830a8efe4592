"""The trees and the segmented text that a model learns from."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from fwberkeley.input.formats import InputOptions, ModelProfile
from fwberkeley.input.inputs import read_input
from fwberkeley.input.raw_text import RawText
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log, muted
from fwberkeley.support.reading import PathLike, source_name
from fwberkeley.training.held_out import HeldOut
from fwberkeley.training.silver import usable_silver
from fwberkeley.treebank.tagsets import CTB_TAGS
from fwberkeley.treebank.tree import SpanTree, flat_tree


@dataclass(frozen=True)
class TrainingData:
    """A treebank with its dev and silver trees, and the trees whose words alone the segmenter learns."""

    train: list[SpanTree]
    dev: list[SpanTree]
    silver: list[SpanTree]
    gold_words: list[SpanTree]
    silver_words: list[SpanTree]

    @classmethod
    def of(
        cls,
        train: list[SpanTree],
        dev: list[SpanTree],
        silver: list[SpanTree],
        segmented: list[SpanTree],
        held_out: HeldOut,
    ) -> Self:
        """Gather the data, without the silver trees and the segmented sentences that are not fit to train on."""
        silver = usable_silver(silver, train, held_out) if silver else []
        kept = [sentence for sentence in segmented if not held_out.group_of(sentence.words)]
        if left_out := len(segmented) - len(kept):
            log.warning("Leaving out %d segmented sentences that repeat a dev or a test sentence.", left_out)
        return cls(train, dev, silver, train + kept, silver)


def read_segmented(files: Iterable[PathLike], treebank: list[SpanTree], options: InputOptions) -> list[SpanTree]:
    """Return a flat tree for each sentence of these files, which may have any segmented format that `parse` reads."""
    words = {word for tree in treebank for word in tree.words}
    profile = ModelProfile(CTB_TAGS.union(*(tree.tags for tree in treebank)), words)
    sentences = []
    for file in files:
        with muted():
            entries = list(read_input(file, options, profile))
        found = [flat_tree(each.words, None) for each in entries if not isinstance(each, RawText) and each.words]
        unsegmented = sum(bool(each.text.strip()) for each in entries if isinstance(each, RawText))
        if not found:
            raise FwberkeleyError(
                f"{source_name(file)} has no segmented text. --segmented takes words with spaces between them."
            )
        if unsegmented:
            log.warning("Leaving out %d lines of %s that are not cut into words.", unsegmented, source_name(file))
        sentences += found
    return sentences
