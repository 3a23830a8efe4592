"""Cut a marked text into words that fit its marks, and turn the marks' offsets into positions of words."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, repeat
from typing import NamedTuple

from fwberkeley.constraints.checking import clashes, lacks_of_function_words
from fwberkeley.constraints.constraint import Constraint, Demand, of_tags
from fwberkeley.constraints.function_words import phrases_with_insides, possible_places
from fwberkeley.input.formats import ModelProfile
from fwberkeley.input.lines import from_words
from fwberkeley.input.marks import MarkError
from fwberkeley.input.origin import Passage
from fwberkeley.input.sentence import Sentence
from fwberkeley.spelling.characters import has_chinese


class Token(NamedTuple):
    """A word or a part of one, with its offsets in the passage and any tag that it came with."""

    text: str
    start: int
    end: int
    tag: str | None = None


class MarkedWords(NamedTuple):
    tokens: list[Token]
    constraints: list[Constraint]

    @property
    def words(self) -> list[str]:
        return [token.text for token in self.tokens]

    def check(self, model: ModelProfile) -> None:
        """Raise `MarkError` if a function-word phrase could have no function word. A splice just leaves it out."""
        constraints = [] if model.splices else [*self.constraints, *of_tags(each.tag for each in self.tokens)]
        for problem in lacks_of_function_words(constraints, self.words):
            raise MarkError(problem)


def constrained(sentence: Sentence, model: ModelProfile) -> Sentence:
    """Return a segmented sentence with its marks as constraints, and with the words that they join as one."""
    assert sentence.origin
    origin, (passage, spans) = sentence.origin, sentence.origin.located
    tokens = [Token(text, *span, tag) for text, span, tag in zip(origin.words, spans, sentence.tags or repeat(None))]
    try:
        fitted = fit_words(tokens, sentence.marks, passage)
        fitted.check(model)
    except MarkError as error:
        raise sentence.error(f"{error}.") from None
    if len(fitted.tokens) == len(tokens):
        return replace(sentence, constraints=tuple(fitted.constraints), marks=())
    # A joined word has no tag, so the other words' tags become constraints.
    joined = from_words(fitted.words, sentence, origin.position)
    return replace(joined, constraints=(*fitted.constraints, *of_tags(each.tag for each in fitted.tokens)))


def fit_words(tokens: Sequence[Token], marks: Sequence[Constraint], passage: Passage) -> MarkedWords:
    """Join the tokens that a mark makes one word. Raise `MarkError` if a mark cuts a token, or clashes with another."""
    words, constraints = [token.text for token in tokens], _over_tokens(marks, tokens)
    joined = {each.span for each in constraints if each.demand == Demand.WORD and each.end - each.start > 1}
    inside = {place for start, end in joined for place in range(start, end)}
    own_tags = [each for each in of_tags(token.tag for token in tokens) if each.start not in inside]
    for problem in clashes([*constraints, *own_tags], words):
        raise MarkError(problem)
    result = list(tokens)
    for start, end in sorted(joined, reverse=True):
        result[start:end] = [_joined(tokens[start:end], passage)]
    # A stretch of several words has no tag, and a word needs no constraint to be a word.
    return MarkedWords(result, [each for each in _over_tokens(marks, result) if _still_counts(each)])


def fit_raw_words(tokens: Sequence[Token], marks: Sequence[Constraint], passage: Passage) -> MarkedWords:
    """Fit a segmenter's words to the marks. They are cut at every mark's edges, and to free a function word."""
    edges = {edge for mark in marks for edge in mark.span}
    fitted = fit_words(list(_cut_at(edges, tokens, passage)), marks, passage)
    words = fitted.words
    phrases = phrases_with_insides(fitted.constraints)
    lacking = {fitted.tokens[each.start].start for each, inside in phrases if not possible_places(each, inside, words)}
    if not lacking:
        return fitted
    edges |= _around_function_words(fit_words(characters_of(tokens, passage), marks, passage), lacking)
    return fit_words(list(_cut_at(edges, tokens, passage)), marks, passage)


def _around_function_words(characters: MarkedWords, starts: set[int]) -> set[int]:
    """Return the offsets on both sides of the likeliest function word of each phrase that starts at one of `starts`."""
    edges, words = set(), characters.words
    for phrase, inside in phrases_with_insides(characters.constraints):
        places = possible_places(phrase, inside, words)
        if places and characters.tokens[phrase.start].start in starts:
            edges |= {characters.tokens[places[0]].start, characters.tokens[places[0]].end}
    return edges


def characters_of(tokens: Iterable[Token], passage: Passage) -> list[Token]:
    """Return a token for each character of these tokens."""
    characters = []
    for text, position, *_ in tokens:
        for character in "".join(text.split()):
            start, position = passage.find(character, position)
            characters.append(Token(character, start, position))
    return characters


def _cut_at(edges: set[int], tokens: Sequence[Token], passage: Passage) -> Iterator[Token]:
    in_order = sorted(edges)
    for token in tokens:
        if bisect_right(in_order, token.start) == bisect_left(in_order, token.end):
            yield token
            continue
        for _, part in groupby(characters_of([token], passage), lambda each: bisect_right(in_order, each.start)):
            yield _joined(list(part), passage)


def _joined(parts: Sequence[Token], passage: Passage) -> Token:
    """Return the parts as one word. A space that was typed between two Latin words stays."""
    text = parts[0].text
    for last, part in pairwise(parts):
        is_spaced = any(map(str.isspace, passage.text[last.end : part.start]))
        text += f" {part.text}" if is_spaced and not has_chinese(last.text[-1] + part.text[0]) else part.text
    return Token(text, parts[0].start, parts[-1].end)


def _over_tokens(marks: Iterable[Constraint], tokens: Sequence[Token]) -> list[Constraint]:
    """Return the marks with positions of tokens in the place of their offsets."""
    starts, constraints = [token.start for token in tokens], []
    for mark in marks:
        first, end = (bisect_left(starts, edge) for edge in mark.span)
        for place, edge in zip((first, end), mark.span):
            if place and edge < tokens[place - 1].end:
                raise MarkError(f"the mark <{mark.name}> starts or ends inside the word '{tokens[place - 1].text}'")
        if first == end:
            raise MarkError(f"the mark <{mark.name}> has no words in it")
        constraints.append(mark._replace(start=first, end=end))
    return constraints


def _still_counts(constraint: Constraint) -> bool:
    return not constraint.is_on_tags or (bool(constraint.labels) and constraint.end - constraint.start == 1)
