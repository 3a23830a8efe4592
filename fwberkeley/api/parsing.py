"""`load`, `parse` and `tag`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fwberkeley.grammar.options import ParserOptions
from fwberkeley.methods.result import Parse
from fwberkeley.models.model import Model, Request
from fwberkeley.phrases.mark import with_marks
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.limits import MAX_PARSE_WORDS
from fwberkeley.support.reading import STANDARD_INPUT, PathLike
from fwberkeley.support.threads import cores
from fwberkeley.text.sentences import Sentence, read_sentences, sentence_from_tokens, sentences_from_lines
from fwberkeley.treebank.loading import Reading
from fwberkeley.treebank.tree import NO_TAG

if TYPE_CHECKING:
    import nltk

Sentences = PathLike | Iterable[Any]
"""A file; or a list of lines, of word lists, of (word, tag) lists, or of `nltk.Tree`s."""


def load(path: PathLike) -> Model:
    """Open a model folder or a `.gr` once, to pass to `parse` and `tag` many times."""
    return Model(path)


def parse(model: Model | PathLike, sentences: Sentences, **options: Any) -> list["nltk.Tree"]:
    """One tree for each sentence; a blank line gives `(ROOT )`. The options are those of `stream_parses`.

    Each tree also has `fallback` (None, or why it is not the method's own parse), `scores` (by name) and
    `alternatives` (the rest of a k-best list).
    """
    import nltk

    results = []
    for result in stream_parses(model, sentences, **options):
        trees = [tree.to_nltk() for tree in result.trees] or [nltk.Tree("ROOT", [])]
        for rank, tree in enumerate(trees):
            tree.scores = dict(zip(_several(options.get("scores", ())), result.scores[rank] if result.scores else ()))
        trees[0].fallback, trees[0].alternatives = result.fallback and result.fallback.value, trees[1:]
        results.append(trees[0])
    return results


def stream_parses(
    model: Model | PathLike,
    sentences: Sentences,
    *,
    format: str | None = None,
    method: str | None = None,
    boundaries: str | None = None,
    product: Sequence[PathLike] = (),
    scores: Sequence[str] = (),
    jobs: int | None = None,
    max_words: int = MAX_PARSE_WORDS,
    encoding: str | None = None,
    skip_malformed: bool = False,
    **modes: Any,
) -> Iterator[Parse]:
    """`modes` are the stock parser's: the other fields of `ParserOptions`."""
    model = model if isinstance(model, Model) else Model(model)
    request = Request(
        method, boundaries, ParserOptions(scores=_several(scores), **modes), tuple(map(Path, _several(product)))
    )
    reading = Reading(encoding, skip_malformed, request.options.function_labels)
    return model.parse(_sentences(model, sentences, format, reading), request, cores(jobs), max_words)


def tag(model: Model | PathLike, sentences: Sentences, **options: Any) -> list[str]:
    """Each sentence as `word/TAG`, with the paper's marks around its phrases. Options are those of `stream_tags`."""
    return list(stream_tags(model, sentences, **options))


def stream_tags(
    model: Model | PathLike,
    sentences: Sentences,
    *,
    format: str | None = None,
    jobs: int | None = None,
    encoding: str | None = None,
    skip_malformed: bool = False,
) -> Iterator[str]:
    model = model if isinstance(model, Model) else Model(model)
    for sentence, phrases in model.tag(
        _sentences(model, sentences, format, Reading(encoding, skip_malformed)), cores(jobs)
    ):
        tags = sentence.tags or [NO_TAG] * len(sentence.words)
        yield " ".join(with_marks([f"{word}/{tag}" for word, tag in zip(sentence.words, tags)], phrases))


def _several(names: Any) -> tuple[Any, ...]:
    return (names,) if isinstance(names, str | os.PathLike) else tuple(names)


def _sentences(model: Model, given: Sentences, format: str | None, reading: Reading) -> Iterable[Sentence]:
    if isinstance(given, str | os.PathLike):
        if given != STANDARD_INPUT and not os.path.exists(given):  # noqa: PTH110 (a sentence may be too long for a Path)
            raise FwberkeleyError(f"There is no file '{given}'.")
        return read_sentences(given, format, reading, model.segment)
    items: list[Any] = [given] if hasattr(given, "label") else list(given)
    if items and all(isinstance(item, tuple) and len(item) == 2 and str(item[1]).isupper() for item in items):
        raise FwberkeleyError("This looks like one tagged sentence. Give a list of sentences: [sentence].")
    if all(isinstance(item, str) for item in items):
        return sentences_from_lines(enumerate(items, 1), "the given list", format, reading, model.segment)
    if all(hasattr(item, "label") for item in items):
        return (Sentence.of(found.tree, line=found.line) for found in reading.located(items))
    if any(isinstance(item, str) or hasattr(item, "label") for item in items):
        raise FwberkeleyError("Give a list of one sort: lines, lists of words, lists of (word, tag) pairs, or trees.")
    return (sentence_from_tokens(tokens, number) for number, tokens in enumerate(items, 1))
