"""The files of a corpus, by their names within it, and a record of those that are passed over."""

import zipfile
from collections import defaultdict
from pathlib import Path

from fwberkeley.corpora.ctb import other_layers
from fwberkeley.corpora.named import SAMPLE, named_corpus
from fwberkeley.corpora.notations import BRACKETS, Scanned, scan_file
from fwberkeley.corpora.prepared import recorded_origin
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import PathLike
from fwberkeley.treebank.folders import list_folder
from fwberkeley.treebank.loading import TreeReader
from fwberkeley.treebank.tree import SpanTree


class Source:
    """A named corpus, a file, a folder or a zip. Files are read only when they are asked about."""

    def __init__(self, source: PathLike, reading: TreeReader, scratch: Path) -> None:
        self.name = str(source)
        self.origins: set[str] = set()
        self.passed_over: dict[str, list[Path]] = defaultdict(list)
        self._reading = reading
        self._paths: dict[Path, Path] = {}
        self._scanned: dict[Path, Scanned | None] = {}
        corpus = named_corpus(source)
        paths = corpus.fetch() if corpus else [Path(source)]
        for path in paths:
            self._add(_unzipped(path, scratch) if path.suffix.lower() == ".zip" else path)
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
        """The others are passed over."""
        self.pass_over([file for file in files if self._scan(file) is None], "no trees")
        return [file for file in files if file in self._paths]

    def trees(self, files: list[Path]) -> list[SpanTree]:
        trees = []
        for file in files:
            if scanned := self._scan(file):
                found = [each.tree for each in self._reading.accept(scanned.found, self._shown(file))]
                self.origins.add(self._origin(self._paths[file], scanned, found))
                trees += found
        return trees

    def _add(self, path: Path) -> None:
        if not path.is_dir():
            self._paths[Path(path.name)] = path
            return
        listing = list_folder(path)
        self._paths |= {file.relative_to(path): file for file in listing.files}
        for entry, reason in listing.passed_over.items():
            self.passed_over[reason].append(entry.relative_to(path))

    def _scan(self, file: Path) -> Scanned | None:
        if file not in self._scanned:
            self._scanned[file] = scan_file(self._paths[file], self._shown(file), self._reading.encoding)
        return self._scanned[file]

    def _shown(self, file: Path) -> str:
        return self.name if self.is_lone_file else str(self.name / file)

    @staticmethod
    def _origin(path: Path, scanned: Scanned, trees: list[SpanTree]) -> str:
        if path == SAMPLE:
            return "model-labelled and few, so these scores prove nothing"
        inherited = recorded_origin(path, trees) if scanned.notation == BRACKETS else None
        return inherited or scanned.notation.origin


def _unzipped(path: Path, scratch: Path) -> Path:
    folder = scratch / "unzipped"
    try:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder)
    except zipfile.BadZipFile as error:
        raise FwberkeleyError(f"{path} is not a whole zip archive: {error}.") from None
    folder.mkdir(exist_ok=True)
    # Most archives wrap everything in one folder, whose name says nothing of a split.
    entries = [entry for entry in folder.iterdir() if entry.name != "__MACOSX"]
    return entries[0] if len(entries) == 1 and entries[0].is_dir() else folder
