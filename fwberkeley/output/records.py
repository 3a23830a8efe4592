"""The words and function-word phrases of a parsed sentence, or of a gold tree, as they were typed."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from fwberkeley.function_phrases.find import KINDS, Kind, phrases_with_function_words
from fwberkeley.function_phrases.untagged import FunctionWordTagger
from fwberkeley.input.formats import InputOptions
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.result import Parse, Parsed
from fwberkeley.models.request import Request
from fwberkeley.models.stored_model import READY_NAME
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.loading import TreeReader, Trees, name_of
from fwberkeley.treebank.normalise import base_label, normalise
from fwberkeley.treebank.tree import SpanTree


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
    """A prepositional phrase, a coordination or a 的 phrase.

    Attributes:
        id: Its sentence's id in the input, if it has one.
        line: The input's line on which it starts, from 1.
        kind: `pp`, `cc` or `de`.
        label: That of its node in the tree.
        function_word: As typed. Several conjunctions have a space between them.
        text: As typed.
        start: In code points from the start of the line.
        end: Likewise, and exclusive.
        depth: How many other such phrases it lies in.
        confidence: The chance that its kind and both ends are right. The jar, a splice and gold trees give none.
    """

    id: str | None
    line: int
    kind: Kind
    label: str
    function_word: str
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


def phrases_of(result: Parsed, kinds: Collection[Kind] = KINDS) -> list[FunctionPhrase]:
    """Return the tree's function-word phrases of these kinds, outer ones first and from left to right."""
    sentence, parse = result
    if not parse.trees:
        return []
    assert sentence.origin
    origin, listed, enclosing_ends = sentence.origin, [], list[int]()
    confidences = {
        (start, end, base_label(label)): value
        for (start, end, label), value in zip(parse.tree.brackets, parse.confidences)
    }
    for (first, last, kind, label), places in phrases_with_function_words(_plain_tree(parse.tree)):
        assert label
        while enclosing_ends and enclosing_ends[-1] <= first:
            enclosing_ends.pop()
        if kind in kinds:
            function_word = " ".join([origin.excerpt(place, place + 1).text for place in places])
            text, line, start, end = origin.excerpt(first, last)
            depth, confidence = len(enclosing_ends), rounded(confidences.get((first, last, label)))
            cells = sentence.id, line, kind, label, function_word, text, start, end, depth, confidence
            listed.append(PhraseInFile(*cells, sentence.file) if sentence.file else FunctionPhrase(*cells))
        enclosing_ends.append(last)
    return listed


def rounded(chance: float | None) -> float | None:
    return chance and round(chance, 3)


def _plain_tree(tree: SpanTree) -> SpanTree:
    """Return the tree without what stock modes add: the nodes of binarisation, substates and function labels."""
    brackets = tuple([each for each in tree.brackets if each.label[0] != "@"])
    return normalise(SpanTree(tree.words, tree.tags, brackets))


def gold_trees(trees: Trees, options: InputOptions, request: Request) -> Iterator[Parsed]:
    """Yield each gold tree as if it were a parse. In a folder, a tree without an id gets its file's name."""
    for_trees = InputOptions(encoding=options.encoding, skip_malformed=options.skip_malformed)
    if request != Request() or options != for_trees:
        raise FwberkeleyError("Gold trees are listed as they stand. The options for parsing need a model.")
    reader, is_empty = TreeReader(options.encoding, options.skip_malformed, for_scoring=True), True
    is_folder = isinstance(trees, str | os.PathLike) and Path(trees).is_dir()
    tagger = FunctionWordTagger(name_of(trees))
    for _, file, found in reader.numbered(trees):
        is_empty = False
        if found.tree.words:  # a failed parse has none
            tree = tagger(normalise(found.tree))
            sentence_id = os.path.relpath(file, str(trees)) if is_folder and found.id is None else found.id
            yield Parsed(Sentence.of(tree, line=found.line, id=sentence_id), Parse((tree,)))
    if is_empty:
        raise FwberkeleyError(
            f"{name_of(trees)} is no model, and holds no bracketed trees. For text, name a model first, such as "
            f"{READY_NAME}. For Sinica or CoNLL-U, run `prepare`."
        )
