"""Build the ready model from pinned upstream files:

.venv/bin/python scripts/zh/build.py WORK

A teacher with a pretrained encoder learns from the labelled data, and cuts and parses the raw text. The ready model
then learns from both. It needs the `encoder` extra and Java. Each stage is kept in WORK, so delete that to start again.
"""

import logging
import shutil
from collections.abc import Iterator
from pathlib import Path
from random import Random

import click
import sources

import fwberkeley
from fwberkeley.grammar.options import Engine
from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.models.manifest import files_of_model
from fwberkeley.models.stored_model import READY_FOLDER
from fwberkeley.segmenting.crf import train_crf_cutter
from fwberkeley.segmenting.segmenter import Segmenter, describe_segmenter
from fwberkeley.spelling.characters import fold, has_chinese
from fwberkeley.support.progress import muted
from fwberkeley.support.stored import StoredFiles
from fwberkeley.training.data import TrainingData
from fwberkeley.training.held_out import HeldOut
from fwberkeley.training.plan import drafting_model, train_model
from fwberkeley.training.recipe import Recipe
from fwberkeley.training.silver import usable_silver
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.machine import cores
from fwberkeley.writing.files import write_lines

ENCODER = EncoderPin("google-bert/bert-base-chinese", "8f23c25b06e129b6c986331a13d8d025a92cf0ea")
# The most characters to label in each genre. The reports repeat themselves from year to year.
CHARACTERS = {
    "wikipedia": 1_400_000, "reports": 600_000, "dialogue": 400_000, "everyday": 250_000, "news": 100_000,
    "medical": 150_000, "speech": 150_000,
}  # fmt: skip
# A paragraph is left out if it shares so many Chinese characters in a row with a dev or test sentence.
OVERLAP = 10
# Longer sentences are mostly lists, and slow to learn from.
MOST_WORDS = 80
# Split-merge cycles. A fifth would take the folder past 25 MB.
CYCLES = 4
# Users also give words that other tools have cut, so the parser learns this share of Wikipedia in GSD's own words too.
SHARE_IN_GSDS_WORDS = 0.4
PARAGRAPHS_AT_ONCE = 60  # few enough for the teacher's encoder to remember them when they come in GSD's words


class Labelled:
    """The trees and the segmented text that the teacher learns from, and the sentences that nothing may learn from."""

    def __init__(self) -> None:
        self.own = sources.own_trees("train")
        self.gsd, self.gsd_in_own_words = (sources.gsd("train", ctb_words=each) for each in (True, False))
        self.dev = sources.gsd("dev", ctb_words=True) + sources.own_trees("dev")
        self.held_out = self.dev + sources.gsd("test", ctb_words=True) + sources.segmented("gcdt-dev")
        self.segmented = sources.segmented("gcdt-train") + sources.segmented("little-prince")

    def train(
        self, output: Path, encoder: EncoderPin | None, silver: list[SpanTree], silver_in_gsds_words: list[SpanTree]
    ) -> None:
        """Train a model whose parser reads either kind of words, and whose segmenter cuts only CTB's."""
        held_out = HeldOut({"a dev or a test sentence": self.held_out})
        in_ctb_words = [tree for tree in self.gsd + self.own if not held_out.group_of(tree.words)]
        trees = in_ctb_words + [tree for tree in self.gsd_in_own_words[::2] if not held_out.group_of(tree.words)]
        parts = [usable_silver(part, trees, held_out) if part else [] for part in (silver, silver_in_gsds_words)]
        data = TrainingData(trees, self.dev, parts[0] + parts[1], in_ctb_words + self.segmented, parts[0])
        recipe = Recipe(CYCLES, engine=Engine.FAST, encoder=encoder)
        with drafting_model(output, replace=False) as draft:
            train_model(data, held_out, recipe, draft, cores(None))


def chinese_of(text: str) -> str:
    return "".join(filter(has_chinese, fold(text)))


