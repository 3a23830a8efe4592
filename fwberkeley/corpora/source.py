"""Find the files of a corpus, fetching it if it is named, and read each in the notation that it has."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import mkdtemp

from fwberkeley.corpora.prepared import CORPUS_FILE, recorded_origin
from fwberkeley.corpora.sinica import SINICA_START, scan_sinica
from fwberkeley.corpora.splits import ctb_number, other_layers
from fwberkeley.corpora.ud import scan_conllu
from fwberkeley.support.downloads import fetch_from_github
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import file_hash
from fwberkeley.support.progress import log
from fwberkeley.support.reading import (
    STANDARD_INPUT,
    Line,
    PathLike,
    UnclearEncoding,
    decoding_fault,
    read_unchecked_lines,
    source_name,
)
from fwberkeley.treebank.brackets import scan_trees
from fwberkeley.treebank.folders import ARCHIVES, list_folder, warn_of_archives
from fwberkeley.treebank.loading import Found, TreeReader
from fwberkeley.treebank.notations import JSON_START, ONTONOTES_START, scan_json_lines, scan_ontonotes
from fwberkeley.treebank.tree import LocatedTree, SpanTree
from fwberkeley.treebank.twins import RankedTrees, without_twins

SAMPLE = Path(__file__).parents[1] / "demo" / "sample.mrg"
_TREE_SUFFIXES = (".mrg", ".fid", ".ptb", ".psd", ".tree", ".trees", ".conllu")


@dataclass(frozen=True)
class OpenCorpus:
    """A corpus that can be downloaded from a pinned commit on GitHub."""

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


def _paths_of(source: PathLike) -> list[Path]:
    """Fetch the corpus that `source` names, unless it is a user's file, or a folder not written by `prepare`."""
    path = Path(source)
    is_users_own = path.is_file() or (any(path.glob("*")) and not (path / CORPUS_FILE).exists())
    is_named = isinstance(source, str) and source in OPEN_CORPORA
    return OPEN_CORPORA[str(source)].fetch() if is_named and not is_users_own else [path]


@dataclass(frozen=True)
class Notation:
    """A way of writing trees, with its reader."""

    sign: re.Pattern[str]  # matches the start of a line that only this notation has
    scan: Callable[[Iterable[Line], str], Iterator[Found]]
    origin: str  # completes the sentence "The brackets are ..."
    rank: int  # of two files with the same sentences, that of the lower rank is read


SINICA = Notation(
    SINICA_START, scan_sinica, "as drawn by the Sinica Treebank's annotators, with labels mapped to CTB's", 2
)
CONLLU = Notation(
    re.compile(r'\s*"?1"?(?:\t[^\t]*){7}|1(?: +\S+){9}\s*$'), scan_conllu, "rule-derived from dependencies", 3
)
ONTONOTES = Notation(ONTONOTES_START, scan_ontonotes, "as in the source", 1)
JSON_LINES = Notation(JSON_START, scan_json_lines, "model-labelled, as `parse` wrote them", 4)
BRACKETS = Notation(re.compile(r".*\([A-Z]+\s*\("), partial(scan_trees, eager=False), "as in the source", 0)
NOTATIONS = (SINICA, CONLLU, ONTONOTES, JSON_LINES, BRACKETS)


def scan_file(file: Path, name: str, encoding: str | None) -> tuple[Notation, list[Found]] | None:
    """Return a file's notation and its trees and errors, or None if it is no treebank. Errors call the file `name`."""
    is_named_as_treebank = file.suffix.lower() in _TREE_SUFFIXES or ctb_number(file) is not None
    try:
        lines = list(read_unchecked_lines(STANDARD_INPUT if str(file) == STANDARD_INPUT else file, encoding))
    except UnclearEncoding:
        # Every sign is in ASCII, which any one-byte codec shows.
        if is_named_as_treebank or _signed_notation(read_unchecked_lines(file, "latin-1")):
            raise
        return None
    signed = _signed_notation(lines)
    notation = signed or (CONLLU if file.suffix == ".conllu" else BRACKETS)
    found = list(notation.scan(lines, name))
    is_binary = 2 * sum(decoding_fault(text) is not None for _, text in lines) > len(lines)
    has_trees = any(isinstance(each, LocatedTree) and each.tree.words for each in found)
    if found and (is_named_as_treebank or has_trees or (signed and not is_binary)):
        return notation, found
    return None


