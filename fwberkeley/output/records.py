"""The words and phrases of a parsed sentence, or of a gold tree, as they were typed."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from fwberkeley.function_phrases.find import KINDS, Kind, phrases_with_function_words
from fwberkeley.function_phrases.untagged import FunctionWordTagger
from fwberkeley.input.formats import InputOptions
from fwberkeley.input.origin import Excerpt
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.result import Parse, Parsed
from fwberkeley.models.stored_model import READY_NAME
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.loading import TreeReader, Trees, name_of
from fwberkeley.treebank.normalise import base_label, normalise
from fwberkeley.treebank.patterns import Pattern
from fwberkeley.treebank.tree import LabelledSpan, SpanTree


@dataclass(frozen=True, slots=True)
class Word:
    """A word as it was typed. Its offsets count code points in the input's `line`, and the end is exclusive."""

    text: str
    tag: str
    start: int
    end: int
    line: int


@dataclass(frozen=True, slots=True)
class FunctionPhrase:
    """A prepositional phrase, a coordination or a 的 phrase; or a node that matches a pattern.

    Attributes:
        id: Its sentence's id in the input, if it has one.
        line: The input's line on which it starts, from 1.
        kind: `pp`, `cc` or `de`. A match that is none of these has None, and no function word.
        label: That of its node in the tree.
        function_word: As typed. Several conjunctions have a space between them.
        text: As typed.
        start: In code points from the start of the line.
        end: Likewise, and exclusive.
        depth: How many other such phrases, or other matches, it lies in.
        confidence: The chance that its kind and both ends are right; for a match, its label and both ends. The jar,
            a splice and gold trees give none.
    """

    id: str | None
    line: int
    kind: Kind | None
    label: str
    function_word: str | None
    text: str
    start: int
    end: int
    depth: int
    confidence: float | None


@dataclass(frozen=True, slots=True)
class PhraseInFile(FunctionPhrase):
    """A phrase from an input of several files, with the `file` that it is in."""

    file: str


def words_of(result: Parsed) -> list[Word]:
    """Return the sentence's words, with their tags and offsets."""
    sentence, parse = result
    if not parse.trees:
        return []
    assert sentence.origin
    tagged = zip(sentence.origin.excerpts(), parse.tree.tags)
    return [Word(text, tag, start, end, line) for (text, line, start, end), tag in tagged]


Wanted = Collection[Kind] | Pattern
"""The phrases to list: the function-word phrases of some kinds, or whatever matches a pattern."""


class _Found(NamedTuple):
    first: int
    end: int
    label: str
    confidence: float | None
    kind: Kind | None = None
    function_words: Sequence[int] = ()


def wanted_phrases(kinds: str | Iterable[Kind | str], match: str | None) -> Wanted:
    """Return what the options `--phrases` and `--match` ask for."""
    chosen = Kind.several(kinds, "--phrases")
    if match is not None and set(chosen) != set(KINDS):
        raise FwberkeleyError("Give either --phrases or --match.")
    return chosen if match is None else Pattern(match)


def phrases_of(result: Parsed, wanted: Wanted = KINDS) -> list[FunctionPhrase]:
    """Return the wanted phrases of a parsed sentence, outer ones first and from left to right."""
    sentence, parse = result
    if not parse.trees:
        return []
    assert sentence.origin
    return listed_phrases(parse, wanted, sentence.origin.excerpt, sentence.id, sentence.file)


def listed_phrases(
    parse: Parse, wanted: Wanted, excerpt: Callable[[int, int], Excerpt], id: str | None, file: str | None
) -> list[FunctionPhrase]:
    """Return the wanted phrases of a parse. `excerpt` gives the typed text from one word up to another."""
    listed, enclosing_ends = [], list[int]()
    for found in _matches(parse, wanted) if isinstance(wanted, Pattern) else _function_word_phrases(parse):
        while enclosing_ends and enclosing_ends[-1] <= found.first:
            enclosing_ends.pop()
        if isinstance(wanted, Pattern) or found.kind in wanted:
            function_word = " ".join([excerpt(place, place + 1).text for place in found.function_words]) or None
            text, line, start, end = excerpt(found.first, found.end)
            depth, confidence = len(enclosing_ends), rounded(found.confidence)
            cells = id, line, found.kind, found.label, function_word, text, start, end, depth, confidence
            listed.append(PhraseInFile(*cells, file) if file else FunctionPhrase(*cells))
        enclosing_ends.append(found.end)
    return listed


def _function_word_phrases(parse: Parse) -> Iterator[_Found]:
    confidences = {
        (start, end, base_label(label)): value
        for (start, end, label), value in zip(parse.tree.brackets, parse.confidences)
    }
    for (first, last, kind, label), places in phrases_with_function_words(_plain_tree(parse.tree)):
        assert label
        yield _Found(first, last, label, confidences.get((first, last, label)), kind, places)


def _matches(parse: Parse, pattern: Pattern) -> Iterable[_Found]:
    """Return the nodes that match, each label over the same words once, with its kind if it has one."""
    matches, found = pattern.matches(parse.tree), dict[LabelledSpan, _Found]()
    phrases = {each[:3]: each for each in _function_word_phrases(parse)} if matches else {}
    probabilities = dict(zip(parse.tree.brackets, parse.probabilities))
    for match in matches:
        place = match.start, match.end, base_label(match.label)
        own = phrases.get(place) or _Found(*place, None)
        found.setdefault(place, own._replace(label=match.label, confidence=probabilities.get(match)))
    return found.values()


def rounded(chance: float | None) -> float | None:
    return chance and round(chance, 3)


def _plain_tree(tree: SpanTree) -> SpanTree:
    """Return the tree without what stock modes add: the nodes of binarisation, substates and function labels."""
    brackets = tuple([each for each in tree.brackets if each.label[0] != "@"])
    return normalise(SpanTree(tree.words, tree.tags, brackets))


def gold_trees(trees: Trees, options: InputOptions, wanted: Wanted, *, asks_to_parse: bool) -> Iterator[Parsed]:
    """Yield each gold tree as if it were a parse. In a folder, a tree without an id gets its file's name."""
    if asks_to_parse or options != InputOptions(encoding=options.encoding, skip_malformed=options.skip_malformed):
        raise FwberkeleyError("Gold trees are listed as they stand. The options for parsing need a model.")
    function_labels, is_empty = isinstance(wanted, Pattern), True
    reader = TreeReader(options.encoding, options.skip_malformed, function_labels, for_scoring=True)
    is_folder = isinstance(trees, str | os.PathLike) and Path(trees).is_dir()
    tagger = FunctionWordTagger(name_of(trees))
    for _, file, found in reader.numbered(trees):
        is_empty = False
        if found.tree.words:  # a failed parse has none
            tree = tagger(normalise(found.tree))
            if function_labels:  # which a pattern may ask for
                tree = replace(tree, brackets=found.tree.brackets)
            sentence_id = os.path.relpath(file, str(trees)) if is_folder and found.id is None else found.id
            yield Parsed(Sentence.of(tree, line=found.line, id=sentence_id), Parse((tree,)))
    if is_empty:
        raise FwberkeleyError(
            f"{name_of(trees)} is no model, and holds no bracketed trees. For text, name a model first, such as "
            f"{READY_NAME}. For Sinica or CoNLL-U, run `prepare`."
        )
