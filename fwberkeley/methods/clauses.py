"""Parse a sentence that is past the length limit clause by clause, and join the parses into one tree.

A *part* is a run of clauses that is parsed as if it were a sentence.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from itertools import islice, repeat
from typing import NamedTuple

from fwberkeley.function_phrases.find import Phrase
from fwberkeley.input.sentence import Sentence
from fwberkeley.methods.result import Fallback, Parse, SentenceParser
from fwberkeley.spelling.characters import fold_width
from fwberkeley.treebank.tree import Bracket, SpanTree

# In words. On dev data, shorter parts lose phrases, and longer ones only take more time.
_LONGEST_PART = 60


class _Gap(IntEnum):
    """What lies between two words, from the best place for a cut to the worst."""

    SENTENCE = 0
    SEMICOLON = 1
    COMMA = 2
    LIST = 3
    UNMARKED = 4
    ENCLOSED = 5


# Marks are written as `fold_width` gives them.
_GAP_AFTER = {
    **dict.fromkeys([".", "!", "?"], _Gap.SENTENCE),
    ";": _Gap.SEMICOLON,
    **dict.fromkeys([",", ":", "......", "..."], _Gap.COMMA),
    "、": _Gap.LIST,
}
_CLOSER_OF = {**dict(zip('([{《〈【〔〖「『"', ')]}》〉】〕〗」』"')), "``": "''"}
_CLOSERS = frozenset(_CLOSER_OF.values()) - frozenset(_CLOSER_OF)


class _Scores(NamedTuple):
    probability: float
    confidence: float


class ClauseJoiner:
    """Wraps a method so that it takes sentences of any length. Those of up to `max_words` are parsed whole."""

    def __init__(self, method: SentenceParser, max_words: int) -> None:
        self._method, self._max_words = method, max_words

    def parse_batch(self, sentences: Sequence[Sentence]) -> Iterator[Parse]:
        parts = [[each] if len(each.words) <= self._max_words else self._parts(each) for each in sentences]
        parses = iter(self._method.parse_batch([part for own in parts for part in own]))
        for own in parts:
            yield next(parses) if len(own) == 1 else _joined(list(islice(parses, len(own))))

    def _parts(self, sentence: Sentence) -> list[Sentence]:
        """Cut the sentence at its best gap, the nearest to the middle, and so on until each part is short enough."""
        longest = min(_LONGEST_PART, self._max_words)
        gaps = _gaps(sentence, longest)
        parts, pending = [], [(0, len(sentence.words))]
        while pending:
            start, end = pending.pop()
            if end - start > longest:
                *_, cut = min((gaps[place], abs(2 * place - start - end), place) for place in range(start + 1, end))
                pending += (cut, end), (start, cut)
            else:
                parts.append(_part(sentence, start, end))
        return parts


def _gaps(sentence: Sentence, longest: int) -> list[_Gap]:
    """Return the gap before each word. A bracket, quotation or marked phrase that fits in a part is kept whole."""
    words = list(map(fold_width, sentence.words))
    gaps = [_Gap.UNMARKED] * (len(words) + 1)
    for place, word in enumerate(words):
        if word in _GAP_AFTER or word in _CLOSERS:  # these start no part, so a cut before them moves after them
            gaps[place + 1] = min(gaps[place], _GAP_AFTER.get(word, _Gap.UNMARKED))
            gaps[place] = _Gap.ENCLOSED
    for start, end in [*_enclosed(words), *(each.span for each in sentence.constraints if each.is_barrier)]:
        if end - start < longest:
            gaps[start + 1 : end] = [_Gap.ENCLOSED] * (end - start - 1)
            if words[end - 1] in _CLOSERS:  # the mark in 《谁？》 ends nothing
                gaps[end] = max(gaps[end], _Gap.UNMARKED)
    return gaps


def _enclosed(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each pair of brackets or quotation marks."""
    starts_by_closer: dict[str, list[int]] = {}
    for place, word in enumerate(words):
        if starts := starts_by_closer.get(word):
            yield starts.pop(), place + 1
        elif word in _CLOSER_OF:
            starts_by_closer.setdefault(_CLOSER_OF[word], []).append(place)


def _part(sentence: Sentence, start: int, end: int) -> Sentence:
    own = tuple(each.shifted(-start) for each in sentence.constraints if start <= each.start and each.end <= end)
    tags = sentence.tags and sentence.tags[start:end]
    return replace(sentence, words=sentence.words[start:end], tags=tags, constraints=own, tree=None, origin=None)


def _shifted(phrase: Phrase, offset: int) -> Phrase:
    return phrase._replace(start=phrase.start + offset, end=phrase.end + offset)


def _joined(parses: Sequence[Parse]) -> Parse:
    """Join the parts' trees under one node, whose label is the one that most parts have on top.

    It takes the place of those top nodes, whose ends are only where we cut, and has the mean of their scores.
    """
    words: list[str] = []
    tags: list[str] = []
    marks: list[Phrase] = []
    scored: dict[Bracket, _Scores] = {}
    tops: list[Bracket] = []
    for parse in parses:
        own = {bracket.shifted(len(words)): scores for bracket, scores in _before_last_mark(parse).items()}
        scored |= own
        tops += islice(own, 1)
        marks += [_shifted(mark, len(words)) for mark in parse.marks]
        words += parse.tree.words
        tags += parse.tree.tags
    if tops:  # `tag` finds no brackets
        ((label, _),) = Counter(top.label for top in tops).most_common(1)
        merged = [scored.pop(top) for top in tops if top.label == label]
        root_scores = _Scores(*(sum(each) / len(tops) for each in zip(*merged)))
        scored = {Bracket(0, len(words), label): root_scores} | scored
    tree = SpanTree(tuple(words), tuple(tags), tuple(scored))
    probabilities, confidences = zip(*scored.values()) if any(each.probabilities for each in parses) else ((), ())
    return Parse((tree,), Fallback.CLAUSES, probabilities=probabilities, confidences=confidences, marks=tuple(marks))


def _before_last_mark(parse: Parse) -> dict[Bracket, _Scores]:
    """Return a part's brackets with their scores. The mark that ends the part is left out of them, to join the root."""
    tree = parse.tree
    last = len(tree) - 1 if fold_width(tree.words[-1]) in _GAP_AFTER else len(tree)
    scores = map(_Scores, parse.probabilities, parse.confidences) if parse.probabilities else repeat(_Scores(0.0, 0.0))
    return {
        Bracket(start, min(end, last), label): own
        for (start, end, label), own in zip(tree.brackets, scores)
        if start < last
    }
