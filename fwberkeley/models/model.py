"""A model folder or a plain grammar, ready to parse."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

from fwberkeley.grammar.options import ParserOptions
from fwberkeley.methods.baseline import Baseline
from fwberkeley.methods.result import Method, Parse, parse_stream, reporting_fallbacks
from fwberkeley.methods.splicing import (
    FindPhrases,
    PhraseGrammar,
    Splicer,
    gold_phrases,
    marked_phrases,
    predicted_phrases,
)
from fwberkeley.models.manifest import BASELINE_GRAMMAR, BOUNDARIES, METHODS, PHRASE_GRAMMAR, Manifest
from fwberkeley.phrases.find import Phrase
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import log
from fwberkeley.support.reading import PathLike
from fwberkeley.support.threads import map_in_order
from fwberkeley.taggers.protocol import BoundaryTagger, tagger_class
from fwberkeley.text.sentences import Sentence

if TYPE_CHECKING:
    from fwberkeley.spans.tagger import SpanTagger
    from fwberkeley.text.segmenter import Segmenter


@dataclass(frozen=True)
class Request:
    """How to parse. Without a `method`, the other fields imply one, or else the model's default is used."""

    method: str | None = None
    boundaries: str | None = None
    options: ParserOptions = field(default_factory=ParserOptions)
    product: tuple[Path, ...] = ()

    def resolved(self, default: str) -> "Request":
        wants_stock_modes = bool(self.product) or self.options != ParserOptions()
        method = self.method or ("splice" if self.boundaries else "baseline" if wants_stock_modes else default)
        if method not in METHODS or self.boundaries not in (None, *BOUNDARIES):
            raise FwberkeleyError(f"--method takes {', '.join(METHODS)}; --boundaries takes {', '.join(BOUNDARIES)}.")
        if self.boundaries and method != "splice":
            raise FwberkeleyError("--boundaries is for --method splice.")
        if wants_stock_modes and method != "baseline":
            raise FwberkeleyError("The stock parser's modes, scores and products are for --method baseline.")
        return replace(self, method=method)


class Model:
    """Loads each part when it is first needed, and keeps it."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).absolute()
        if not self.path.exists():
            raise FwberkeleyError(f"There is no model folder or grammar at {path}.")
        self.manifest = Manifest.read(Path(path)) if self.path.is_dir() else None
        self.baseline_grammar = self.path / BASELINE_GRAMMAR if self.manifest else self.path
        self._prepared = cache(self._prepare)

    def parse(
        self, sentences: Iterable[Sentence], request: Request, threads: int, max_words: int = MAX_PARSE_WORDS
    ) -> Iterator[Parse]:
        request = request.resolved(self.manifest.method if self.manifest else "baseline")
        method, tags = self._prepared(request)
        checked = (_checked(sentence, tags, marks=request.boundaries == "marks") for sentence in sentences)
        return reporting_fallbacks(parse_stream(method, checked, threads, max_words))

    def tag(self, sentences: Iterable[Sentence], threads: int) -> Iterator[tuple[Sentence, list[Phrase]]]:
        """Each sentence with its tags, predicted if need be, and its phrases."""
        tagger, baseline = self._tagger, self._baseline

        def tag(sentence: Sentence) -> tuple[Sentence, list[Phrase]]:
            if len(sentence.words) > MAX_PARSE_WORDS:
                log.warning("%s", sentence.error(f"past the limit of {MAX_PARSE_WORDS} words, so nothing is marked."))
            if not 0 < len(sentence.words) <= MAX_PARSE_WORDS:
                return sentence, []
            tags = self._retagged(sentence).tags or baseline(sentence).tree.tags
            return replace(sentence, tags=tags), tagger.phrases(sentence.words, tags)

        return map_in_order(tag, (_checked(sentence, baseline.tags, marks=False) for sentence in sentences), threads)

    def segment(self, text: str) -> list[list[str]]:
        return self._segmenter.sentences(text)

    def _prepare(self, request: Request) -> tuple[Method, frozenset[str]]:
        """The method, and the tags that it knows."""
        if request.method == "guided":
            if self._folder("--method guided").tagger != "span":
                raise FwberkeleyError("--method guided needs a model that was trained with --tagger span.")
            from fwberkeley.methods.guided import load_guided

            guided = load_guided(self.baseline_grammar, self.path)
            return guided, guided.guide.tags
        if request.method == "splice":
            grammar = self._phrase_grammar
            if not grammar.kinds and not self.manifest:
                raise FwberkeleyError(
                    f"--method splice needs a model folder, or a grammar of `mark`'s output; {self.path} is neither."
                )
            find = self._finder(request.boundaries, grammar.kinds)
            splicer = Splicer(grammar, find, self._baseline if self.manifest else None)
            return lambda sentence: splicer(self._retagged(sentence)), grammar.tags
        is_plain = request == Request("baseline")
        baseline = self._baseline if is_plain else Baseline([self.baseline_grammar, *request.product], request.options)
        return baseline, baseline.tags

    def _retagged(self, sentence: Sentence) -> Sentence:
        """A span model tags words better than the baseline does."""
        if sentence.tags or not self.manifest or self.manifest.tagger != "span":
            return sentence
        return replace(sentence, tags=cast("SpanTagger", self._tagger).analyse(sentence.words, None).tags)

    def _finder(self, boundaries: str | None, kinds: Sequence[str]) -> FindPhrases:
        if boundaries == "marks":
            return marked_phrases
        return gold_phrases(kinds) if boundaries == "gold" else predicted_phrases(self._tagger)

    def _folder(self, need: str) -> Manifest:
        if self.manifest is None:
            raise FwberkeleyError(
                f"{need} needs a model folder from `fwberkeley train`; {self.path} is a plain grammar."
            )
        return self.manifest

    @cached_property
    def _baseline(self) -> Baseline:
        return Baseline([self.baseline_grammar])

    @cached_property
    def _phrase_grammar(self) -> PhraseGrammar:
        return PhraseGrammar(self.path / PHRASE_GRAMMAR if self.manifest else self.path)

    @cached_property
    def _tagger(self) -> BoundaryTagger:
        manifest = self._folder("Predicting boundaries")
        return tagger_class(manifest.tagger)(self.path, tuple(manifest.phrases))

    @cached_property
    def _segmenter(self) -> "Segmenter":
        from fwberkeley.text.segmenter import Segmenter

        self._folder("--format raw")
        return Segmenter(self.path)


def _checked(sentence: Sentence, tags: frozenset[str], *, marks: bool) -> Sentence:
    if sentence.marks and not marks:
        raise sentence.error(
            "this line holds phrase marks. To use them, parse with --method splice --boundaries marks."
        )
    return sentence.with_known_tags(tags)
