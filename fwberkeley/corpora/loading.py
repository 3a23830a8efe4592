"""Recognise a corpus, read it, and split it."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from fwberkeley.corpora.prepared import CORPUS_FILE
from fwberkeley.corpora.sinica import scan_sinica
from fwberkeley.corpora.splits import NAMED_SPLITS, PARTS, FileSplit, Split, ctb_number, random_split, without_overlap
from fwberkeley.corpora.ud import scan_conllu
from fwberkeley.support.downloads import fetch_from_github
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import PathLike, read_lines
from fwberkeley.support.scratch import scratch_folder
from fwberkeley.treebank.brackets import scan_trees
from fwberkeley.treebank.loading import Reading, files_under
from fwberkeley.treebank.tree import SpanTree


@dataclass(frozen=True)
class OpenCorpus:
    credit: str
    repository: str
    commit: str
    files: dict[str, str]  # path to SHA-256

    def fetch(self) -> list[Path]:
        log.warning("%s", self.credit)
        return [fetch_from_github(self.repository, self.commit, *file) for file in self.files.items()]


OPEN_CORPORA = {
    "sinica": OpenCorpus(
        "Sinica Treebank sample, annotated by CKIP, Academia Sinica. Licence: CC BY-NC-SA 2.5 (non-commercial use).",
        "nltk/nltk_data",
        "5db857e6f7df11eabb5e5665836db9ec8df07e28",
        {"packages/corpora/sinica_treebank.zip": "395958a28f06d92ce1de0f0cf1bb17dc4a5cc882d27487447252ad615641e9ba"},
    ),
    "ud-gsd": OpenCorpus(
        "UD Chinese GSD 1.4, annotated by Google (Shen, McDonald). Licence: CC BY-NC-SA 4.0 (non-commercial use).",
        "UniversalDependencies/UD_Chinese-GSD",
        "1daf680fe41f39e71cfe83311121cbd13f954d2e",
        {
            "zh-ud-train.conllu": "94c1ad7f8f7d545169bafbef367852b965ec5eada13d614d8e8b6b9297ee6d0d",
            "zh-ud-dev.conllu": "574a2c826fc4207530be65b9cd9d8d9611a9749716ab1e3349ec681b93c7a42f",
            "zh-ud-test.conllu": "c5fe2733ca4a118725fc06d6a7dbce9952254a4a174f3bd75e13ab4d504e9970",
        },
    ),
}
SAMPLE = Path(__file__).parents[1] / "demo" / "sample.mrg"
_BRACKET_ORIGINS = {
    "bracketed": "as in the source",
    "sinica": "as drawn by the Sinica Treebank's annotators, with labels mapped to CTB's",
    "sample": "model-labelled and few, so these scores prove nothing",
    "conllu": "rule-derived from dependencies",
}
# What CTB keeps beside its trees.
_OTHER_LAYERS = frozenset({"raw", "segmented", "postagged"})


@dataclass(frozen=True)
class Corpus:
    parts: Split
    split: str
    brackets: str


def load_corpus(source: PathLike, split: str | None, seed: int, reading: Reading) -> Corpus:
    # A folder of the user's wins over a name, unless it is empty or an earlier `prepare` wrote it.
    is_named = source in OPEN_CORPORA and (
        Path(source, CORPUS_FILE).exists() or not (Path(source).is_file() or any(Path(source).glob("*")))
    )
    paths = OPEN_CORPORA[str(source)].fetch() if is_named else [Path(source)]
    with scratch_folder() as scratch:
        files = [file for path in paths for file in _tree_files(path, Path(scratch))]
        notations: set[str] = set()

        def read(chosen: list[Path]) -> list[SpanTree]:
            trees: list[SpanTree] = []
            for file in chosen:
                name = str(paths[0] / file.relative_to(scratch) if file.is_relative_to(scratch) else file)
                before = len(trees)
                trees += _read_file(file, name, reading, notations)
                if len(trees) == before and len(files) > 1:
                    log.warning("%s holds no trees.", name)
            return trees

        split, groups = _group_files(files, split)
        if groups:
            parts = {part: read(groups[part]) for part in PARTS}
            total = sum(map(len, parts.values()))
            # CTB's published splits are kept exactly, so that scores can be compared with other people's.
            parts = without_overlap(parts) if split == "files" else parts
        else:
            trees = read(files)
            if not trees:
                raise FwberkeleyError(f"No trees in {source}. It should be bracketed, Sinica or CoNLL-U text.")
            total, parts = len(trees), random_split(trees, seed)
    if repeats := total - sum(map(len, parts.values())):
        log.warning("Left out %d repeated sentences, so that none is on both sides of the split.", repeats)
    for part in PARTS:
        if not parts[part]:
            raise FwberkeleyError(f"The split '{split}' leaves no trees of {source} for {part}. Try --split random.")
    origins = [_BRACKET_ORIGINS[each] for each in (["sample"] if source == SAMPLE else sorted(notations))]
    return Corpus(parts, split, "; ".join(origins))


def _tree_files(path: Path, scratch: Path) -> list[Path]:
    if path.suffix.lower() == ".zip":
        try:
            with zipfile.ZipFile(path) as archive:
                archive.extractall(scratch)
        except zipfile.BadZipFile as error:
            raise FwberkeleyError(f"{path} is not a whole zip archive: {error}.") from None
        path = scratch
    if not path.is_dir():
        return [path]
    files = list(map(Path, files_under(path)))
    if bracketed := [file for file in files if "bracketed" in file.relative_to(path).parts and ctb_number(file)]:
        log.info("Reading the %d CTB files under bracketed/, and no others.", len(bracketed))
        return bracketed
    return [file for file in files if not _is_other_layer(file)]


def _is_other_layer(file: Path) -> bool:
    is_sinicas_text = file.name == "raw" and file.with_name("parsed").exists()
    return is_sinicas_text or (file.parent.name in _OTHER_LAYERS and ctb_number(file) is not None)


def _group_files(files: list[Path], split: str | None) -> tuple[str, dict[str, list[Path]] | None]:
    """The name of the split, and each part's files unless sentences are to be dealt out at random."""
    numbers = [ctb_number(file) for file in files]
    if split is None:
        if len(files) > 1 and None not in numbers:
            raise FwberkeleyError(
                f"CTB has no single standard split. Choose one with --split: {', '.join(NAMED_SPLITS)}, random, "
                "or ranges such as 'train=1-270;dev=301-325;test=271-300'."
            )
        named = {part: [f for f in files if re.search(rf"(?i)(?<![a-z]){part}(?![a-z])", f.name)] for part in PARTS}
        if all(named.values()) and sorted(chain(*named.values())) == sorted(files):
            return "files", named
    if split in (None, "random"):
        return "random", None
    assert split
    ranges = FileSplit.parse(split)
    groups: dict[str, list[Path]] = {part: [] for part in PARTS}
    seen: dict[int, Path] = {}
    for file, number in sorted(zip(files, numbers), key=lambda pair: pair[1] or 0):
        if number is None:
            raise FwberkeleyError(f"--split {split} needs CTB files named like chtb_0001.nw, but found {file.name}.")
        if seen.setdefault(number, file) != file:
            raise FwberkeleyError(f"Both {seen[number]} and {file} are CTB file {number}. Name one release's folder.")
        if part := ranges.part_of(number):
            groups[part].append(file)
    return split, groups


def _read_file(file: Path, name: str, reading: Reading, notations: set[str]) -> Iterator[SpanTree]:
    try:
        lines = read_lines(file, reading.encoding)
        head = list(islice(lines, 100))
        if any(re.match(r"\s*#\d\S*\s+[^\s(]+\(", text) for _, text in head):
            notation, found = "sinica", scan_sinica(chain(head, lines), name)
        elif file.suffix == ".conllu" or any(re.match(r"1(\t[^\t]*){7}", text) for _, text in head):
            notation, found = "conllu", scan_conllu(chain(head, lines), name)
        else:
            notation, found = "bracketed", scan_trees(chain(head, lines), name, eager=False)
        notations.add(notation)
        yield from (each.tree for each in reading.accept(found, name))
    except InputError as error:
        raise InputError(name, error.line, error.problem) from None
