"""The steps that change a tree. Each edits it directly and notes the fixes; parsing again comes after."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from fwberkeley.constraints.checking import shortened
from fwberkeley.constraints.constraint import Constraint, Demand
from fwberkeley.review.annotation import ANY_LABEL, Annotation, Word, without_function_tags
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.treebank.brackets import parse_tree
from fwberkeley.treebank.brackets.builder import ROOT_LABELS
from fwberkeley.treebank.normalise import EMPTY_TAG, NOTE_TAG, base_label
from fwberkeley.treebank.tree import Bracket, SpanTree, as_word, in_opening_order

_LABEL = re.compile(r"[^\s()@]{1,40}")
_LONGEST_QUOTED = 16


def require(sentence: Annotation, start: int, end: int, label: str) -> Annotation:
    """Put a locked phrase over these words, above any that they have. Brackets that cross it give way."""
    _check_span(sentence, start, end)
    new = Bracket(start, end, _checked(label))
    crossing = _crossing(sentence, start, end)
    _refuse_if_locked(sentence, crossing, f"{described(sentence, new)} would cross")
    kept = [each for each in sentence.brackets if each not in crossing]
    return _with_brackets(sentence, kept if new in kept else [new, *kept], locked=sentence.locked | {new})


def relabel(sentence: Annotation, start: int, end: int, old: str, label: str) -> Annotation:
    """Give a bracket another label, lock it, and forbid the old one."""
    brackets, new = list(sentence.brackets), Bracket(start, end, _checked(label))
    index = _index_of(sentence, Bracket(start, end, old))
    brackets[index : index + 1] = [] if new in brackets and label != old else [new]
    forbidden = sentence.forbidden | {Bracket(start, end, base_label(old))}
    return _with_brackets(sentence, brackets, locked=sentence.locked | {new}, forbidden=forbidden)


def forbid(sentence: Annotation, start: int, end: int, label: str) -> Annotation:
    """Take a bracket away for good. If it was the only one over its words, no other label may take its place."""
    brackets = list(sentence.brackets)
    del brackets[_index_of(sentence, Bracket(start, end, label))]
    has_others = any(each[:2] == (start, end) for each in brackets)
    ban = Bracket(start, end, base_label(label) if has_others else ANY_LABEL)
    return _with_brackets(sentence, brackets, forbidden=sentence.forbidden | {ban})


def lock(sentence: Annotation, start: int, end: int, label: str) -> Annotation:
    bracket = sentence.brackets[_index_of(sentence, Bracket(start, end, label))]
    return replace(sentence, locked=sentence.locked | {bracket})


def release(sentence: Annotation, start: int, end: int, label: str) -> Annotation:
    """Leave a locked or a forbidden bracket to the parser again."""
    freed = {Bracket(start, end, label)}
    return replace(sentence, locked=sentence.locked - freed, forbidden=sentence.forbidden - freed)


def tag(sentence: Annotation, start: int, label: str) -> Annotation:
    """Give a word a tag, and lock it."""
    _check_span(sentence, start, start + 1)
    tags = (*sentence.tags[:start], _checked(label), *sentence.tags[start + 1 :])
    return replace(sentence, tags=tags, locked_tags=sentence.locked_tags | {start})


def release_tag(sentence: Annotation, start: int) -> Annotation:
    return replace(sentence, locked_tags=sentence.locked_tags - {start})


def release_all(sentence: Annotation) -> Annotation:
    return replace(sentence, locked=frozenset(), forbidden=frozenset(), locked_tags=frozenset(), is_by_hand=False)


def switch_parser(sentence: Annotation) -> Annotation:
    return replace(sentence, is_by_hand=not sentence.is_by_hand)


def split_word(sentence: Annotation, start: int, characters: int) -> Annotation:
    """Cut a word after so many characters."""
    _check_span(sentence, start, start + 1)
    word = sentence.words[start]
    if not 0 < characters < len(word.text):
        raise FwberkeleyError(f"{word.text} cannot be cut there.")
    return _with_words(sentence, start, start + 1, (word.part(0, characters), word.part(characters)))


def join_words(sentence: Annotation, start: int, end: int) -> Annotation:
    """Make one word of these. The brackets within it go, locked or not."""
    _check_span(sentence, start, end)
    _refuse_if_locked(sentence, _crossing(sentence, start, end), "That would cross")
    return _with_words(sentence, start, end, (Word.joined(sentence.words[start:end]),))


def _with_words(sentence: Annotation, start: int, end: int, words: tuple[Word, ...]) -> Annotation:
    """Put other words in the place of these. Until they are parsed, they have the last one's tag."""
    shift = len(words) - (end - start)

    def moved(brackets: Iterable[Bracket]) -> list[Bracket]:
        whole = (each for each in brackets if not start < each.start < end and not start < each.end < end)
        return [Bracket(i + shift * (i >= end), j + shift * (j >= end), label) for i, j, label in whole]

    return replace(
        sentence,
        words=(*sentence.words[:start], *words, *sentence.words[end:]),
        tags=(*sentence.tags[:start], *[sentence.tags[end - 1]] * len(words), *sentence.tags[end:]),
        brackets=tuple(moved(sentence.brackets)),
        locked=frozenset(moved(sentence.locked)),
        forbidden=frozenset(moved(sentence.forbidden)),
        locked_tags=frozenset(each + shift * (each >= end) for each in sentence.locked_tags - {*range(start, end)}),
    )


