"""The data of the ready model, fetched from the pinned files of `pins.tsv`, in simplified script with full-width marks.

fwberkeley/models/zh/README.md credits each source and gives its licence.
"""

import csv
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from xml.etree import ElementTree

import opencc

from fwberkeley.corpora.source import OPEN_CORPORA
from fwberkeley.corpora.ud import scan_conllu
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.downloads import fetch_from_github
from fwberkeley.support.reading import read_lines
from fwberkeley.treebank.loading import TreeReader, load_trees
from fwberkeley.treebank.tree import SpanTree, flat_tree

HERE = Path(__file__).parent
MAINLAND_MARKS = {
    ",": "，", ".": "。", ";": "；", ":": "：", "?": "？", "!": "！", "-LRB-": "（", "-RRB-": "）",
    "「": "“", "」": "”", "『": "‘", "』": "’", "----": "——", "--": "——", "......": "……",
}  # fmt: skip
FIRST_YEAR_OF_REPORTS = 1978  # earlier ones are in an older style, and some in traditional script
to_simplified = opencc.OpenCC("tw2s").convert


def files_of(corpus: str) -> list[Path]:
    with (HERE / "pins.tsv").open(encoding="utf-8") as table:
        pins = [row for name, *row in csv.reader(table, delimiter="\t") if name == corpus]
    return [
        fetch_from_github(repository, commit, path, sha256, name=f"{corpus}/{path}")
        for repository, commit, path, sha256 in pins
    ]


def lines_of(corpus: str) -> Iterator[str]:
    return (line for file in files_of(corpus) for _, line in read_lines(file) if line.strip())


def respelled(tree: SpanTree, convert: Callable[[str], str], marks: dict[str, str]) -> SpanTree:
    """Return a tree in another script and with other marks. Its words are converted in their context."""
    text = convert("".join(tree.words))
    words = (text[start:end] for start, end in pairwise(accumulate(map(len, tree.words), initial=0)))
    return replace(tree, words=tuple(marks.get(word, word) for word in words))


# Trees


def gsd(part: str, *, ctb_words: bool) -> list[SpanTree]:
    """Return a part of UD Chinese GSD as rule-derived trees, with CTB's words or with its own."""
    file = dict(zip(("train", "dev", "test"), OPEN_CORPORA["ud-gsd"].fetch()))[part]
    found = TreeReader().accept(scan_conllu(read_lines(file), str(file), ctb_words=ctb_words), str(file))
    return [respelled(each.tree, to_simplified, MAINLAND_MARKS) for each in found]


def own_trees(part: str) -> list[SpanTree]:
    """Return the model-labelled trees that were written for this project. The tests score `zh` on the dev part."""
    return load_trees(HERE / "trees" if part == "train" else HERE.parents[1] / "tests" / "models" / "ctb_style.mrg")


# Segmented text


def segmented(corpus: str) -> list[SpanTree]:
    """Return a flat tree for each line of a corpus that people cut into CTB's words."""
    lines = (line.replace("-LSB-", "[").replace("-RSB-", "]") for line in lines_of(corpus))
    return [flat_tree(line.replace("(", "-LRB-").replace(")", "-RRB-").split(), None) for line in lines]


# Raw text


def wikipedia() -> Iterator[str]:
    for file in files_of("drcd") + files_of("cmrc"):
        for article in json.loads(file.read_bytes())["data"]:
            yield from (paragraph["context"] for paragraph in article["paragraphs"])


def work_reports() -> Iterator[str]:
    for report in map(json.loads, lines_of("work-reports")):
        if int(report["year"] or 0) >= FIRST_YEAR_OF_REPORTS:
            text, _, _ = report["content"].partition("本作品是")  # the start of Wikisource's notice
            yield from (line for line in text.splitlines() if line.rstrip().endswith("。"))


def dialogues() -> Iterator[str]:
    for file in files_of("kdconv"):
        for dialogue in json.loads(file.read_bytes()):
            yield from (turn["message"] for turn in dialogue["messages"])


def everyday_sentences() -> Iterator[str]:
    return (line.split("\t")[1] for line in lines_of("tatoeba"))


def medical_text() -> Iterator[str]:
    for file in files_of("tico19"):
        yield from (text for each in ElementTree.parse(file).iter("seg") if has_chinese(text := each.text or ""))


GENRES: dict[str, Callable[[], Iterator[str]]] = {
    "wikipedia": wikipedia,
    "reports": work_reports,
    "dialogue": dialogues,
    "everyday": everyday_sentences,
    "news": lambda: lines_of("ntrex"),
    "medical": medical_text,
    "speech": lambda: lines_of("cc0-sentences"),
}


def paragraphs(genre: str) -> list[str]:
    """Return the paragraphs of a genre, each once."""
    texts = (to_simplified(" ".join(text.split())) for text in GENRES[genre]())
    return list(dict.fromkeys(re.sub("[「」『』]", lambda mark: MAINLAND_MARKS[mark[0]], text) for text in texts))
