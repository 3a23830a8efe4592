"""Score the extents of function-word phrases, over all phrases and for each function word."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fwberkeley.function_phrases.find import KINDS, Kind, Phrase, all_phrases, attachments
from fwberkeley.scoring.counts import Counts, percent
from fwberkeley.treebank.tree import LabelledSpan, SpanTree


def boundary_counts(gold: Iterable[Phrase], predicted: Iterable[Phrase]) -> Counts:
    """Count one sentence's phrases. A predicted one is right if its kind and both of its ends are."""
    return Counts.of([phrase[:3] for phrase in gold], [phrase[:3] for phrase in predicted])


def nested_phrase_counts(gold: SpanTree, predicted: SpanTree) -> Counts:
    return boundary_counts(all_phrases(gold), all_phrases(predicted))


class FunctionWord(NamedTuple):
    """A function word at `place` in its sentence, with the extent and kind of the phrase that is built on it."""

    start: int
    end: int
    kind: Kind
    place: int
    word: str
    tag: str


def function_words_of(tree: SpanTree) -> list[FunctionWord]:
    """Return a tree's function words kind by kind. A conjunction counts even where its node is of another kind."""
    words = [
        FunctionWord(tree.brackets[node].start, tree.brackets[node].end, kind, at, tree.words[at], tree.tags[at])
        for node, at, kind in attachments(tree)
    ]
    return [word for kind in KINDS for word in words if word.kind == kind]


@dataclass(slots=True)
class Annotation:
    """The phrases, function words and brackets of a gold or a predicted sentence. A tagger gives only phrases."""

    phrases: list[Phrase] = field(default_factory=list)
    function_words: list[FunctionWord] = field(default_factory=list)
    brackets: list[LabelledSpan] = field(default_factory=list)

    @staticmethod
    def of(tree: SpanTree) -> "Annotation":
        return Annotation(all_phrases(tree), function_words_of(tree), list(tree.brackets))

    def words_under(self, phrase: Phrase) -> list[FunctionWord]:
        """Return the function words that a phrase is built on."""
        return [word for word in self.function_words if word[:3] == phrase[:3]]

    def other_bracket_over(self, phrase: Phrase) -> Phrase | None:
        """Return the phrase relabelled as the bracket over its words here, or None if none is, or one has its label."""
        labels = [label for start, end, label in self.brackets if (start, end) == phrase[:2]]
        return phrase._replace(label=labels[-1]) if labels and phrase.label not in labels else None


@dataclass(frozen=True)
class FunctionWordScore:
    kind: Kind
    word: str
    tag: str
    count: int
    accuracy: float


@dataclass(frozen=True)
class FunctionWordReport:
    """The figures of the paper's Tables 2.1 to 2.3. `error_share` is the percentage of all sentences with an error."""

    words: list[FunctionWordScore]
    sentences_with_phrase: int
    sentences_with_error: int
    error_share: float


def function_word_report(gold: Sequence[Annotation], predicted: Iterable[Annotation]) -> FunctionWordReport:
    """Tally how often the prediction builds a phrase of the right kind and extent on each gold function word."""
    seen: Counter[tuple[Kind, str, str]] = Counter()
    right: Counter[tuple[Kind, str, str]] = Counter()
    with_error = 0
    sentences = [annotation.function_words for annotation in gold]
    for wanted, found in zip(sentences, predicted, strict=True):
        built = {word[:-1] for word in found.function_words}  # the tag may differ
        for word in wanted:
            seen[word.kind, word.word, word.tag] += 1
            right[word.kind, word.word, word.tag] += word[:-1] in built
        with_error += any(word[:-1] not in built for word in wanted)
    words = [FunctionWordScore(*key, count, percent(right[key], count)) for key, count in seen.most_common()]
    return FunctionWordReport(words, sum(map(bool, sentences)), with_error, percent(with_error, len(gold)))