def split_sentence(sentence: Annotation, start: int) -> tuple[Annotation, Annotation]:
    """Cut the sentence before this word. A bracket over the cut is kept on both sides."""
    if not 0 < start < len(sentence.words):
        raise FwberkeleyError("Select the first word of the second sentence.")
    _refuse_if_locked(sentence, (each for each in sentence.brackets if each.start < start < each.end), "That would cut")
    key = sentence.key + len(Word.joined(sentence.words[:start]).text)
    return _part(sentence, 0, start), replace(_part(sentence, start, len(sentence.words)), key=key, comment="")


def _part(sentence: Annotation, start: int, end: int) -> Annotation:
    def inside(brackets: Iterable[Bracket]) -> frozenset[Bracket]:
        return frozenset(each.shifted(-start) for each in brackets if start <= each.start and each.end <= end)

    clipped = (Bracket(max(i, start) - start, min(j, end) - start, label) for i, j, label in sentence.brackets)
    return _with_brackets(
        sentence,
        dict.fromkeys(each for each in clipped if each.start < each.end),
        words=sentence.words[start:end],
        tags=sentence.tags[start:end],
        locked=inside(sentence.locked),
        forbidden=inside(sentence.forbidden),
        locked_tags=frozenset(each - start for each in sentence.locked_tags if start <= each < end),
    )


def join_sentences(first: Annotation, second: Annotation) -> Annotation:
    """Make one sentence of two, with the fixes and the comments of both, and the id of the first."""
    if first.file != second.file:
        raise FwberkeleyError("The next sentence is from another file.")
    offset = len(first.words)
    return replace(
        first,
        words=first.words + second.words,
        tags=first.tags + second.tags,
        brackets=(*first.brackets, *(each.shifted(offset) for each in second.brackets)),
        locked=first.locked | {each.shifted(offset) for each in second.locked},
        forbidden=first.forbidden | {each.shifted(offset) for each in second.forbidden},
        locked_tags=first.locked_tags | {each + offset for each in second.locked_tags},
        is_by_hand=first.is_by_hand or second.is_by_hand,
        comment="\n".join(filter(None, [first.comment, second.comment])),
    )


def retype(sentence: Annotation, text: str) -> Annotation:
    """Take the tree as it was typed, with any new cuts, make a fix of each change, and switch the parser off."""
    try:
        tree = parse_tree(text)
    except InputError as error:
        raise FwberkeleyError(f"Line {error.line}: {error.problem.rstrip('.')}.") from None
    for label in (*tree.tags, *(each.label for each in tree.brackets)):
        _checked(label)
    typed = replace(sentence, words=_cut_as(sentence, tree), tags=tree.tags, is_by_hand=True)
    old_edges, position_of = sentence.character_edges(), {edge: at for at, edge in enumerate(typed.character_edges())}

    def moved(brackets: Iterable[Bracket]) -> frozenset[Bracket]:
        """Return those of the old brackets whose ends still lie between words, with the new words' positions."""
        ends = ((position_of.get(old_edges[i]), position_of.get(old_edges[j]), label) for i, j, label in brackets)
        return frozenset(Bracket(i, j, label) for i, j, label in ends if i is not None and j is not None)

    deleted = set(map(without_function_tags, moved(sentence.brackets) - set(tree.brackets)))
    unlocked_tags = moved(each for each in sentence.tag_brackets() if each.start not in sentence.locked_tags)
    return _with_brackets(
        typed,
        tree.brackets,
        locked=frozenset(tree.brackets) - moved(set(sentence.brackets) - sentence.locked),
        forbidden=moved(sentence.forbidden) | deleted,
        locked_tags=frozenset(each.start for each in typed.tag_brackets() if each not in unlocked_tags),
    )


