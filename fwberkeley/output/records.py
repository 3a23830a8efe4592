"""A parsed sentence's words and function-word phrases, as they were typed."""

from collections import defaultdict
from dataclasses import dataclass, replace

from fwberkeley.function_phrases.find import KINDS, Kind, Phrase, all_phrases, function_words
from fwberkeley.methods.result import Parsed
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


def words_of(result: Parsed) -> list[Word]:
    sentence, parse = result
    if not parse.trees:
        return []
    assert sentence.origin
    excerpts = (sentence.origin.excerpt(place, place + 1) for place in range(len(sentence.words)))
    return [Word(each.text, tag, each.start, each.end, each.line) for each, tag in zip(excerpts, parse.tree.tags)]


def phrases_of(result: Parsed) -> list[FunctionPhrase]:
    """Outer ones first, and from left to right."""
    sentence, parse = result
    if not parse.trees:
        return []
    assert sentence.origin
    tree = plain_tree(parse.tree)
    confidences = {
        (start, end, base_label(label)): round(confidence, 3)
        for (start, end, label), confidence in zip(parse.tree.brackets, parse.confidences)
    }
    built_on: dict[Phrase, list[str]] = defaultdict(list)
    for kind in KINDS:
        for place, phrase in function_words(tree, kind):
            built_on[phrase].append(sentence.origin.excerpt(place, place + 1).text)

    listed, enclosing_ends = [], list[int]()
    for phrase in all_phrases(tree):
        assert phrase.label
        enclosing_ends = [end for end in enclosing_ends if end > phrase.start]
        listed.append(
            FunctionPhrase(
                id=sentence.id,
                kind=phrase.kind,
                label=phrase.label,
                function_word=" ".join(built_on[phrase]),
                depth=len(enclosing_ends),
                confidence=confidences.get((phrase.start, phrase.end, phrase.label)),
                **sentence.origin.excerpt(phrase.start, phrase.end)._asdict(),
            )
        )
        enclosing_ends.append(phrase.end)
    return listed


def plain_tree(tree: SpanTree) -> SpanTree:
    """Without what the stock parser's modes add: the nodes of binarisation, substates and function labels."""
    return normalise(replace(tree, brackets=tuple(each for each in tree.brackets if not each.label.startswith("@"))))
