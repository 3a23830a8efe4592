"""Build the ready model from pinned upstream files:

.venv/bin/python scripts/zh/build.py WORK

It needs the `encoder` extra and Java. Each stage is kept in WORK, so delete that to start again.
"""

import json
import logging
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import click
import opencc

import fwberkeley
from fwberkeley.corpora.source import OpenCorpus
from fwberkeley.learning.encoder_pin import EncoderPin
from fwberkeley.models.stored_model import READY_FOLDER
from fwberkeley.spelling.characters import fold, has_chinese
from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.progress import muted
from fwberkeley.treebank.loading import load_trees
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.writing.files import write_lines

DRCD = OpenCorpus(
    "DRCD, Wikipedia text collected by Delta Electronics. Licence: CC BY-SA 3.0.",
    "DRCKnowledgeTeam/DRCD",
    "b944790de5af02c5fbb7cd9cb1473d27d169eebf",
    {
        "DRCD_dev.json": "e236df03861ba241bd7b29628cd48b3b8e339c60137e041a4358b5320ed61928",
        "DRCD_test.json": "d9de0b4d247a8391ac8daee6c02c2c8272b75562a1e2377b50ae04ecc09a7438",
    },
)
CMRC = OpenCorpus(
    "CMRC 2018, Wikipedia text collected by Cui and colleagues. Licence: CC BY-SA 4.0.",
    "ymcui/cmrc2018",
    "c0eb1b6ba219847457e6af3180da722bbeb656af",
    {
        "squad-style-data/cmrc2018_dev.json": "e9ff74231f05c230c6fa88b84441ee334d97234cbb610991cd94b82db00c7f1f",
        "squad-style-data/cmrc2018_trial.json": "f3fae95b57da8e03afb2b57467dd221417060ef4d82db13bf22fc88589f3a6f3",
    },
)
ENCODER = EncoderPin("google-bert/bert-base-chinese", "8f23c25b06e129b6c986331a13d8d025a92cf0ea")
EVERYDAY = Path(__file__).with_name("everyday.txt")
# A paragraph is left out if it shares so many Chinese characters in a row with a dev or test sentence.
OVERLAP = 10
# Longer sentences are mostly lists, and slow to learn from.
MOST_WORDS = 80
# Split-merge cycles. A fifth would take the folder past 20 MB.
CYCLES = 4

to_traditional = opencc.OpenCC("s2tw").convert  # GSD's script


def paragraphs_of(corpus: OpenCorpus) -> Iterator[str]:
    for file in corpus.fetch():
        for article in json.loads(file.read_bytes())["data"]:
            for paragraph in article["paragraphs"]:
                yield " ".join(paragraph["context"].split())


def chinese_of(text: str) -> str:
    return "".join(filter(has_chinese, fold(text)))


def without_overlap(paragraphs: Iterable[str], held_out: list[SpanTree]) -> Iterator[str]:
    """Yield the paragraphs that share no long run of characters, and no short sentence, with the held-out trees."""

    def runs(text: str) -> set[str]:
        return {text[start : start + OVERLAP] for start in range(len(text) - OVERLAP + 1)}

    sentences = [chinese_of("".join(tree.words)) for tree in held_out]
    held_runs = set().union(*map(runs, sentences))
    short = [sentence for sentence in sentences if len(sentence) < OVERLAP]
    for paragraph in paragraphs:
        text = chinese_of(paragraph)
        if held_runs.isdisjoint(runs(text)) and not any(sentence in text for sentence in short):
            yield paragraph


def train_teacher(data: Path, output: Path) -> None:
    if EncoderPin.of(ENCODER.name) != ENCODER:
        raise click.ClickException(f"The hub's {ENCODER.name} is no longer at commit {ENCODER.version}.")
    fwberkeley.train(
        data / "train.mrg", output, dev=data / "dev.mrg", encoder=ENCODER.name, cycles=CYCLES, engine="fast"
    )


def label_wikipedia(teacher: Path, data: Path, output: Path) -> None:
    """Parse the Wikipedia paragraphs with the teacher, and write the trees as silver data."""
    paragraphs = dict.fromkeys([*paragraphs_of(DRCD), *map(to_traditional, paragraphs_of(CMRC))])
    kept = list(without_overlap(paragraphs, load_trees(data / "dev.mrg") + load_trees(data / "test.mrg")))
    print(f"Labelling {len(kept)} of {len(paragraphs)} paragraphs.")
    with muted():
        parsed = fwberkeley.parse(teacher, kept, format="raw", max_words=MOST_WORDS)
    trees = load_trees([tree for tree in parsed if not tree.fallback])
    write_lines(output, {tree.words: tree for tree in trees}.values())


def in_one_spelling(trees: list[SpanTree]) -> list[SpanTree]:
    """Give every word its commonest spelling in these trees.

    GSD has 于 and 后 a few times, as nouns. A model that lacks them reads them as 於 and 後 in any sentence.
    """
    counts = Counter(word for tree in trees for word in tree.words)
    commonest = {fold(word): word for word in sorted(counts, key=counts.__getitem__)}
    return [replace(tree, words=tuple(commonest[fold(word)] for word in tree.words)) for tree in trees]


def add_everyday_sentences(teacher: Path, data: Path, output: Path) -> None:
    """Write the gold trees and the teacher's parses of `everyday.txt`, so that the segmenter learns their words too."""
    gold = in_one_spelling(load_trees(data / "train.mrg"))
    respeller = Respeller({word for tree in gold for word in tree.words})
    sentences = to_traditional(EVERYDAY.read_text("utf-8")).splitlines()
    trees = load_trees(fwberkeley.parse(teacher, sentences, format="words"))
    write_lines(output, [*gold, *(replace(tree, words=respeller.respell(tree.words)) for tree in trees)])


@click.command()
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
def main(work: Path) -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("fwberkeley").setLevel(logging.INFO)
    os.environ.setdefault("FWBERKELEY_BFLOAT16", "1")
    work.mkdir(exist_ok=True)
    data, teacher, silver, trees, model = (work / name for name in ("gsd", "teacher", "silver.mrg", "trees.mrg", "zh"))
    if not data.exists():
        fwberkeley.prepare("ud-gsd", data)
    if not teacher.exists():
        train_teacher(data, teacher)
    if not silver.exists():
        label_wikipedia(teacher, data, silver)
    if not trees.exists():
        add_everyday_sentences(teacher, data, trees)
    if not model.exists():
        fwberkeley.train(trees, model, dev=data / "dev.mrg", silver=silver, cycles=CYCLES, engine="fast")
    shutil.copytree(model, READY_FOLDER, dirs_exist_ok=True)
    print(f"Wrote {READY_FOLDER}.")


if __name__ == "__main__":
    main()
