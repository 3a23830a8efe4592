"""Put the parses of inputs I and II back together (§3.3).

Placeholders are found by position, never by spelling, so no word of the user's can be taken for one.
"""

from collections.abc import Sequence

from fwberkeley.function_phrases.find import Phrase
from fwberkeley.function_phrases.mark import is_reserved
from fwberkeley.treebank.normalise import normalise
from fwberkeley.treebank.tree import Bracket, SpanTree


def strip_marks(parse: SpanTree) -> SpanTree | None:
    """The phrase between the marks in a parse of input II, or None if it did not come out as one phrase."""
    for index, bracket in enumerate(parse.brackets):
        if (bracket.start, bracket.end) == (1, len(parse) - 1):
            return parse.subtree(index)
    return None


def splice(outer: SpanTree, phrases: Sequence[Phrase], subtrees: Sequence[SpanTree]) -> SpanTree:
    """Replace each placeholder of `outer`, the parse of input I, with its phrase's subtree."""
    words, tags = list(outer.words), list(outer.tags)
    positions = list(range(len(outer) + 1))  # from input I to the sentence
    inner: list[Bracket] = []
    grown = 0
    for phrase, subtree in zip(phrases, subtrees, strict=True):
        words[phrase.start : phrase.start + 1] = subtree.words
        tags[phrase.start : phrase.start + 1] = subtree.tags
        after = phrase.start - grown + 1
        positions[after:] = [position + len(subtree) - 1 for position in positions[after:]]
        grown += len(subtree) - 1
        top, *below = subtree.brackets
        top = top._replace(label=phrase.label or top.label)
        inner += [each.shifted(phrase.start) for each in (top, *below)]
    above = [Bracket(positions[start], positions[end], label) for start, end, label in outer.brackets]
    # The phrase's node comes from both parses; normalising keeps one of the two.
    return normalise(SpanTree.build(words, tags, above + inner), function_labels=True)


def has_reserved_labels(tree: SpanTree) -> bool:
    return any(map(is_reserved, tree.tags)) or any(is_reserved(bracket.label) for bracket in tree.brackets)
