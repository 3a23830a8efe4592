"""Parse and tag with a model. Commands, the API, training and experiments all come through here."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from fwberkeley.function_phrases.find import Kind, Phrase
from fwberkeley.function_phrases.mark import with_marks
from fwberkeley.grammar.options import Engine
from fwberkeley.grammar.parser import GuidableParser
from fwberkeley.input.formats import Expectations, InputOptions
from fwberkeley.input.inputs import Sentences, read_input
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.baseline import Baseline
from fwberkeley.methods.guided import Guide, Guided
from fwberkeley.methods.respelled import Respelled, noting_other_spelling
from fwberkeley.methods.result import Parsed, SentenceParser, parse_each, reporting_fallbacks
from fwberkeley.methods.splice import (
    FindPhrases,
    Splicer,
    gold_phrases,
    kinds_marked_in,
    marked_phrases,
    predicted_phrases,
)
from fwberkeley.models.journal import journalled
from fwberkeley.models.manifest import BASELINE_GRAMMAR, PHRASE_GRAMMAR
from fwberkeley.models.request import Boundaries, Method, Request
from fwberkeley.models.stored_model import StoredModel
from fwberkeley.spans.model import wants_bfloat16
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.forks import check_not_forked
from fwberkeley.support.hashing import code_hash, file_hash, fingerprint
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.progress import log
from fwberkeley.treebank.tree import NO_TAG
from fwberkeley.workers.blas import one_blas_thread
from fwberkeley.workers.threads import map_in_order


def parse_input(
    model: StoredModel,
    given: Sentences,
    options: InputOptions,
    request: Request,
    threads: int,
    work: Path | None = None,
) -> Iterator[Parsed]:
    """One parse for each sentence, in order. With `work`, they are kept there for a later run to go on from."""
    check_not_forked()
    _note_implied_baseline(model, request)
    with one_blas_thread():
        parser = _METHODS[request.method_or(model.default_method)](model, request)
        takes_marks = request.boundaries == Boundaries.MARKS
        respeller = model.respeller(parser.words)
        expectations = Expectations(parser.tags, respeller, model.segment, takes_marks, request.modes.function_labels)
        sentences = read_input(given, options, expectations)
        if model.is_plain_grammar and not request.as_typed:
            sentences = noting_other_spelling(sentences, respeller)
        elif not request.as_typed:
            parser = Respelled(parser, respeller)
        parse_all = partial(parse_each, parser, max_words=request.max_words, threads=threads)
        if work is None:
            yield from reporting_fallbacks(parse_all(sentences))
        else:
            yield from reporting_fallbacks(journalled(parse_all, sentences, work / _journal_name(model, request)))


def tag_input(
    model: StoredModel, given: Sentences, options: InputOptions, threads: int, as_typed: bool = False
) -> Iterator[tuple[Sentence, list[Phrase]]]:
    """Each sentence with its tags, predicted if need be, and its outermost phrases."""
    check_not_forked()
    tagger, span_model = model.tagger(), model.span_model()
    # With a span model to tag them, the grammar only says which words and tags there are. That needs no Java.
    baseline = _baseline(model, Request(engine=Engine.FAST if span_model else None))
    respeller = model.respeller(baseline.words)

    def tag(sentence: Sentence) -> tuple[Sentence, list[Phrase]]:
        words, tags = sentence.words, sentence.tags
        if len(words) > MAX_PARSE_WORDS:
            log.warning("%s", sentence.error(f"past the limit of {MAX_PARSE_WORDS} words, so nothing is marked."))
        if not 0 < len(words) <= MAX_PARSE_WORDS:
            return sentence, []
        if not as_typed:
            words = respeller.respell(words)
        if tags is None:
            tags = span_model.tag_words(words) if span_model else baseline.parse(Sentence(words)).tree.tags
        return replace(sentence, tags=tags), tagger.phrases(words, tags)

    sentences = read_input(given, options, Expectations(baseline.tags, respeller, model.segment))
    with one_blas_thread():
        yield from map_in_order(tag, sentences, threads)


def marked_line(sentence: Sentence, phrases: list[Phrase]) -> str:
    """As `word/TAG`, with the paper's marks."""
    tags = sentence.tags or [NO_TAG] * len(sentence.words)
    return " ".join(with_marks([f"{word}/{tag}" for word, tag in zip(sentence.words, tags)], phrases))


def guide_of(model: StoredModel) -> Guide:
    model.require_folder("--method guided")
    span_model = model.span_model()
    if span_model is None:
        raise FwberkeleyError("--method guided needs a model that was trained with --tagger span.")
    parser = model.parser(BASELINE_GRAMMAR, Engine.FAST)
    assert isinstance(parser, GuidableParser)
    return Guide(parser, span_model)


def _note_implied_baseline(model: StoredModel, request: Request) -> None:
    if not request.method and request.method_or(model.default_method) == Method.BASELINE != model.default_method:
        log.warning(
            "With %s, the trees are the baseline's, and not those of the model's better method, %s. "
            "Give --method baseline to do without this note.",
            " and ".join(request.stock_options) or "--engine berkeley",
            model.default_method,
        )


def _baseline(model: StoredModel, request: Request) -> Baseline:
    return Baseline(model.parser(BASELINE_GRAMMAR, request.grammar_engine, request.modes, request.product))


def _guided(model: StoredModel, request: Request) -> SentenceParser:
    return Guided(guide_of(model), model.guided_weights())


def _splice(model: StoredModel, request: Request) -> SentenceParser:
    parser = model.parser(PHRASE_GRAMMAR, request.grammar_engine)
    kinds = kinds_marked_in(parser)
    if model.is_plain_grammar and not kinds:
        grammar = model.files.paths[PHRASE_GRAMMAR]
        raise FwberkeleyError(
            f"--method splice needs a model folder, or a grammar of `mark`'s output; {grammar} is neither."
        )
    find = _finder(model, request.boundaries, kinds)
    baseline = None if model.is_plain_grammar else _baseline(model, request)
    span_model = model.span_model()
    return Splicer(parser, find, baseline, span_model.tag_words if span_model else None)


def _finder(model: StoredModel, boundaries: Boundaries | None, kinds: tuple[Kind, ...]) -> FindPhrases:
    if boundaries == Boundaries.MARKS:
        return marked_phrases
    if boundaries == Boundaries.GOLD:
        return gold_phrases(kinds)
    return predicted_phrases(model.tagger())


_METHODS = {Method.BASELINE: _baseline, Method.SPLICE: _splice, Method.GUIDED: _guided}


def _journal_name(model: StoredModel, request: Request) -> str:
    product = list(map(file_hash, request.product))
    about_model = model.files.hashes(), model.default_method, model.kinds
    return fingerprint(code_hash(), about_model, request, product, wants_bfloat16())
