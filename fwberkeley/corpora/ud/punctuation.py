"""Take punctuation and parentheses out of a sentence before it is bracketed, and put them back as CTB places them.

A mark stands as high in the tree as it can. Quotation marks go inside the phrase that they enclose.
"""

from collections.abc import Callable, Sequence

from fwberkeley.corpora.ud.dependencies import Dependencies
from fwberkeley.treebank.tree import Bracket

_OPENING = {
    ")": "(",
    "〕": "〔",
    "」": "「",
    "』": "『",
    "》": "《",
    "〉": "〈",
    "]": "[",
    "】": "【",
    '"': '"',
    "''": "''",
}
_PARENTHESES = ("(", "〔")
Span = tuple[int, int]


def with_punctuation(sentence: Dependencies, bracket_words: Callable[[Dependencies], list[Bracket]]) -> list[Bracket]:
    """Return a sentence's brackets, outer ones first. `bracket_words` gives those of words without punctuation."""
    pairs = _pairs(sentence)
    asides = _parentheticals(sentence, pairs)
    inside = {position for start, end in asides for position in range(start, end)}
    outside = [position for position in range(len(sentence)) if position not in inside]
    brackets = _bracketed(sentence, outside, pairs, bracket_words) or [Bracket(0, len(sentence), "FRAG")]
    brackets[0] = Bracket(0, len(sentence), brackets[0].label)
    for start, end in asides:
        nouns_before = [
            index for index, each in enumerate(brackets) if each.end == start and each.label in ("NP", "QP")
        ]
        if nouns_before:
            _widen(brackets, nouns_before[-1], start, end)
        brackets += [Bracket(start, end, "PRN"), *_bracketed(sentence, range(start + 1, end - 1), pairs, bracket_words)]
    return brackets


def _pairs(sentence: Dependencies) -> list[Span]:
    """Return the span of each pair of quotation marks or parentheses, with the marks, inner ones first."""
    pairs: list[Span] = []
    opened: list[int] = []
    for position, token in enumerate(sentence):
        if token.tag != "PU":
            continue
        if opened and _OPENING.get(token.key) == sentence[opened[-1]].key:
            pairs.append((opened.pop(), position + 1))
        elif token.key in _OPENING.values():
            opened.append(position)
    return pairs


def _parentheticals(sentence: Dependencies, pairs: list[Span]) -> list[Span]:
    """Return the outermost spans in parentheses, from left to right, unless one of them is the whole sentence."""
    outermost: list[Span] = []
    for start, end in sorted(pairs):
        is_inner = bool(outermost) and start < outermost[-1][1]
        if sentence[start].key in _PARENTHESES and not is_inner and end - start < len(sentence):
            outermost.append((start, end))
    return outermost


def _bracketed(
    sentence: Dependencies,
    positions: Sequence[int],
    pairs: list[Span],
    bracket_words: Callable[[Dependencies], list[Bracket]],
) -> list[Bracket]:
    """Return the brackets of the words at these positions, and give the words the tags that they then have."""
    kept, marks = [], ""
    for position in positions:
        if sentence[position].tag == "PU":
            marks += sentence[position].key
        else:
            kept.append(position)
            sentence[position].marks, marks = marks, ""
    if not kept:
        return []
    words = sentence.keeping(kept)
    brackets = [Bracket(kept[start], kept[end - 1] + 1, label) for start, end, label in bracket_words(words)]
    for position, word in zip(kept, words):
        sentence[position].tag = word.tag
    for start, end in pairs:
        if start in positions and (quoted := [position for position in kept if start < position < end]):
            around = [
                index for index, each in enumerate(brackets) if each.start <= quoted[0] < quoted[-1] + 1 <= each.end
            ]
            exact = [index for index in around if start < brackets[index].start and brackets[index].end < end]
            _widen(brackets, exact[0] if exact else around[-1], start, end)
    return brackets


def _widen(brackets: list[Bracket], index: int, start: int, end: int) -> None:
    """Make a bracket, and all above it, cover these positions too."""
    inner = brackets[index]
    for place, each in enumerate(brackets[: index + 1]):
        if each.contains(inner):
            brackets[place] = Bracket(min(each.start, start), max(each.end, end), each.label)
