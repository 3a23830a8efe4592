"""What `parse`, `phrases` and `tag` each ask of a model.

A task goes to the workers, where it loads its method. The parent needs only the grammar's tags and words.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fwberkeley.constraints.constraint import Demand, of_tags
from fwberkeley.function_phrases.mark import is_reserved
from fwberkeley.grammar.options import PLAIN, Engine, ParserModes
from fwberkeley.grammar.parser import GrammarFile, GuidableParser
from fwberkeley.input.formats import ModelProfile
from fwberkeley.input.raw_text import Entry
from fwberkeley.input.sentence import Sentence
from fwberkeley.learning.encoder_pin import wants_bfloat16
from fwberkeley.methods.baseline import Baseline
from fwberkeley.methods.clauses import ClauseJoiner
from fwberkeley.methods.constrained import guaranteed, with_tags_of_terms
from fwberkeley.methods.guided import Guide, Guided
from fwberkeley.methods.result import FALLBACK_MEANINGS, Fallback, Parse, SentenceParser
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
from fwberkeley.models.stored_model import GrammarNames, StoredModel
from fwberkeley.segmenting.terms import Terms, load_dictionary
from fwberkeley.spans.model import stored_vocabulary
from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import code_hash, file_hash, fingerprint
from fwberkeley.support.progress import log
from fwberkeley.treebank.tagsets import nearest_tags

# A few sentences with variant characters do not show another script.
_SHARE_OF_TELLING_SENTENCES = 0.1


class Task(ABC):
    """A model with a user's request, whose method and engine are settled, and any dictionary of the user's."""

    def __init__(self, model: StoredModel, request: Request, dictionary: Terms | None = None) -> None:
        self.model, self.request = model, request
        self._grammar = PHRASE_GRAMMAR if request.method == Method.SPLICE else BASELINE_GRAMMAR
        self._product = tuple(map(GrammarFile.read, request.product))
        self.uses_jar = request.engine == Engine.BERKELEY
        # The jar and an encoder take nearly all the time, outside Python, and are too large to load for every core.
        self.releases_lock = self.uses_jar or model.uses_encoder(request.method)
        self.terms = None
        if dictionary is not None and (terms := load_dictionary(dictionary, self._names().tags)):
            model.require_folder("--dictionary")
            self.terms = terms

    def profile(self) -> ModelProfile:
        """Return what the reader needs to know to tell the input's format and check its tags."""
        request, (tags, _, labels) = self.request, self._names()
        splices = request.method == Method.SPLICE
        tags = frozenset(tag for tag in tags if not (splices and is_reserved(tag))).union(self._nearest_tags())
        return ModelProfile(
            tags,
            self._respeller(),
            takes_raw_text=not self.model.is_plain_grammar,
            takes_marks=request.boundaries == Boundaries.MARKS,
            keeps_function_labels=request.modes.function_labels,
            labels=labels,
            splices=splices,
        )

    def watch(self, entries: Iterator[Entry]) -> Iterator[Entry]:
        """Pass the input on, with any note that it calls for."""
        if self.model.is_plain_grammar and not self.request.as_typed:
            return _noting_other_spelling(entries, self._respeller())
        return entries

    def sentences_of(self, entries: Sequence[Entry]) -> list[list[Sentence]]:
        """Return the sentences of each entry, with the user's terms whole and their tags as constraints."""
        cut, terms = self.model.sentences_of(entries, self.terms), self.terms
        return [[with_tags_of_terms(each, terms) for each in own] for own in cut] if terms and terms.has_tags else cut

    def finish(self, parse: Parse, sentence: Sentence) -> Parse:
        """Return the parse with all of the sentence's constraints met. A splice may leave out a marked phrase."""
        splices = self.request.method == Method.SPLICE
        constraints = [each for each in sentence.constraints if each.is_on_tags or not splices]
        return guaranteed(parse, [*of_tags(sentence.tags), *constraints]) if constraints else parse

    def respell(self, sentence: Sentence) -> Sentence:
        """Spell and tag the sentence as the model's training data would. A plain grammar stays the stock parser."""
        if self.request.as_typed or self.model.is_plain_grammar:
            return sentence
        nearest = self._nearest_tags()
        tags = sentence.tags and tuple(nearest.get(tag, tag) for tag in sentence.tags)
        constraints = tuple(
            each._replace(labels=tuple(nearest.get(tag, tag) for tag in each.labels))
            if each.demand == Demand.WORD
            else each
            for each in sentence.constraints
        )
        return replace(sentence, words=self._respeller().respell(sentence.words), tags=tags, constraints=constraints)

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
        is_stock = request.method == Method.BASELINE and (self.uses_jar or bool(request.stock_options))
        return self.model.manifest is not None and not is_stock and request.boundaries != Boundaries.GOLD

    def fingerprint(self) -> str:
        """Return a hash of all that the results depend on, apart from the input."""
        about_model = self.model.files.hashes(), self.model.kinds
        product = list(map(file_hash, self.request.product))
        return fingerprint(
            code_hash(), about_model, self.request, product, self.terms and self.terms.digest, wants_bfloat16()
        )

    @abstractmethod
    def describe_too_long(self, length: int) -> str:
        """Return the warning for a sentence that is past the limit."""

    @abstractmethod
    def report(self, fallbacks: Counter[Fallback | None]) -> None:
        """Log what the user should know of the fallbacks, given how many sentences had each, or None."""

    @abstractmethod
    def _load_method(self) -> SentenceParser: ...

    def _names(self) -> GrammarNames:
        """Return what the grammar knows, with what the span model has learnt since, if the method asks that."""
        is_adapted = self.model.is_adapted and self.request.method in (Method.GUIDED, None)  # `tag` has none

        def load() -> GrammarNames:
            if self.uses_jar:
                parser = self.model.parser(self._grammar, Engine.BERKELEY, self.request.modes, self._product)
                return GrammarNames(parser.tags, parser.words)
            tags, words, labels = self.model.names_in(self._grammar)
            if is_adapted:
                learnt = self.model.files.once(stored_vocabulary)
                tags, labels = tags.union(learnt.tags), labels.union(learnt.labels)
            return GrammarNames(tags, words, labels)

        return self.model.files.kept((self._grammar, self.uses_jar, is_adapted), load)

    def _respeller(self) -> Respeller:
        return self.model.files.kept((Respeller, self._grammar, self.uses_jar), lambda: Respeller(self._names().words))

    def _nearest_tags(self) -> dict[str, str]:
        """Return what a model folder reads in place of each CTB tag that it lacks."""
        if self.model.manifest is None or self.request.as_typed:
            return {}
        tags = self._names().tags
        return self.model.files.kept((nearest_tags, tags), lambda: nearest_tags(tags))

    def _baseline(self) -> Baseline:
        assert self.request.engine
        return Baseline(self.model.parser(BASELINE_GRAMMAR, self.request.engine, self.request.modes, self._product))


