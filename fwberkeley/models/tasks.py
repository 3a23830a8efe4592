"""What `parse`, `phrases` and `tag` each ask of a model.

A task goes to the workers, where it loads its method. The parent needs only the grammar's tags and words.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from fwberkeley.function_phrases.mark import is_reserved
from fwberkeley.grammar.options import Engine
from fwberkeley.grammar.parser import GrammarFile, GuidableParser
from fwberkeley.input.formats import ModelProfile
from fwberkeley.input.raw_text import Entry
from fwberkeley.input.sentence import Sentence
from fwberkeley.learning.encoder_pin import wants_bfloat16
from fwberkeley.methods.baseline import Baseline
from fwberkeley.methods.clauses import ClauseJoiner
from fwberkeley.methods.guided import Guide, Guided
from fwberkeley.methods.result import FALLBACK_MEANINGS, Fallback, SentenceParser
from fwberkeley.methods.splice import (
    BoundaryMarker,
    FindPhrases,
    Splicer,
    gold_phrases,
    kinds_marked_in,
    marked_phrases,
    predicted_phrases,
)
from fwberkeley.models.manifest import BASELINE_GRAMMAR, PHRASE_GRAMMAR
from fwberkeley.models.request import Boundaries, Method, Request
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import code_hash, file_hash, fingerprint
from fwberkeley.support.progress import log
from fwberkeley.treebank.tagsets import nearest_tags

# A few sentences with variant characters do not show another script.
_SHARE_OF_TELLING_SENTENCES = 0.1


class Task(ABC):
    """A model with a user's request, whose method and engine are settled."""

    def __init__(self, model: StoredModel, request: Request) -> None:
        self.model, self.request = model, request
        self._grammar = PHRASE_GRAMMAR if request.method == Method.SPLICE else BASELINE_GRAMMAR
        self._product = tuple(map(GrammarFile.read, request.product))
        self.uses_jar = request.engine == Engine.BERKELEY
        # The jar and an encoder take nearly all the time, outside Python, and are too large to load for every core.
        self.releases_lock = self.uses_jar or model.uses_encoder(request.method)

    def profile(self) -> ModelProfile:
        """Return what the reader needs to know to tell the input's format and check its tags."""
        tags, respeller = self._lexicon()
        if self.request.method == Method.SPLICE:
            tags = frozenset(tag for tag in tags if not is_reserved(tag))
        takes_marks = self.request.boundaries == Boundaries.MARKS
        takes_raw_text = not self.model.is_plain_grammar
        return ModelProfile(
            tags.union(self._nearest_tags()), respeller, takes_raw_text, takes_marks, self.request.modes.function_labels
        )

    def watch(self, entries: Iterator[Entry]) -> Iterator[Entry]:
        """Pass the input on, with any note that it calls for."""
        if self.model.is_plain_grammar and not self.request.as_typed:
            _, respeller = self._lexicon()
            return _noting_other_spelling(entries, respeller)
        return entries

    def respell(self, sentence: Sentence) -> Sentence:
        """Spell and tag the sentence as the model's training data would. A plain grammar stays the stock parser."""
        if self.request.as_typed or self.model.is_plain_grammar:
            return sentence
        _, respeller = self._lexicon()
        nearest = self._nearest_tags()
        tags = sentence.tags and tuple(nearest.get(tag, tag) for tag in sentence.tags)
        return replace(sentence, words=respeller.respell(sentence.words), tags=tags)

    def method(self) -> SentenceParser:
        """Return the method, which a model loads once for each request."""
        method = self.model.files.kept((type(self), self.request, self._product), self._load_method)
        return ClauseJoiner(method, self.request.max_words) if self.joins_clauses else method

    @property
    def joins_clauses(self) -> bool:
        """Whether a sentence past the length limit is parsed clause by clause, instead of getting a flat tree.

        The stock parser's results stay its own. Training and experiments have no manifest, and treat all systems alike.
        """
        request = self.request
        is_stock = bool(request.stock_options) or (self.uses_jar and request.method == Method.BASELINE)
        return self.model.manifest is not None and not is_stock and request.boundaries != Boundaries.GOLD

    def fingerprint(self) -> str:
        """Return a hash of all that the results depend on, apart from the input."""
        about_model = self.model.files.hashes(), self.model.kinds
        product = list(map(file_hash, self.request.product))
        return fingerprint(code_hash(), about_model, self.request, product, wants_bfloat16())

    @abstractmethod
    def describe_too_long(self, length: int) -> str:
        """Return the warning for a sentence that is past the limit."""

    @abstractmethod
    def report(self, fallbacks: Counter[Fallback | None]) -> None:
        """Log what the user should know of the fallbacks, given how many sentences had each, or None."""

    @abstractmethod
    def _load_method(self) -> SentenceParser: ...

    def _lexicon(self) -> tuple[frozenset[str], Respeller]:
        """Return the grammar's tags, and a respeller for its words."""

        def load() -> tuple[frozenset[str], Respeller]:
            if self.uses_jar:
                parser = self.model.parser(self._grammar, Engine.BERKELEY, self.request.modes, self._product)
                return parser.tags, Respeller(parser.words)
            tags, words = self.model.tags_and_words(self._grammar)
            return tags, Respeller(words)

        return self.model.files.kept((self._grammar, self.uses_jar), load)

    def _nearest_tags(self) -> dict[str, str]:
        """Return what a model folder reads in place of each CTB tag that it lacks."""
        if self.model.manifest is None or self.request.as_typed:
            return {}
        tags, _ = self._lexicon()
        return self.model.files.kept((nearest_tags, tags), lambda: nearest_tags(tags))

    def _baseline(self) -> Baseline:
        assert self.request.engine
        return Baseline(self.model.parser(BASELINE_GRAMMAR, self.request.engine, self.request.modes, self._product))


