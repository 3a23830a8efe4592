"""The paper's procedure (§3.3): parse input I and each input II with the phrase grammar, and splice the trees."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fwberkeley.function_phrases.find import KINDS, Kind, Phrase, outermost, outermost_phrases
from fwberkeley.function_phrases.mark import (
    between,
    mark_tags,
    mark_words,
    placeholder,
    reserved_labels,
    splice,
    strip_marks,
    with_placeholders,
)
from fwberkeley.grammar.parser import ChartParser
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.baseline import Baseline
from fwberkeley.methods.result import Fallback, Parse
from fwberkeley.spans.model import SpanModel
from fwberkeley.spans.tagger import SpanTagger
from fwberkeley.taggers.protocol import BoundaryTagger
from fwberkeley.treebank.tree import SpanTree

FindPhrases = Callable[[Sentence], Sequence[Phrase]]


def marked_phrases(sentence: Sentence) -> Sequence[Phrase]:
    marks = [(each, each.labels[0] if len(each.labels) == 1 else None) for each in sentence.constraints]
    return outermost(Phrase(*each.span, each.kind, label) for each, label in marks if each.kind)


def predicted_phrases(tagger: BoundaryTagger) -> FindPhrases:
    return lambda sentence: tagger.phrases(sentence.words, sentence.tags or ())


def gold_phrases(kinds: Sequence[Kind]) -> FindPhrases:
    def find(sentence: Sentence) -> list[Phrase]:
        if sentence.tree is None:
            raise sentence.error("--boundaries gold needs trees as input (--format trees).")
        return outermost_phrases(sentence.tree, kinds)

    return find


def kinds_marked_in(parser: ChartParser) -> tuple[Kind, ...]:
    """Return the kinds of phrase that were cut out of the grammar's training trees."""
    return tuple(kind for kind in KINDS if mark_tags(Phrase(0, 0, kind))[0] in parser.tags)


class BoundaryMarker:
    """The procedure's first step alone: tags the words if need be, and finds the outermost phrases."""

    def __init__(self, tagger: BoundaryTagger, baseline: Baseline | None) -> None:
        self._tagger, self._baseline = tagger, baseline

    def parse_batch(self, sentences: Sequence[Sentence]) -> Iterator[Parse]:
        tagger = self._tagger
        found = tagger.tags_and_phrases(sentences) if isinstance(tagger, SpanTagger) else map(self._mark, sentences)
        for sentence, (tags, marks) in zip(sentences, found):
            yield Parse((SpanTree(sentence.words, tags, ()),), marks=tuple(marks))

    def _mark(self, sentence: Sentence) -> tuple[tuple[str, ...], list[Phrase]]:
        """Return the sentence's tags, from the baseline's parse if it has none, and the phrases that they show."""
        assert self._baseline
        tags = sentence.tags or self._baseline.parse(sentence).tree.tags
        return tags, self._tagger.phrases(sentence.words, tags)


class _Subphrase(NamedTuple):
    phrase: Phrase
    tree: SpanTree


class Splicer:
    """Parses each phrase, and the sentence around them, with an `X_MODEL.gr`, and splices the trees.

    `baseline` takes over when the splice fails. Words without tags get them from `span_model`, or else from the
    baseline's parse. A bare grammar comes with neither.
    """

    def __init__(
        self, parser: ChartParser, find: FindPhrases, baseline: Baseline | None, span_model: SpanModel | None
    ) -> None:
        self._parser, self._find = parser, find
        self._baseline, self._span_model = baseline, span_model
        self._kinds = kinds_marked_in(parser)

    def parse_batch(self, sentences: Sequence[Sentence]) -> Iterator[Parse]:
        if self._span_model:
            predicted = iter(self._span_model.tag_sentences([each.words for each in sentences if not each.tags]))
            sentences = [each if each.tags else replace(each, tags=next(predicted)) for each in sentences]
        return map(self._parse, sentences)

    def _parse(self, sentence: Sentence) -> Parse:
        plain = None
        if sentence.tags is None and self._baseline:
            plain = self._baseline.parse(sentence)
            sentence = replace(sentence, tags=plain.tree.tags)
        if spliced := self._spliced(sentence):
            return spliced
        if not self._baseline:
            return Parse.flat(sentence)
        plain = plain or self._baseline.parse(sentence)
        return plain if plain.fallback == Fallback.FLAT else replace(plain, fallback=Fallback.BASELINE)

    def _spliced(self, sentence: Sentence) -> Parse | None:
        attempts = [self._parse_phrase(sentence, phrase) for phrase in self._find(sentence)]
        tree = self._parse_around(sentence, [each for each in attempts if each])
        if tree is None:
            return None
        if None in attempts:
            return Parse((tree,), Fallback.BOUNDARY)
        if sentence.tags and tree.tags != sentence.tags:
            return Parse((tree,), Fallback.UNTAGGED)
        return Parse((tree,))

    def _parse_phrase(self, sentence: Sentence, phrase: Phrase) -> _Subphrase | None:
        """Parse a phrase between its marks (input II), which also gives its label. Return None if it is unusable."""
        if phrase.kind not in self._kinds or phrase.end - phrase.start < 2:
            return None
        words = between(mark_words(phrase), sentence.words, phrase)
        tags = between(mark_tags(phrase), sentence.tags, phrase) if sentence.tags else None
        for tree in self._trees(words, tags):
            subtree = strip_marks(tree)
            if subtree and not reserved_labels(subtree):
                labelled = phrase._replace(label=phrase.label or subtree.brackets[0].label)
                return _Subphrase(labelled, subtree) if placeholder(labelled) in self._parser.tags else None
        return None

    def _parse_around(self, sentence: Sentence, parsed: Sequence[_Subphrase]) -> SpanTree | None:
        """Parse the sentence with placeholders for its phrases (input I), and splice their subtrees in."""
        phrases = [each.phrase for each in parsed]
        words = with_placeholders(sentence.words, phrases)
        tags = with_placeholders(sentence.tags, phrases) if sentence.tags else None
        for outer in self._trees(words, tags):
            tree = splice(outer, phrases, [each.tree for each in parsed])
            if not reserved_labels(tree):
                return tree
        return None

    def _trees(self, words: tuple[str, ...], tags: tuple[str, ...] | None) -> Iterator[SpanTree]:
        """Yield the parses with the tags and then, if the caller wants more, those without."""
        for attempt in [tags, None] if tags else [None]:
            for candidate in self._parser.parse(words, attempt):
                yield candidate.tree
