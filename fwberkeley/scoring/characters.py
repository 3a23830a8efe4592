"""Compare trees by character offsets, for predictions that have words and sentences of their own.

Offsets run through the whole text. What is predicted counts toward the gold sentence in which it starts.
"""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from fwberkeley.function_phrases.find import Phrase, all_phrases
from fwberkeley.scoring.boundaries import Annotation, FunctionWord, function_words_of
from fwberkeley.scoring.brackets import SentenceComparison
from fwberkeley.scoring.counts import Counts, in_common
from fwberkeley.treebank.tree import LabelledSpan, SpanTree, moved, unescape_word


def characters_of(word: str) -> str:
    """Return a word as raw text shows it: unescaped, and without invisible characters or the `_` for a space."""
    text = unescape_word(word).replace("_", "")
    return text if text.isprintable() else "".join(each for each in text if unicodedata.category(each) != "Cf")


def text_of(tree: SpanTree) -> str:
    return "".join(map(characters_of, tree.words))


@dataclass(slots=True)
class CharacterAnnotation(Annotation):
    """All that starts within one gold sentence, in character offsets. Each of `words` has its tag as its label."""

    words: list[LabelledSpan] = field(default_factory=list)
    has_failed: bool = False


class GoldText:
    """The gold trees as one `text`, with their `annotations` and their `ends` as offsets into it."""

    def __init__(self, trees: Sequence[SpanTree], is_scored: Sequence[Sequence[bool]]) -> None:
        words = [list(map(characters_of, tree.words)) for tree in trees]
        texts = list(map("".join, words))
        self.text = "".join(texts)
        self.ends = list(accumulate(map(len, texts)))
        self._starts = [0, *self.ends[:-1]]
        self.annotations = self.annotate(zip(self._starts, trees))
        scored = (flag for pair in zip(words, is_scored) for word, flag in zip(*pair) for _ in word)
        self._scored_before = list(accumulate(scored, initial=0))

    def sentence_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def annotate(self, placed: Iterable[tuple[int, SpanTree]]) -> list[CharacterAnnotation]:
        """Share out the parts of some trees among the gold sentences. Each tree comes after its offset in the text."""
        annotations = [CharacterAnnotation() for _ in self._starts]
        for offset, tree in placed:
            edges = list(accumulate(map(len, map(characters_of, tree.words)), initial=offset))
            owners = [annotations[self.sentence_at(edge)] for edge in edges]
            owners[0].has_failed |= not tree.words
            for owner, span in zip(owners, zip(edges, edges[1:], tree.tags)):
                owner.words.append(span)
            for start, end, label in tree.brackets:
                owners[start].brackets.append((edges[start], edges[end], label))
            for start, end, kind, node in all_phrases(tree):
                owners[start].phrases.append(Phrase(edges[start], edges[end], kind, node))
            for start, end, kind, at, word, tag in function_words_of(tree):
                owners[at].function_words.append(FunctionWord(edges[start], edges[end], kind, edges[at], word, tag))
        return annotations

    def compare(self, wanted: CharacterAnnotation, found: CharacterAnnotation) -> SentenceComparison:
        """Compare the annotations of one gold sentence. A tag is right only on a right word."""
        tags = moved(wanted.words, self._scored_before)
        return SentenceComparison(
            wanted=moved(wanted.brackets, self._scored_before),
            found=moved(found.brackets, self._scored_before),
            words=Counts.of([word[:2] for word in wanted.words], [word[:2] for word in found.words]),
            tags=Counts(len(in_common(tags, moved(found.words, self._scored_before))), len(tags), len(tags)),
            has_failed=found.has_failed,
        )
