"""Compare trees by character offsets, for predictions that have words and sentences of their own.

Offsets run through the whole text. What is predicted counts toward the gold sentence in which it starts.
"""

import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from fwberkeley.function_phrases.find import Phrase, all_phrases
from fwberkeley.scoring.boundaries import FunctionWord, function_words_of
from fwberkeley.scoring.brackets import Comparison, renumbered
from fwberkeley.scoring.counts import Counts
from fwberkeley.scoring.errors import Structure
from fwberkeley.treebank.tagsets import is_punctuation
from fwberkeley.treebank.tree import Bracket, SpanTree, unescape_word


def characters_of(word: str) -> str:
    """Without what raw text would not show as a character: `_`, which stands for a space, and invisible ones."""
    return "".join(each for each in unescape_word(word) if each != "_" and unicodedata.category(each) != "Cf")


def text_of(tree: SpanTree) -> str:
    return "".join(map(characters_of, tree.words))


@dataclass
class Stretch:
    """All that starts within one gold sentence. Each of `words` has its tag as its label."""

    words: list[Bracket] = field(default_factory=list)
    brackets: list[Bracket] = field(default_factory=list)
    phrases: list[Phrase] = field(default_factory=list)
    function_words: list[FunctionWord] = field(default_factory=list)
    has_failed: bool = False

    @property
    def structure(self) -> Structure:
        return Structure(self.phrases, self.function_words, self.brackets)


class CharacterGold:
    def __init__(self, trees: Sequence[SpanTree], count_punctuation: bool) -> None:
        self.texts = list(map(text_of, trees))
        self.whole = "".join(self.texts)
        self._starts = [0, *accumulate(map(len, self.texts))][:-1]
        self.stretches = self.stretches_of(list(zip(self._starts, trees)))
        is_scored = [
            count_punctuation or not is_punctuation(word, tag)
            for tree in trees
            for word, tag in zip(tree.words, tree.tags)
            for _ in characters_of(word)
        ]
        self._scored_before = [0, *accumulate(is_scored)]

    def text_between(self, start: int, end: int) -> str:
        return self.whole[start:end]

    def sentence_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def end_of_sentence_at(self, offset: int) -> int:
        sentence = self.sentence_at(offset)
        return self._starts[sentence] + len(self.texts[sentence])

    def stretches_of(self, placed: Sequence[tuple[int, SpanTree]]) -> list[Stretch]:
        """`placed` has each tree after the offset at which it starts."""
        stretches = [Stretch() for _ in self.texts]

        def at(offset: int) -> Stretch:
            return stretches[self.sentence_at(offset)]

        for offset, tree in placed:
            edges = list(accumulate((len(characters_of(word)) for word in tree.words), initial=offset))
            at(offset).has_failed |= not tree.words
            for start, end, tag in zip(edges, edges[1:], tree.tags):
                at(start).words.append(Bracket(start, end, tag))
            for start, end, label in tree.brackets:
                at(edges[start]).brackets.append(Bracket(edges[start], edges[end], label))
            for start, end, kind, node in all_phrases(tree):
                at(edges[start]).phrases.append(Phrase(edges[start], edges[end], kind, node))
            for word in function_words_of(tree):
                moved = word._replace(place=edges[word.place], start=edges[word.start], end=edges[word.end])
                at(moved.place).function_words.append(moved)
        return stretches

    def compare(self, wanted: Stretch, found: Stretch) -> Comparison:
        tags = renumbered(wanted.words, self._scored_before)
        return Comparison(
            wanted=renumbered(wanted.brackets, self._scored_before),
            found=renumbered(found.brackets, self._scored_before),
            words=Counts.of((word[:2] for word in wanted.words), (word[:2] for word in found.words)),
            tags=Counts(Counts.of(tags, renumbered(found.words, self._scored_before)).matched, len(tags), len(tags)),
            has_failed=found.has_failed,
        )