def _cut_as(sentence: Annotation, tree: SpanTree) -> tuple[Word, ...]:
    """Return the sentence's characters cut into the tree's words."""
    rest, words = Word.joined(sentence.words), []
    for typed in tree.words:
        size = next((size for size in range(1, len(rest.text) + 1) if as_word(rest.text[:size]) == typed), None)
        if size is None:
            there = f"goes on with {rest.text[:_LONGEST_QUOTED]}" if rest.text else "has ended"
            raise FwberkeleyError(f"The tree has the word {typed} where the sentence {there}.")
        words.append(rest.part(0, size))
        rest = rest.part(size)
    if rest.text:
        raise FwberkeleyError(f"The tree lacks the words from {rest.text[:_LONGEST_QUOTED]} on.")
    return tuple(words)


def _with_brackets(sentence: Annotation, brackets: Iterable[Bracket], **changes: Any) -> Annotation:
    """Return the sentence with these brackets and changes, and without the fixes that the brackets overrule."""
    changed = replace(sentence, **changes)
    ordered = in_opening_order(brackets)
    met = {Bracket(start, end, each) for start, end, label in ordered for each in (base_label(label), ANY_LABEL)}
    return replace(changed, brackets=ordered, locked=changed.locked & set(ordered), forbidden=changed.forbidden - met)


def described(sentence: Annotation, bracket: Bracket) -> str:
    """Return a bracket's label and text, with the middle of a long text left out."""
    shown = shortened(sentence.text_of(bracket.start, bracket.end), _LONGEST_QUOTED)
    return f"{bracket.label or 'any phrase over'} {shown}"


def _crossing(sentence: Annotation, start: int, end: int) -> list[Bracket]:
    """Return the brackets that cross these words."""
    stretch = Constraint(start, end, Demand.UNCROSSED)
    return [each for each in sentence.brackets if stretch.crosses(each.start, each.end)]


def _refuse_if_locked(sentence: Annotation, brackets: Iterable[Bracket], problem: str) -> None:
    if locked := [each for each in brackets if each in sentence.locked]:
        raise FwberkeleyError(f"{problem} the locked {described(sentence, locked[0])}. Unlock that first.")


def _index_of(sentence: Annotation, bracket: Bracket) -> int:
    if bracket not in sentence.brackets:
        raise FwberkeleyError("The tree no longer has that bracket.")
    return sentence.brackets.index(bracket)


def _check_span(sentence: Annotation, start: int, end: int) -> None:
    if not 0 <= start < end <= len(sentence.words):
        raise FwberkeleyError("The sentence has no such words.")


def _checked(label: str) -> str:
    """Return the label, unless a treebank's reader would not take it for a phrase's or a word's."""
    if not _LABEL.fullmatch(label) or not label.isprintable():
        raise FwberkeleyError(f"A label has up to 40 characters, and no space, bracket or @, unlike '{label[:50]}'.")
    if base_label(label) in (*ROOT_LABELS, EMPTY_TAG, NOTE_TAG):
        raise FwberkeleyError(f"{label} has a meaning of its own in a treebank. Choose another label.")
    return label


# The steps that take one sentence and give one, by the names that the page sends.
EDITS: dict[str, Callable[..., Annotation]] = {
    edit.__name__: edit
    for edit in (
        *(require, relabel, forbid, lock, release, tag, release_tag, release_all),
        *(switch_parser, split_word, join_words, retype),
    )
}