def _signed_notation(lines: Iterable[Line]) -> Notation | None:
    return next((each for _, text in lines for each in NOTATIONS if each.sign.match(text)), None)


class Source:
    """The files of a named corpus, a file, a folder or a zip, with a record of which are used and which are not."""

    def __init__(self, source: PathLike, reader: TreeReader, scratch: Path) -> None:
        self.name = source_name(source)
        self.origins: set[str] = set()
        self.used: dict[str, list[Path]] = {}  # by part, or under "all"
        self.passed_over: dict[str, list[Path]] = defaultdict(list)  # by reason
        self._reader = reader
        self._paths: dict[Path, Path] = {}
        self._zips: dict[Path, Path] = {}
        self._scan = cache(lambda file: scan_file(self._paths[file], self._shown(file), reader.encoding))
        for path in _paths_of(source):
            self._add(_unzipped(path, path, scratch) if path.suffix.lower() == ".zip" else path)
        self._add_zips(scratch)
        warn_of_archives(list(map(str, self.passed_over[ARCHIVES])), self.name)
        self.is_lone_file = list(self._paths.values()) == [Path(source)]
        self.pass_over(other_layers(self.files), "CTB's other layers")

    @property
    def files(self) -> list[Path]:
        return list(self._paths)

    def pass_over(self, files: list[Path], reason: str) -> None:
        for file in files:
            del self._paths[file]
            self.passed_over[reason].append(file)

    def with_trees(self, files: list[Path]) -> list[Path]:
        """Return those of the files that hold trees, and record the others as passed over."""
        self.pass_over([file for file in files if self._scan(file) is None], "no trees")
        return [file for file in files if file in self._paths]

    def trees(self, files: list[Path]) -> dict[Path, list[SpanTree]]:
        """Return the trees of each file, with the best notation first, and note where their brackets came from.

        A file that only repeats the sentences of others, in a worse notation, is passed over.
        """
        notations, ranked = {}, {}
        for file in files:
            if scanned := self._scan(file):
                notations[file], found = scanned
                name = self._shown(file)
                ranked[file] = RankedTrees(notations[file].rank, [self._reader.checked(each, name) for each in found])
        kept, trees = without_twins(ranked), {}
        self.pass_over([file for file in ranked if file not in kept], "the same sentences in another notation")
        for file in sorted(kept, key=lambda file: notations[file].rank):
            trees[file] = [each.tree for each in self._reader.well_formed(kept[file])]
            self.origins.add(_origin(self._paths[file], notations[file], trees[file]))
        return trees

    def _add(self, path: Path, within: Path = Path()) -> None:
        if not path.is_dir():
            self._paths[Path(path.name)] = path
            return
        for entry, reason in list_folder(path):
            file = within / entry.relative_to(path)
            if reason == ARCHIVES and entry.suffix.lower() == ".zip" and not within.name:
                self._zips[file] = entry
            elif reason:
                self.passed_over[reason].append(file)
            else:
                self._paths[file] = entry

    def _add_zips(self, scratch: Path) -> None:
        """Add each zip in the folder as a folder of its name, without the files that are unpacked already."""
        if not self._zips:
            return
        seen = set(map(file_hash, self._paths.values()))
        for name, path in self._zips.items():
            self._add(_unzipped(path, self.name / name, scratch), name)
            hashes = {file: file_hash(self._paths[file]) for file in self._paths if file.is_relative_to(name)}
            self.pass_over([file for file, digest in hashes.items() if digest in seen], "unpacked already")
            seen.update(hashes.values())

    def _shown(self, file: Path) -> str:
        return self.name if self.is_lone_file else str(self.name / file)


def _origin(path: Path, notation: Notation, trees: list[SpanTree]) -> str:
    if path == SAMPLE:
        return "model-labelled and few, so these scores prove nothing"
    return (notation == BRACKETS and recorded_origin(path, trees)) or notation.origin


def _unzipped(path: Path, name: Path, scratch: Path) -> Path:
    folder = Path(mkdtemp(dir=scratch))
    try:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder)
    except zipfile.BadZipFile as error:
        raise FwberkeleyError(f"{name} is not a whole zip archive: {error}.") from None
    except RuntimeError:  # a password, or a kind of compression that Python lacks
        raise FwberkeleyError(f"Cannot unpack {name}. Unpack it yourself, and move the zip away.") from None
    # Most archives wrap everything in one folder, whose name says nothing of a split.
    entries = [entry for entry in folder.iterdir() if entry.name != "__MACOSX"]
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else folder