class ParseTask(Task):
    """Parse with the requested method, or else with the model's default."""

    def __init__(self, model: StoredModel, request: Request) -> None:
        method = request.method_or(model.default_method)
        if not request.method and method == Method.BASELINE and model.default_method != Method.BASELINE:
            log.warning(
                "With %s, the trees are the baseline's, and not those of the model's better method, %s. "
                "Give --method baseline to do without this note.",
                " and ".join(request.stock_options) or "--engine berkeley",
                model.default_method,
            )
        if method == Method.GUIDED:
            model.require_folder("--method guided")
        super().__init__(model, replace(request, method=method).on(request.engine or Engine.BERKELEY))

    def describe_too_long(self, length: int) -> str:
        return f"{length} words is past the limit of {self.request.max_words} (--max-words), so the tree is flat."

    def report(self, fallbacks: Counter[Fallback | None]) -> None:
        if details := [f"{fallbacks[each]} {FALLBACK_MEANINGS[each]}" for each in Fallback if each in fallbacks]:
            total = fallbacks.total()
            log.warning("Fallbacks in %d of %d sentences: %s.", total - fallbacks[None], total, "; ".join(details))

    def _load_method(self) -> SentenceParser:
        if self.request.method == Method.GUIDED:
            return Guided(guide_of(self.model), self.model.guided_weights())
        return self._splicer() if self.request.method == Method.SPLICE else self._baseline()

    def _splicer(self) -> Splicer:
        model, boundaries = self.model, self.request.boundaries
        assert self.request.engine
        parser = model.parser(PHRASE_GRAMMAR, self.request.engine)
        kinds = kinds_marked_in(parser)
        if model.is_plain_grammar and not kinds:
            grammar = model.files.paths[PHRASE_GRAMMAR]
            raise FwberkeleyError(
                f"--method splice needs a model folder, or a grammar of `mark`'s output; {grammar} is neither."
            )
        find: FindPhrases
        if boundaries == Boundaries.MARKS:
            find = marked_phrases
        elif boundaries == Boundaries.GOLD:
            find = gold_phrases(kinds)
        else:
            find = predicted_phrases(model.tagger())
        return Splicer(parser, find, None if model.is_plain_grammar else self._baseline(), model.span_model())


class PhraseTask(ParseTask):
    """Parse in order to list phrases: on the fast engine unless the jar is named, since the jar gives no confidence."""

    def __init__(self, model: StoredModel, request: Request) -> None:
        super().__init__(model, replace(request, engine=request.engine or Engine.FAST))
        if self.uses_jar or self.request.method == Method.SPLICE:
            log.warning(
                "The jar and the splice give no confidence. --method guided or baseline, on the fast engine, do."
            )

    def watch(self, entries: Iterator[Entry]) -> Iterator[Entry]:
        for number, entry in enumerate(super().watch(entries)):
            if number == 0 and isinstance(entry, Sentence) and entry.tree:
                log.warning("The model parses these sentences anew. For the trees' own phrases, leave the model out.")
            yield entry


class TagTask(Task):
    """Tag the words if need be, and mark the outermost phrases with the model's boundary tagger."""

    def __init__(self, model: StoredModel, as_typed: bool = False) -> None:
        model.require_folder("Predicting boundaries")
        # With a span model to tag the words, the grammar only says which words and tags there are, and needs no Java.
        super().__init__(
            model, Request(engine=Engine.FAST if model.has_span_model else Engine.BERKELEY, as_typed=as_typed)
        )

    def describe_too_long(self, length: int) -> str:
        return f"past the limit of {self.request.max_words} words, so nothing is marked."

    def report(self, fallbacks: Counter[Fallback | None]) -> None:
        """Log nothing, as there are no trees to fall back on."""

    def _load_method(self) -> SentenceParser:
        return BoundaryMarker(self.model.tagger(), self._baseline() if self.uses_jar else None)


def guide_of(model: StoredModel) -> Guide:
    """Return the model's span model and fast parser, joined for the guided method."""
    span_model = model.span_model()
    if span_model is None:
        raise FwberkeleyError("--method guided needs a model that was trained with --tagger span.")
    parser = model.parser(BASELINE_GRAMMAR, Engine.FAST)
    assert isinstance(parser, GuidableParser)
    return Guide(parser, span_model)


def _noting_other_spelling(entries: Iterator[Entry], respeller: Respeller) -> Iterator[Entry]:
    """Pass a plain grammar's sentences on, and warn once if enough of them have another script or punctuation."""
    telling = 0
    for seen, sentence in enumerate(entries, 1):
        assert isinstance(sentence, Sentence)
        word = respeller.telltale(sentence.words)
        telling += word is not None
        if word and telling > _SHARE_OF_TELLING_SENTENCES * seen:
            problem = (
                f"the text has another script or punctuation than the grammar, which knows '{respeller.twin(word)}' "
                f"but not '{word}'. That costs accuracy. Convert the text, or use a model folder, which reads either."
            )
            log.warning("%s", sentence.error(problem))
            yield sentence
            break
        yield sentence
    yield from entries
