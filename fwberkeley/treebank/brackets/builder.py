"""Put one tree together from its tokens, and say what is wrong if they make none."""

import re
import sys
from collections.abc import Iterable

from fwberkeley.support.limits import MAX_TREE_DEPTH
from fwberkeley.support.reading import decoding_fault
from fwberkeley.treebank.brackets.surroundings import MARKUP, UNFINISHED_MARKUP, LineCursor, decode_entities
from fwberkeley.treebank.normalise import NOTE_TAG, base_label, corpussearch_tags
from fwberkeley.treebank.tagsets import KNOWN_TAGS
from fwberkeley.treebank.tree import ROOT, Bracket, SpanTree, escape_word, shared_bracket

ROOT_LABELS = frozenset({"", ROOT, "TOP", "S1"})
_ID = "ID"  # the CorpusSearch format names each tree in a node beside it
_DOUBTFUL_TAGS = ROOT_LABELS | {_ID}
_MOST_CACHED_TOKENS = 50_000
TOKEN = re.compile(
    r"""(?: \(\s*+ (?P<label>[^\s()]*+)
            (?: \s++ (?P<word> [^\s()]++ | (?<!ROOT\ )(?<!TOP\ )[()] ) \s*+\) )?  # the jar prints brackets unescaped
          | (?P<atom>[^\s()]++)
          | (?=\))
        ) (?P<closings>[\s)]*+)""",
    re.VERBOSE,
)
_REST_OF_TAG_WITH_BRACKET = re.compile(r"\(\s+(?:[^\s()]+|[()])\)")  # TIGER tags quotation marks `$(`

_Token = tuple[str | None, str | None, int, int]
"""A label, a word, the number of ')' after them, and the length of all that in the line.

`(NP` has only a label, `(NN 信)` has both, and an atom, which is a word outside such a leaf, has only a word.
"""


class Malformed(Exception):
    def __init__(self, problem: str, *, next_tree_is_here: bool = False) -> None:
        self.problem, self.next_tree_is_here = problem, next_tree_is_here


class _TokenCache(dict[str, _Token | None]):
    """A map from the text between one '(' and the next to its token, or to None if it is no plain opening or leaf."""

    def __missing__(self, text: str) -> _Token | None:
        if len(self) >= _MOST_CACHED_TOKENS:
            self.clear()
        match = TOKEN.fullmatch(f"({text}")
        token = self[text] = _token(match) if match and (match["word"] or ")" not in text) else None
        return token


_cached_token = _TokenCache().__getitem__


def _tokens(text: str, start: int, has_entities: bool) -> Iterable[_Token]:
    """Return the tokens of a line from `start` on.

    Most lines can be cut at each '(' into tokens that were seen before, which is several times faster than matching.
    """
    if text.find("(") == start and not (has_entities and "&" in text):
        tokens = list(map(_cached_token, text.split("(")[1:]))
        if all(tokens):
            return tokens  # type: ignore[return-value]
    return (_token(match, has_entities) for match in TOKEN.finditer(text, start))


def _token(match: re.Match[str], has_entities: bool = False) -> _Token:
    label, word, atom, closings = match.groups()
    if word := word or atom:
        word = escape_word(decode_entities(word) if has_entities and "&" in word else word)
    elif label and not closings and _REST_OF_TAG_WITH_BRACKET.match(match.string, match.end()):
        raise Malformed(f"the tag '{label}(' holds a bracket. Write it as '{label}LRB' throughout")
    return label and sys.intern(label), word, closings.count(")"), len(match[0])


