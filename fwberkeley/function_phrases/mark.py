"""Cut phrases out of sentences and trees, and splice their parses back in (§3.1 and §3.3 of the paper).

Input I is a sentence with a placeholder for each phrase. Input II is one phrase between its marks, `<PP> ... </PP>`.
Every label of ours starts and ends with `_` and avoids `-`, `=`, `^`, `@` and `>`, at which Berkeley cuts labels.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from fwberkeley.function_phrases.find import KINDS, Kind, Phrase, bracket_kinds
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.normalise import normalise
from fwberkeley.treebank.tree import Bracket, SpanTree

MARK = re.compile(r"<(/?)(PP|CC|DE)>(?![/／])", re.IGNORECASE)


def is_reserved(label: str) -> bool:
    """Tell whether a label has the form of our placeholders and marks, `_X_`."""
    return len(label) > 2 and label[0] == label[-1] == "_"


def reserved_labels(tree: SpanTree) -> list[str]:
    return [label for label in (*tree.tags, *(bracket.label for bracket in tree.brackets)) if is_reserved(label)]


def check_unmarked(tree: SpanTree) -> None:
    if labels := reserved_labels(tree):
        raise FwberkeleyError(f"The label {labels[0]} is reserved for placeholders. Are these trees marked already?")


def placeholder(phrase: Phrase) -> str:
    """Return the word, which is also the tag, that stands in for a phrase: `_PP_`, `_CC_NP_`, `_DE_DNP_`, `_DE_CP_`."""
    return "_PP_" if phrase.kind == Kind.PP else f"_{phrase.kind.upper()}_{phrase.label}_"


def mark_words(phrase: Phrase) -> tuple[str, str]:
    return f"<{phrase.kind.upper()}>", f"</{phrase.kind.upper()}>"


def mark_tags(phrase: Phrase) -> tuple[str, str]:
    return f"_OPEN_{phrase.kind.upper()}_", f"_CLOSE_{phrase.kind.upper()}_"


def with_placeholders(tokens: Sequence[str], phrases: Sequence[Phrase]) -> tuple[str, ...]:
    """Replace each phrase's words, or tags, with its placeholder, which gives the paper's input I."""
    return _substitute(tokens, phrases, lambda phrase: [placeholder(phrase)])


def between(marks: tuple[str, str], tokens: Sequence[str], phrase: Phrase) -> tuple[str, ...]:
    """Return a phrase's words, or tags, between an opening and a closing mark, which is the paper's input II."""
    return marks[0], *tokens[phrase.start : phrase.end], marks[1]


def with_marks(tokens: Sequence[str], phrases: Sequence[Phrase]) -> tuple[str, ...]:
    """Return a sentence's tokens with marks such as `<PP>` and `</PP>` around each phrase."""
    return _substitute(tokens, phrases, lambda phrase: between(mark_words(phrase), tokens, phrase))


def _substitute(
    tokens: Sequence[str], phrases: Sequence[Phrase], replacement: Callable[[Phrase], Sequence[str]]
) -> tuple[str, ...]:
    result = list(tokens)
    for phrase in reversed(phrases):
        result[phrase.start : phrase.end] = replacement(phrase)
    return tuple(result)


def mark_tree(tree: SpanTree, kinds: Collection[Kind] = KINDS) -> tuple[SpanTree, list[SpanTree]]:
    """Return the tree with a placeholder under each outermost phrase's node, and each phrase's tree between marks."""
    check_unmarked(tree)
    phrases: list[Phrase] = []
    kept: list[Bracket] = []
    subtrees: list[SpanTree] = []
    for index, (bracket, kind) in enumerate(zip(tree.brackets, bracket_kinds(tree, kinds))):
        if not phrases or bracket.start >= phrases[-1].end:
            kept.append(bracket)
            if kind:
                subtrees.append(_between_marks(tree.subtree(index), kind))
                phrases.append(Phrase(bracket.start, bracket.end, kind, bracket.label))
    edges = _edges_outside(phrases, len(tree))
    brackets = tuple(Bracket(edges.index(start), edges.index(end), label) for start, end, label in kept)
    return SpanTree(with_placeholders(tree.words, phrases), with_placeholders(tree.tags, phrases), brackets), subtrees


def _edges_outside(phrases: Sequence[Phrase], length: int) -> list[int]:
    """Return the position in a sentence of each edge of a word of its input I."""
    inside = {position for phrase in phrases for position in range(phrase.start + 1, phrase.end)}
    return [position for position in range(length + 1) if position not in inside]


def _between_marks(subtree: SpanTree, kind: Kind) -> SpanTree:
    whole = Phrase(0, len(subtree), kind)
    words = between(mark_words(whole), subtree.words, whole)
    tags = between(mark_tags(whole), subtree.tags, whole)
    top = Bracket(0, len(words), f"_SUB_{kind.upper()}_")
    return SpanTree(words, tags, (top, *(each.shifted(1) for each in subtree.brackets)))


def marked_treebank(trees: Iterable[SpanTree], kinds: Collection[Kind] = KINDS) -> Iterator[SpanTree]:
    """Yield each tree with its placeholders, followed by the subtrees that were cut out of it."""
    for tree in trees:
        marked, subtrees = mark_tree(tree, kinds)
        yield marked
        yield from subtrees


def split_marks(text: str) -> tuple[list[str], list[Phrase]]:
    """Split marked text into its words and the phrases over them. Raise `ValueError` unless the marks pair up."""
    tokens: list[str] = []
    phrases: list[Phrase] = []
    unclosed: list[tuple[int, Kind]] = []
    for token in MARK.sub(r" \g<0> ", text).split():
        mark = MARK.fullmatch(token)
        if not mark:
            tokens.append(token)
        elif not mark[1]:
            unclosed.append((len(tokens), Kind.named(mark[2])))
        elif unclosed and unclosed[-1][1] == Kind.named(mark[2]):
            start, kind = unclosed.pop()
            phrases.append(Phrase(start, len(tokens), kind))
        else:
            raise ValueError(f"the mark {token} closes nothing")
    if unclosed:
        raise ValueError(f"the mark <{unclosed[-1][1].upper()}> is never closed")
    return tokens, phrases[::-1]  # of two over the same words, the outer one first


def strip_marks(parse: SpanTree) -> SpanTree | None:
    """Return the subtree between the marks in a parse of a marked phrase, or None if no bracket covers just that."""
    for index, bracket in enumerate(parse.brackets):
        if (bracket.start, bracket.end) == (1, len(parse) - 1):
            return parse.subtree(index)
    return None


def splice(outer: SpanTree, phrases: Sequence[Phrase], subtrees: Sequence[SpanTree]) -> SpanTree:
    """Replace each placeholder in the `outer` parse with its phrase's subtree.

    Placeholders are found by position, never by spelling, so no word of the user's can be taken for one.
    """
    words, tags = list(outer.words), list(outer.tags)
    inner: list[Bracket] = []
    for phrase, subtree in zip(phrases, subtrees, strict=True):
        words[phrase.start : phrase.start + 1] = subtree.words
        tags[phrase.start : phrase.start + 1] = subtree.tags
        top, *below = subtree.brackets
        top = top._replace(label=phrase.label or top.label)
        inner += [each.shifted(phrase.start) for each in (top, *below)]
    edges = _edges_outside(phrases, len(words))
    above = [Bracket(edges[start], edges[end], label) for start, end, label in outer.brackets]
    # The phrase's node comes from both parses; normalising keeps one of the two.
    return normalise(SpanTree.build(words, tags, above + inner), function_labels=True)
