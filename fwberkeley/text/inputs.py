"""From whatever a user gives to the sentences that a model can take."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.progress import log, muted
from fwberkeley.support.reading import STANDARD_INPUT, PathLike
from fwberkeley.text.formats import Format, Segment, read_sentences, sentence_from_tokens, sentences_from_lines
from fwberkeley.text.sentence import GIVEN_LIST, Sentence
from fwberkeley.treebank.loading import Reading
from fwberkeley.treebank.normalise import base_label
from fwberkeley.treebank.tree import NO_TAG

Sentences = PathLike | Iterable[Any]
"""A file; or a list of lines, of word lists, of (word, tag) lists, or of `nltk.Tree`s."""


@dataclass(frozen=True)
class InputOptions:
    format: Format | None = None
    ignore_tags: bool = False
    encoding: str | None = None
    skip_malformed: bool = False


@dataclass(frozen=True)
class Expectations:
    """What the reader must know of the model, and of how it is to parse."""

    tags: frozenset[str]
    segment: Segment
    takes_marks: bool = False
    keeps_function_labels: bool = False


def read_input(given: Sentences, options: InputOptions, model: Expectations) -> Iterator[Sentence]:
    """A file or a list is checked to its end first, so that a late mistake costs no parsing. A pipe cannot be."""
    if not isinstance(given, str | os.PathLike):
        given = [given] if hasattr(given, "label") else list(given)
    elif given != STANDARD_INPUT and not os.path.exists(given):  # noqa: PTH110 (a sentence may be too long for a Path)
        raise FwberkeleyError(f"There is no file '{given}'.")
    if isinstance(given, list) or (given != STANDARD_INPUT and Path(given).is_file()):
        with muted():
            for _ in _sentences(given, options, replace(model, segment=lambda text: [])):
                pass
    return _sentences(given, options, model)


def _sentences(given: PathLike | list[Any], options: InputOptions, model: Expectations) -> Iterator[Sentence]:
    noted_tags: set[str] = set()
    for found in _as_written(given, options, model):
        try:
            if isinstance(found, InputError):
                raise found
            sentence = _fitted(found, options, model)
        except InputError as error:
            if not options.skip_malformed:
                raise error.with_advice("To go on past such sentences, give --skip-malformed.") from None
            log.warning("Skipped %s", error.with_advice("Its place in the output is kept."))
            sentence = Sentence((), source=error.source, line=error.line, is_malformed=True)
        for tag in set(sentence.tags or ()) - model.tags - noted_tags:
            noted_tags.add(tag)
            log.warning("%s", sentence.error(f"the grammar has no tag {tag}, so it tags such sentences by itself."))
        yield sentence


def _as_written(
    given: PathLike | list[Any], options: InputOptions, model: Expectations
) -> Iterable[Sentence | InputError]:
    reading = Reading(options.encoding, options.skip_malformed, model.keeps_function_labels)
    if not isinstance(given, list):
        return read_sentences(given, options.format, reading, model.segment)
    if given and all(isinstance(item, tuple) and len(item) == 2 and str(item[1]).isupper() for item in given):
        raise FwberkeleyError("This looks like one tagged sentence. Give a list of sentences: [sentence].")
    if all(isinstance(item, str) for item in given):
        return sentences_from_lines(enumerate(given, 1), GIVEN_LIST, options.format, reading, model.segment)
    if all(hasattr(item, "label") for item in given):
        return (Sentence.of(found.tree, line=found.line) for found in reading.located(given))
    if any(isinstance(item, str) or hasattr(item, "label") for item in given):
        raise FwberkeleyError("Give a list of one sort: lines, lists of words, lists of (word, tag) pairs, or trees.")
    return (sentence_from_tokens(tokens, number) for number, tokens in enumerate(given, 1))


def _fitted(sentence: Sentence, options: InputOptions, model: Expectations) -> Sentence:
    if sentence.marks and not model.takes_marks:
        raise sentence.error(
            "this line holds phrase marks. To use them, parse with --method splice --boundaries marks."
        )
    if options.ignore_tags or sentence.tags is None:
        return replace(sentence, tags=None)
    if model.tags.issuperset(sentence.tags):
        return sentence
    if set(sentence.tags) == {NO_TAG}:
        return replace(sentence, tags=None)
    tags = tuple(map(_speller(model.tags), sentence.tags))
    unknown = [tag for tag in tags if tag not in model.tags]
    # A treebank's test part often has a rare tag that its training part lacks, and must still be scored whole.
    if unknown and sentence.tree is None:
        raise sentence.error(
            f"the model has no tag '{unknown[0]}'. Its tags are: {' '.join(sorted(model.tags))}. "
            "Map your tags to these, or parse the words alone with --ignore-tags."
        )
    return replace(sentence, tags=tags)


def _speller(known: frozenset[str]) -> Callable[[str], str]:
    """Spells a tag as the model does, whatever its case and function labels."""
    by_capitals = {tag.upper(): tag for tag in sorted(known)}

    def spell(tag: str) -> str:
        if tag in known:
            return tag
        return by_capitals.get(tag.upper()) or by_capitals.get(base_label(tag).upper()) or tag

    return spell