class TreeBuilder:
    """One tree in the making, which may run over several lines."""

    def __init__(self, line: int, column: int, top_label: str) -> None:
        self.line = self.last_line = line
        self.column, self.top_label = column, top_label
        self.has_root = top_label in ROOT_LABELS
        self.spaced_words: list[str] = []
        self.stray_byte: tuple[int, str] | None = None  # its line, and what to say of it
        self._words: list[str] = []
        self._tags: list[str] = []
        self._brackets: list[Bracket | None] = []
        self._path: list[tuple[str, int, int]] = []  # each open node's label, first word, and place in `_brackets`
        self._atoms: list[str] = []  # those of the innermost open node
        self._has_empty_node = self._has_id = False

    @property
    def is_a_line_of_words(self) -> bool:
        return self.last_line == self.line and len(self._words) > 1

    @property
    def is_a_note(self) -> bool:
        """Tell whether this is no sentence, but only a note such as `( (CODE <P_12>))`."""
        return self._tags[:1] == [NOTE_TAG] and set(self._tags) == {NOTE_TAG} and not any(self._brackets)

    def read(self, cursor: LineCursor, has_entities: bool) -> bool:
        """Read on until the line ends or the tree closes, and tell whether it closed.

        The cursor is left behind the last good token or ')'. Reading spends its time in this loop, so the usual
        opening, leaf and closing make no calls.
        """
        words, tags, brackets, path, atoms = self._words, self._tags, self._brackets, self._path, self._atoms
        position, unread = cursor.position or cursor.indent, 0
        try:
            for label, word, closings, length in _tokens(cursor.text, position, has_entities):
                if label is None:
                    if word:
                        self._add_atom(word)
                elif word is None:
                    if atoms or label in ROOT_LABELS or len(path) >= MAX_TREE_DEPTH:
                        self._check_opening(label)
                    path.append((label, len(words), len(brackets)))
                    brackets.append(None)
                elif atoms or label in _DOUBTFUL_TAGS or not path:
                    self._add_doubtful_leaf(label, word)
                else:
                    tags.append(label)
                    words.append(word)
                position += length
                unread = closings
                while unread:
                    label, start, slot = path.pop()
                    if start < len(words) and label not in ROOT_LABELS:
                        brackets[slot] = shared_bracket(start, len(words), label)
                    else:
                        self._close_without_bracket(label, start)
                    unread -= 1
                    if not path:
                        return True
            return False
        except Malformed:
            if not unread and (faulty := TOKEN.match(cursor.text, position)):
                self._note_stray_byte(cursor.text[cursor.position : faulty.end()], cursor.number)
            raise
        finally:
            self._advance(cursor, position, unread)

    def finish(self) -> SpanTree:
        if self._has_empty_node and self._words:
            raise Malformed("this tree holds an empty '()'")
        tags = corpussearch_tags(self._words, self._tags) if self._has_id else self._tags
        return SpanTree(tuple(self._words), tuple(tags), tuple(filter(None, self._brackets)))

    def _note_stray_byte(self, text: str, line: int) -> None:
        if not self.stray_byte and (fault := decoding_fault(text)):
            self.stray_byte = line, fault

    def _advance(self, cursor: LineCursor, end: int, unread: int) -> None:
        """Move the cursor up to `end`, but not over the last `unread` closing brackets, or the space before them."""
        while unread:
            end, unread = cursor.text.rindex(")", 0, end), unread - 1
        if text := cursor.text[cursor.position : end].rstrip():
            cursor.position += len(text)
            self.last_line = cursor.number
            self._note_stray_byte(text, cursor.number)

    def _check_opening(self, label: str) -> None:
        if self._atoms:
            raise _untagged(self._atoms[0])
        if len(self._path) >= MAX_TREE_DEPTH:
            raise Malformed(f"this tree is nested deeper than the limit of {MAX_TREE_DEPTH} levels")
        if label in ROOT_LABELS and self._words:
            raise Malformed("this tree lacks a ')', or a node in it lacks a label", next_tree_is_here=True)

    def _add_atom(self, text: str) -> None:
        _, start, _ = self._path[-1]
        if len(self._words) > start:
            if MARKUP.match(text) or UNFINISHED_MARKUP.match(text):
                raise Malformed("this tree lacks a ')'", next_tree_is_here=True)
            raise _untagged(text)
        self._atoms.append(text)

    def _add_doubtful_leaf(self, tag: str, word: str) -> None:
        """Add a leaf that may be misplaced, untagged, or only the tree's name, after checking for each."""
        if self._atoms:
            raise _untagged(self._atoms[0])
        if tag in ROOT_LABELS:
            raise Malformed(f"'{word}' has no tag")
        if not self._path:
            raise Malformed(f"'({tag} {word})' stands outside any tree")
        if tag == _ID and self._words and len(self._path) == 1 and self.has_root:
            self._has_id = True
        else:
            self._tags.append(tag)
            self._words.append(word)

    def _close_without_bracket(self, label: str, start: int) -> None:
        """Close a node that is no phrase: a root, an empty node, or a leaf whose word has a space or a line break."""
        if self._atoms:
            self._add_doubtful_leaf(label, self._take_atoms(label))
        elif len(self._words) == start:
            if label not in ROOT_LABELS:
                raise self._wordless(label)
            self._has_empty_node = True
        elif any(outer not in ROOT_LABELS for outer, _, _ in self._path):
            raise Malformed("a node in this tree lacks a label")

    def _wordless(self, label: str) -> Malformed:
        """Return the fault of a node such as `(NN)`, which may really be a word in brackets."""
        tag, start, _ = self._path[-1] if self._path else ("", 0, 0)
        is_a_tag = base_label(label) in KNOWN_TAGS or (label.isupper() and base_label(label).endswith("P"))
        if is_a_tag or tag in ROOT_LABELS or start < len(self._words):
            return Malformed(f"'({label})' has no word")
        return Malformed(f"each word stands in brackets of its own. Write ({tag} {label}) for ({tag} ({label})).")

    def _take_atoms(self, label: str) -> str:
        """Remove the loose words under the innermost node, and return them joined with `_` as one word."""
        first, word = self._atoms[0], "_".join(self._atoms)
        if len(self._atoms) > 1:
            if label.endswith("P") and first.isascii() and first.isupper():  # `(NP NN 信)` has lost a leaf's brackets
                raise _untagged(first)
            self.spaced_words.append(" ".join(self._atoms))
        self._atoms.clear()
        return word


def _untagged(word: str) -> Malformed:
    return Malformed(f"'{word}' has no tag, or a bracket near it is missing")
