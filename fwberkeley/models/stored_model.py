"""A model's parsers, tagger and segmenter. Each is loaded when it is first needed, and kept."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from fwberkeley.function_phrases.find import KINDS, Kind
from fwberkeley.grammar.engines import open_parser
from fwberkeley.grammar.options import PLAIN, Engine, ParserModes
from fwberkeley.grammar.parser import ChartParser, GrammarFile
from fwberkeley.grammar.table_cache import tables_name
from fwberkeley.input.formats import Segment
from fwberkeley.methods.guided import Given, Weights
from fwberkeley.models.manifest import BASELINE_GRAMMAR, GUIDED_WEIGHTS, PHRASE_GRAMMAR, Manifest
from fwberkeley.models.ready import READY_NAME, model_path
from fwberkeley.models.request import Method
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.segmenting.segmenter import Segmenter
from fwberkeley.spans.model import SpanModel
from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import PathLike
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.protocol import BoundaryTagger


@dataclass(frozen=True)
class StoredModel:
    """A plain grammar is a model with no tagger, whose one file stands for both of a folder's grammars."""

    files: StoredFiles
    tagger_name: Tagger | None = None
    kinds: tuple[Kind, ...] = KINDS
    manifest: Manifest | None = None

    @classmethod
    def open(cls, path: PathLike) -> Self:
        """A model folder, a `.gr`, or the name of the ready model."""
        path = model_path(path)
        location = path.absolute()
        if not location.exists():
            raise FwberkeleyError(f"There is no model folder or grammar at {path}. The ready model is {READY_NAME}.")
        if not location.is_dir():
            return cls(StoredFiles({BASELINE_GRAMMAR: location, PHRASE_GRAMMAR: location}))
        manifest = Manifest.read(path)
        files = StoredFiles({name: location / name for name in manifest.files}, manifest.files)
        return cls(files, manifest.tagger, tuple(manifest.phrases), manifest)

    @classmethod
    def from_steps(cls, folders: Iterable[Path], tagger: Tagger | None = None, kinds: tuple[Kind, ...] = KINDS) -> Self:
        """The model that the outputs of these training steps make together."""
        return cls(StoredFiles.in_folders(folders), tagger, kinds)

    @property
    def default_method(self) -> Method:
        return self.manifest.method if self.manifest else Method.BASELINE

    @property
    def is_plain_grammar(self) -> bool:
        paths = self.files.paths
        return paths.get(BASELINE_GRAMMAR) == paths.get(PHRASE_GRAMMAR)

    def require_folder(self, need: str) -> None:
        if self.is_plain_grammar:
            grammar = self.files.paths[BASELINE_GRAMMAR]
            raise FwberkeleyError(f"{need} needs a model folder from `fwberkeley train`; {grammar} is a plain grammar.")

    def parser(
        self, grammar: str, engine: Engine, modes: ParserModes = PLAIN, product: tuple[Path, ...] = ()
    ) -> ChartParser:
        return self.files.once(_load_parser, grammar, engine, modes, product)

    def tagger(self) -> BoundaryTagger:
        self.require_folder("Predicting boundaries")
        assert self.tagger_name
        return self.files.once(TAGGERS[self.tagger_name].load_class(), self.kinds)

    def span_model(self) -> SpanModel | None:
        if self.tagger_name and TAGGERS[self.tagger_name].has_span_model:
            return self.files.once(SpanModel)
        return None

    def guided_weights(self) -> dict[Given, Weights]:
        return {Given(given): Weights(**weights) for given, weights in self.files.json(GUIDED_WEIGHTS).items()}

    def respeller(self, words: frozenset[str]) -> Respeller:
        """To the spelling of a parser that knows these `words`."""
        return self.files.once(_respeller, words)

    @property
    def segment(self) -> Segment | None:
        return None if self.is_plain_grammar else lambda text: self.files.once(Segmenter).sentences(text)


def _respeller(files: StoredFiles, words: frozenset[str]) -> Respeller:
    return Respeller(words)


def _load_parser(
    files: StoredFiles, grammar: str, engine: Engine, modes: ParserModes, product: tuple[Path, ...]
) -> ChartParser:
    content = files.read(grammar)
    has_tables = engine == Engine.FAST and tables_name(grammar) in files
    own = GrammarFile(str(files.paths[grammar]), content, files.read(tables_name(grammar)) if has_tables else None)
    return open_parser(engine, [own, *map(GrammarFile.read, product)], modes)