def without_overlap(paragraphs: list[str], held_out: list[SpanTree]) -> Iterator[str]:
    """Yield the paragraphs that share no long run of characters with the held-out trees, and are none of them."""

    def runs(text: str) -> set[str]:
        return {text[start : start + OVERLAP] for start in range(max(1, len(text) - OVERLAP + 1))}

    held_runs = set().union(*(runs(chinese_of("".join(tree.words))) for tree in held_out))
    return (paragraph for paragraph in paragraphs if held_runs.isdisjoint(runs(chinese_of(paragraph))))


def text_to_label(genre: str, held_out: list[SpanTree], share: float) -> list[str]:
    """Return a random sample of a genre's paragraphs, of up to this share of its `CHARACTERS`."""
    paragraphs = list(without_overlap(sources.paragraphs(genre), held_out))
    Random(genre).shuffle(paragraphs)
    chosen, room = [], share * CHARACTERS[genre]
    for paragraph in paragraphs:
        if (room := room - len(paragraph)) < 0:
            break
        chosen.append(paragraph)
    return chosen


def gsd_segmenter(trees: list[SpanTree], folder: Path) -> Segmenter:
    """Return a segmenter that cuts GSD's own words."""
    folder.mkdir(exist_ok=True)
    sentences = [tree.words for tree in trees]
    describe_segmenter(train_crf_cutter(sentences, folder), sentences, folder)
    return Segmenter(StoredFiles.in_folders([folder]))


def parsed(teacher: fwberkeley.Model, sentences: list, format: str | None) -> list[SpanTree]:
    with muted():
        trees = teacher.parse(sentences, format=format, max_words=MOST_WORDS, join_lines=False)
    return load_trees([tree for tree in trees if not tree.fallback])


def label(teacher: fwberkeley.Model, paragraphs: list[str], output: Path, other: Segmenter | None) -> None:
    """Write the teacher's trees of these paragraphs, and also those of some in the `other` segmenter's words."""
    trees: list[SpanTree] = []
    in_other_words: list[SpanTree] = []
    step = PARAGRAPHS_AT_ONCE if other else len(paragraphs)
    for start in range(0, len(paragraphs), step):
        some = paragraphs[start : start + step]
        trees += parsed(teacher, some, "raw")
        if other and start < SHARE_IN_GSDS_WORDS * len(paragraphs):
            in_other_words += parsed(teacher, other.words([each for text in some for each in other.units(text)]), None)
    if other:
        write_lines(output.with_suffix(".gsd.mrg"), in_other_words)
    write_lines(output, {tree.words: tree for tree in trees}.values())


@click.command()
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.option("--share", default=1.0, help="Label only this share of the text, for a trial that is not installed.")
def main(work: Path, share: float) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("fwberkeley").setLevel(logging.INFO)
    work.mkdir(exist_ok=True)
    labelled, teacher, model = Labelled(), work / "teacher", work / "zh"
    if not teacher.exists():
        if EncoderPin.of(ENCODER.name) != ENCODER:
            raise click.ClickException(f"The hub's {ENCODER.name} is no longer at commit {ENCODER.version}.")
        labelled.train(teacher, ENCODER, [], [])
    loaded = fwberkeley.load(teacher)
    for genre in CHARACTERS:
        if not (output := work / f"{genre}.mrg").exists():
            print(f"Labelling {genre}.", flush=True)
            other = gsd_segmenter(labelled.gsd_in_own_words, work / "gsd-words") if genre == "wikipedia" else None
            label(loaded, text_to_label(genre, labelled.held_out, share), output, other)
    if not model.exists():
        silver = [tree for genre in CHARACTERS for tree in load_trees(work / f"{genre}.mrg")]
        labelled.train(model, None, silver, load_trees(work / "wikipedia.gsd.mrg"))
    if share == 1:
        for name in files_of_model(READY_FOLDER):
            (READY_FOLDER / name).unlink()
        shutil.copytree(model, READY_FOLDER, dirs_exist_ok=True)
        print(f"Wrote {READY_FOLDER}.")


if __name__ == "__main__":
    main()
