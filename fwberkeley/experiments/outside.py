"""Other people's taggers and parsers, which join an experiment through their output on the test sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from fwberkeley.experiments.settings import Settings
from fwberkeley.function_phrases.boundary_files import column_file, read_boundaries
from fwberkeley.function_phrases.find import KIND_NAMES, Kind, Phrase, of_kind, outermost
from fwberkeley.scoring.gold import Gold, Prediction, Tagging
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.progress import log
from fwberkeley.treebank.tree import NO_PARSE, SpanTree

_Boundaries = list[list[Phrase]]


@dataclass(frozen=True)
class OutsideTagger:
    """Another tagger's boundaries on the test sentences.

    `outermost` maps a kind to the boundaries for that kind's tables, and None to those for all sentences. A file of all
    kinds in one layer cannot show a phrase inside another kind's, so it gives only the entry for None.
    """

    name: str
    kinds: tuple[Kind, ...]
    outermost: dict[Kind | None, _Boundaries]

    def file_name(self, kind: Kind | None) -> str:
        return f"{kind or 'all'}-outside-{self.name}.bieo"


@dataclass(frozen=True)
class OutsideParser:
    name: str
    trees: list[SpanTree]
    tagging: Tagging

    @property
    def file_name(self) -> str:
        return f"outside-{self.name}.mrg"


@dataclass(frozen=True)
class OutsideSystems:
    taggers: list[OutsideTagger]
    parsers: list[OutsideParser]

    @classmethod
    def read(cls, settings: Settings, gold: Gold, encoding: str | None) -> Self:
        files_by_name: dict[str, list[Prediction]] = {}
        for name, path in settings.boundaries:
            files_by_name.setdefault(name, []).append(Prediction(str(path), encoding))
        _check_distinct(list(files_by_name), "--boundaries")
        _check_distinct([name for name, _ in settings.systems], "--system")
        taggers = [_tagger(name, files, gold.trees, settings.recipe.kinds) for name, files in files_by_name.items()]
        return cls(taggers, [_parser(name, Prediction(str(path), encoding), gold) for name, path in settings.systems])

    def files(self, gold: Sequence[SpanTree]) -> dict[str, list[str]]:
        """Return the lines of each file that the jobs will read, by its name."""
        files = {each.file_name: [str(tree) if tree else NO_PARSE for tree in each.trees] for each in self.parsers}
        for tagger in self.taggers:
            for kind, phrases in tagger.outermost.items():
                files[tagger.file_name(kind)] = list(column_file(gold, phrases))
        return files


def _check_distinct(names: list[str], option: str) -> None:
    """Refuse names that are equal but for case, as their files would clash on some file systems."""
    folded = [name.casefold() for name in names]
    for name in names:
        if folded.count(name.casefold()) > 1:
            raise FwberkeleyError(f"{option} has the name '{name}' twice.")


def _parser(name: str, prediction: Prediction, gold: Gold) -> OutsideParser:
    if prediction.is_boundaries:
        raise FwberkeleyError(f"{prediction.name} holds boundaries, and not trees. Give it with --boundaries.")
    trees = gold.aligned(prediction)
    return OutsideParser(name, gold.with_usable_tags(trees, prediction.name), gold.tagging_of(trees))


def _tagger(name: str, files: list[Prediction], gold: Sequence[SpanTree], kinds: tuple[Kind, ...]) -> OutsideTagger:
    """Read a tagger's files. Boundaries for one kind, or for all, that no file holds are derived from the rest."""
    by_kind: dict[Kind | None, _Boundaries] = {}
    for file in files:
        held, found = _read_file(file, gold, kinds)
        if not held and len(files) > 1:
            raise FwberkeleyError(f"{file.name} marks no phrase, so it is unclear which kind it is for. Leave it out.")
        kind = held[0] if len(held) == 1 else None
        if kind in by_kind:
            what = KIND_NAMES[kind] if kind else "all kinds"
            raise FwberkeleyError(f"--boundaries {name} has two files of {what}. Give {file.name} a name of its own.")
        by_kind[kind] = found
    of_all = by_kind.get(None)
    marked = kinds if of_all else tuple(kind for kind in kinds if kind in by_kind)
    if of_all is None:
        by_kind[None] = [[phrase for phrases in layers for phrase in phrases] for layers in zip(*by_kind.values())]
    elif len(kinds) == 1 or any(len(outermost(phrases)) < len(phrases) for phrases in of_all):
        for kind in kinds:
            by_kind.setdefault(kind, [of_kind(phrases, kind) for phrases in of_all])
    return OutsideTagger(name, marked, {kind: list(map(outermost, each)) for kind, each in by_kind.items()})


def _read_file(file: Prediction, gold: Sequence[SpanTree], kinds: tuple[Kind, ...]) -> tuple[list[Kind], _Boundaries]:
    """Return the kinds that a file of boundaries holds, and each sentence's phrases of the run's kinds."""
    if not file.is_boundaries:
        raise FwberkeleyError(
            f"{file.name} has neither marks such as <PP> nor a last column of B/I/E/O labels. For trees, give --system."
        )
    found = read_boundaries(file.lines, file.name, gold)
    held = [kind for kind in Kind if any(of_kind(phrases, kind) for phrases in found)]
    if held and set(held).isdisjoint(kinds):
        raise FwberkeleyError(f"{file.name} has none of the kinds that this run compares: {', '.join(kinds)}.")
    if len(held) > 1 and not set(kinds) <= set(held):
        advice = "The others count as missed. If it was not meant to find them, give --phrases"
        log.warning("%s has only some kinds. %s %s.", file.name, advice, ",".join(held))
    return held, [[phrase for phrase in phrases if phrase.kind in kinds] for phrases in found]
