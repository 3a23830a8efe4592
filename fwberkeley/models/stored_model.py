"""Open a model folder or a plain grammar, and load each of its parts when it is first needed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, Self

from fwberkeley.constraints.constraint import Span
from fwberkeley.function_phrases.find import KINDS, Kind
from fwberkeley.grammar.engines import open_parser
from fwberkeley.grammar.options import PLAIN, Engine, ParserModes
from fwberkeley.grammar.parser import ChartParser, GrammarFile
from fwberkeley.grammar.table_cache import tables_name, tables_of
from fwberkeley.input.raw_text import Entry, RawText
from fwberkeley.input.sentence import Sentence
from fwberkeley.learning.device import Device
from fwberkeley.methods.guided import Given, Weights
from fwberkeley.models.manifest import BASELINE_GRAMMAR, GUIDED_WEIGHTS, MANIFEST, PHRASE_GRAMMAR, Manifest
from fwberkeley.models.request import Method
from fwberkeley.models.taggers import TAGGERS, Tagger
from fwberkeley.segmenting.neural import NETWORK_WEIGHTS
from fwberkeley.segmenting.segmenter import SEGMENTER_DESCRIPTION, Segmenter, sentence_splitter
from fwberkeley.segmenting.terms import UserDictionary
from fwberkeley.spans.model import DESCRIPTION, SpanModel
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import STANDARD_INPUT, PathLike
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.protocol import BoundaryTagger

READY_NAME = "zh"
READY_FOLDER = Path(__file__).with_name(READY_NAME)
_GZIP = b"\x1f\x8b"


def model_path(name: PathLike) -> Path:
    """Return where the named model is. `zh` is the ready one, unless the user has a model or grammar of that name."""
    path = Path(name)
    is_users_own = path.is_file() or (path / MANIFEST).exists() or any(path.glob("*.gr"))
    return READY_FOLDER if name == READY_NAME and not is_users_own else path


def is_model(name: PathLike) -> bool:
    """Tell whether the name stands for a model, and not for trees. A grammar is compressed, whatever it is called."""
    path = model_path(name)
    if path.is_dir():
        return (path / MANIFEST).exists()
    if not path.is_file():
        return name != STANDARD_INPUT and not path.exists()  # for the error that says which models there are
    with path.open("rb") as file:
        return path.suffix == ".gr" or file.read(len(_GZIP)) == _GZIP


class GrammarNames(NamedTuple):
    tags: frozenset[str]
    words: frozenset[str]
    labels: frozenset[str] = frozenset()


def _names_encoder(files: StoredFiles, description: str) -> bool:
    return bool(files.json(description).get("encoder"))


@dataclass(frozen=True)
class StoredModel:
    """A model's files, and the parsers, tagger and segmenter that are loaded from them.

    A plain grammar is a model with no tagger, whose one file stands for both of a folder's grammars.
    """

    files: StoredFiles
    tagger_name: Tagger | None = None
    kinds: tuple[Kind, ...] = KINDS
    manifest: Manifest | None = None
    encoder_device: Device = Device.AUTO

    @classmethod
    def open(cls, path: PathLike) -> Self:
        """Open a model folder, a `.gr`, or the ready model by its name."""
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
    def from_steps(
        cls,
        folders: Iterable[Path],
        tagger: Tagger | None = None,
        kinds: tuple[Kind, ...] = KINDS,
        encoder_device: Device | None = None,
    ) -> Self:
        """Open the model that the output folders of some training steps make together."""
        return cls(StoredFiles.in_folders(folders), tagger, kinds, encoder_device=encoder_device or Device.AUTO)

    @property
    def default_method(self) -> Method:
        return self.manifest.method if self.manifest else Method.BASELINE

    @property
    def is_plain_grammar(self) -> bool:
        paths = self.files.paths
        return paths.get(BASELINE_GRAMMAR) == paths.get(PHRASE_GRAMMAR)

    @property
    def is_adapted(self) -> bool:
        return self.manifest is not None and self.manifest.is_adapted

    @property
    def has_span_model(self) -> bool:
        return self.tagger_name is not None and TAGGERS[self.tagger_name].has_span_model

    def paths(self) -> set[Path]:
        """Return the model's files, its manifest included."""
        paths = set(self.files.paths.values())
        return paths | {path.with_name(MANIFEST) for path in paths} if self.manifest else paths

    def uses_encoder(self, method: Method | None) -> bool:
        """Tell whether the segmenter, or the span model if this method needs it, reads a pretrained encoder."""
        names = [SEGMENTER_DESCRIPTION] if NETWORK_WEIGHTS in self.files else []
        names += [DESCRIPTION] if self.has_span_model and method != Method.BASELINE else []
        return any(self.files.once(_names_encoder, name) for name in names)

    def require_folder(self, need: str) -> None:
        """Refuse a plain grammar, naming what needs a model folder."""
        if self.is_plain_grammar:
            grammar = self.files.paths[BASELINE_GRAMMAR]
            raise FwberkeleyError(f"{need} needs a model folder from `fwberkeley train`; {grammar} is a plain grammar.")

    def parser(
        self, grammar: str, engine: Engine, modes: ParserModes = PLAIN, product: tuple[GrammarFile, ...] = ()
    ) -> ChartParser:
        """Return a parser for the model's grammar of this name, multiplied by any others."""
        return self.files.kept(
            (grammar, engine, modes, product),
            lambda: open_parser(engine, [self._grammar_file(grammar, engine), *product], modes),
        )

    def names_in(self, grammar: str) -> GrammarNames:
        """Return the tags, the words and the phrase labels that a grammar knows, without loading a parser."""
        tables = tables_of(self._grammar_file(grammar, Engine.FAST))
        tags = frozenset(label for label, is_tag in zip(tables.labels, tables.is_tag) if is_tag)
        return GrammarNames(tags, frozenset(tables.words.known), tables.phrase_labels())

    def tagger(self) -> BoundaryTagger:
        self.require_folder("Predicting boundaries")
        assert self.tagger_name
        return self.files.once(TAGGERS[self.tagger_name].load_class(), self.kinds)

    def span_model(self) -> SpanModel | None:
        return self.files.once(SpanModel, self.encoder_device) if self.has_span_model else None

    def guided_weights(self) -> dict[Given, Weights]:
        return {Given(given): Weights(**weights) for given, weights in self.files.json(GUIDED_WEIGHTS).items()}

    def split_sentences(self, text: str) -> Iterator[Span]:
        """Yield the start and end of each sentence in raw text."""
        return self.files.once(sentence_splitter)(text)

    def sentences_of(self, entries: Sequence[Entry], terms: UserDictionary | None = None) -> list[list[Sentence]]:
        """Return the sentences of each entry, with any raw text cut into sentences of words."""
        texts = [entry for entry in entries if isinstance(entry, RawText)]
        cut: Iterator[list[Sentence]] = iter(())
        if texts:
            segmenter = self.files.once(Segmenter, self.encoder_device)
            units = [segmenter.units(raw.text, is_one_sentence=raw.is_one_sentence) for raw in texts]
            words = iter(segmenter.words(list(chain(*units)), terms))
            cut = (raw.sentences(islice(words, len(own))) for raw, own in zip(texts, units))
        return [next(cut) if isinstance(entry, RawText) else [entry] for entry in entries]

    def _grammar_file(self, name: str, engine: Engine) -> GrammarFile:
        content = self.files.read(name)
        has_tables = engine == Engine.FAST and tables_name(name) in self.files
        tables = self.files.read(tables_name(name)) if has_tables else None
        return GrammarFile(str(self.files.paths[name]), content, tables)