class ParseTask(Task):
    """Parse with the requested method, or else with the model's default."""

    def __init__(self, model: StoredModel, request: Request, dictionary: Terms | None = None) -> None:
        method = request.method_or(_default_method(model, request))
        if not request.method and method == Method.BASELINE and model.default_method != Method.BASELINE:
            log.warning(
                "With %s, the trees are the baseline's, and not those of the model's better method, %s. "
                "Give --method baseline to do without this note%s.",
                " and ".join(request.stock_options) or "--engine berkeley",
                model.default_method,
                ", or --method guided for its own list" if request.stock_options == ["--kbest"] else "",
            )
        if method == Method.GUIDED:
            model.require_folder("--method guided")
        super().__init__(model, replace(request, method=method).on(request.engine or Engine.BERKELEY), dictionary)

    def watch(self, entries: Iterator[Entry]) -> Iterator[Entry]:
        for number, entry in enumerate(super().watch(entries)):
            if number == 0 and isinstance(entry, Sentence) and entry.tree and (note := self._note_on_trees()):
                log.warning(note)
            yield entry

    def _note_on_trees(self) -> str | None:
        """Return what to tell a user whose input is trees, and who may not expect new ones."""
        if not self.request.modes.scores:
            return None
        return "The scores are those of new parses. To score the given trees, use `fwberkeley stock TreeScorer`."

    def describe_too_long(self, length: int) -> str:
        return f"{length} words is past the limit of {self.request.max_words} (--max-words), so the tree is flat."

    def report(self, fallbacks: Counter[Fallback | None]) -> None:
        if details := [f"{fallbacks[each]} {FALLBACK_MEANINGS[each]}" for each in Fallback if each in fallbacks]:
            total = fallbacks.total()
            log.warning("Fallbacks in %d of %d sentences: %s.", total - fallbacks[None], total, "; ".join(details))

    def _load_method(self) -> SentenceParser:
        if self.request.method == Method.GUIDED:
            return Guided(guide_of(self.model, self.request.modes), self.model.guided_weights())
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

    def __init__(self, model: StoredModel, request: Request, dictionary: Terms | None = None) -> None:
        super().__init__(model, replace(request, engine=request.engine or Engine.FAST), dictionary)
        if self.uses_jar or self.request.method == Method.SPLICE:
            log.warning(
                "The jar and the splice give no confidence. --method guided or baseline, on the fast engine, do."
            )

    def _note_on_trees(self) -> str | None:
        return "The model parses these sentences anew. For the trees' own phrases, leave the model out."


class TagTask(Task):
    """Tag the words if need be, and mark the outermost phrases with the model's boundary tagger."""

    def __init__(self, model: StoredModel, as_typed: bool = False, dictionary: Terms | None = None) -> None:
        model.require_folder("Predicting boundaries")
        # With a span model to tag the words, the grammar only says which words and tags there are, and needs no Java.
        engine = Engine.FAST if model.has_span_model else Engine.BERKELEY
        super().__init__(model, Request(engine=engine, as_typed=as_typed), dictionary)

    def describe_too_long(self, length: int) -> str:
        return f"past the limit of {self.request.max_words} words, so nothing is marked."

    def report(self, fallbacks: Counter[Fallback | None]) -> None:
        """Log nothing, as there are no trees to fall back on."""

    def _load_method(self) -> SentenceParser:
        return BoundaryMarker(self.model.tagger(), self._baseline() if self.uses_jar else None)


def _default_method(model: StoredModel, request: Request) -> Method:
    """Return the model's default method. With a bare `X_MODEL.gr`, marks can only be spliced."""
    leaves_it_open = request.boundaries == Boundaries.MARKS and not request.method and request.engine != Engine.BERKELEY
    if leaves_it_open and model.is_plain_grammar and any(map(is_reserved, model.names_in(PHRASE_GRAMMAR).tags)):
        return Method.SPLICE
    return model.default_method


def guide_of(model: StoredModel, modes: ParserModes = PLAIN) -> Guide:
    """Return the model's span model and fast parser, joined for the guided method."""
    span_model = model.span_model()
    if span_model is None:
        raise FwberkeleyError("--method guided needs a model that was trained with --tagger span.")
    parser = model.parser(BASELINE_GRAMMAR, Engine.FAST, modes)
    assert isinstance(parser, GuidableParser)
    return Guide(parser, span_model, is_adapted=model.is_adapted)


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
