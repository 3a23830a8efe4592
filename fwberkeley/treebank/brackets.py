"""Read bracketed trees in any layout, inside any SGML or XML wrapper.

Only markup and plain titles are passed over. Whatever else stands outside a tree may be the remains of one, and is
reported as a malformed tree.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from xml.sax.saxutils import unescape

from fwberkeley.errors import InputError
from fwberkeley.limits import MAX_TREE_DEPTH
from fwberkeley.progress import log
from fwberkeley.reading import Line
from fwberkeley.treebank.tree import ROOT, Bracket, SpanTree, escape_word

ROOT_LABELS = frozenset({"", ROOT, "TOP", "S1"})

# A whole `(TAG word)` is one token, for speed. The stock parser prints a bracket as a word without escaping it.
_TOKEN = re.compile(
    r"\s*(?:\(\s*([^\s()]+)\s+([^\s()]+|(?<!ROOT )(?<!TOP )[()])\s*\)|(\()\s*([^\s()]*)|(\))|([^\s()]+))"
)
_MARKUP = re.compile(r"\s*(?:<!\[CDATA\[|\]\]>|<!--.*?-->|<(?!!--)[A-Za-z/?!](?:\"[^\"]*\"|[^<>])*?>)")
_UNFINISHED_MARKUP = re.compile(r"\s*<(?:(!--)|[A-Za-z?!][^<>()]*$)")
_TEXT = re.compile(r"(?:[^<]|<(?![A-Za-z/?!]))*")
# An aside such as "(第一批)" or "(draft 2)" may stand in a title.
_ASIDE = re.compile(r"\((?!\s*[A-Z]+\b)[^()]*\)")
_TREE_REMAINS = re.compile(r"[()]|[（\[]\s*[A-Z]+[\s（\[]|^\s*(?:ROOT|TOP)\b|(?:\b(?:[INVP]P|NN|VV|PU)\s.*){2}")


@dataclass(slots=True)
class Found:
    """A tree as it is written, and the line on which it starts. A failed parse, `(())`, has no words."""

    tree: SpanTree
    line: int


class _Malformed(Exception):
    def __init__(self, problem: str, *, next_tree_is_here: bool = False) -> None:
        self.problem, self.next_tree_is_here = problem, next_tree_is_here


@dataclass(slots=True)
class _Node:
    label: str
    start: int
    slot: int
    atoms: list[str] = field(default_factory=list)


class _Builder:
    """Collects the tokens of one tree."""

    def __init__(self, line: int, column: int) -> None:
        self.line, self.column = line, column
        self.words: list[str] = []
        self.tags: list[str] = []
        self.brackets: list[Bracket | None] = []
        self.path: list[_Node] = []
        self.top_label = ""
        self.has_empty_node = False
        self.spaced_words: list[str] = []

    def open(self, label: str) -> None:
        if self.path and self.path[-1].atoms:
            raise self._stray_word(self.path[-1])
        if len(self.path) >= MAX_TREE_DEPTH:
            raise _Malformed(f"this tree is nested deeper than the limit of {MAX_TREE_DEPTH} levels")
        if label in ROOT_LABELS and self.words:
            raise _Malformed("this tree lacks a ')', or a node in it lacks a label", next_tree_is_here=True)
        if not self.path:
            self.top_label = label
        self.path.append(_Node(label, len(self.words), len(self.brackets)))
        self.brackets.append(None)

    def atom(self, text: str) -> None:
        node = self.path[-1]
        if len(self.words) > node.start:
            if _MARKUP.match(text) or _UNFINISHED_MARKUP.match(text):
                raise _Malformed("this tree lacks a ')'", next_tree_is_here=True)
            raise _Malformed(f"'{text}' has no tag, or a bracket near it is missing")
        node.atoms.append(text)

    def leaf(self, tag: str, word: str) -> None:
        if self.path and self.path[-1].atoms:
            raise self._stray_word(self.path[-1])
        if tag in ROOT_LABELS:
            raise _Malformed(f"'{word}' has no tag")
        if not self.path:
            raise _Malformed(f"'({tag} {word})' stands outside any tree")
        self.tags.append(tag)
        self.words.append(word)

    def close(self) -> None:
        node = self.path.pop()
        if node.atoms:
            if len(node.atoms) > 1:
                if node.atoms[0].isupper() and node.atoms[0].isascii() and node.label.endswith("P"):
                    raise self._stray_word(node)
                self.spaced_words.append(" ".join(node.atoms))
            self.leaf(node.label, "_".join(node.atoms))
        elif len(self.words) == node.start:
            if node.label not in ROOT_LABELS:
                raise _Malformed(f"'({node.label})' has no word")
            self.has_empty_node = True
        elif node.label not in ROOT_LABELS:
            self.brackets[node.slot] = Bracket(node.start, len(self.words), node.label)
        elif any(outer.label not in ROOT_LABELS for outer in self.path):
            raise _Malformed("a node in this tree lacks a label")

    def finish(self) -> SpanTree:
        if self.has_empty_node and self.words:
            raise _Malformed("this tree holds an empty '()'")
        return SpanTree(tuple(self.words), tuple(self.tags), tuple(filter(None, self.brackets)))

    @staticmethod
    def _stray_word(node: _Node) -> _Malformed:
        return _Malformed(f"'{node.atoms[0]}' has no tag, or a bracket near it is missing")


class _Reader:
    """Takes a file line by line. Trees wait in `finished` until a surplus ')' can no longer turn up after them."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.ready: list[Found | InputError] = []
        self.finished: list[Found] = []
        self.builder: _Builder | None = None
        self.last: _Builder | None = None  # the latest tree, until markup parts it from what follows
        self.damaged = False  # whether the rest of a malformed tree is still going by
        self.markup_end = ""
        self.markup_line = 0
        self.is_xml = False

    def feed(self, number: int, line: str) -> None:
        self.is_xml = self.is_xml or line.startswith("<?xml")
        position, end = 0, len(line.rstrip())
        if self.builder and self._repeats_top_label(self.builder, line):
            self._reject(self.builder.line, "this tree lacks a ')'")
        while position < end:
            if self.builder:
                position = self._read_inside(self.builder, line, position)
            else:
                position = self._read_outside(number, line, position)

    def end(self) -> None:
        if self.builder:
            self._reject(self.builder.line, "this tree lacks a ')'")
        elif self.markup_end:
            self.release()
            self.ready.append(InputError(self.source, self.markup_line, f"this markup lacks its '{self.markup_end}'"))
        self.release()

    def release(self) -> None:
        self.ready += self.finished
        self.finished = []

    def _reject(self, line: int, problem: str) -> None:
        self.ready += [found for found in self.finished if found.line < line]
        self.ready.append(InputError(self.source, line, problem))
        self.finished, self.builder, self.damaged = [], None, True

    @staticmethod
    def _repeats_top_label(builder: _Builder, line: str) -> bool:
        """Without an outer bracket, only the layout shows that the next tree has begun."""
        return (
            builder.top_label not in ROOT_LABELS
            and len(builder.words) > 1
            and line.startswith(f"({builder.top_label} ", builder.column)
            and not line[: builder.column].strip()
        )

    def _read_inside(self, builder: _Builder, line: str, position: int) -> int:
        try:
            while token := _TOKEN.match(line, position):
                tag, word, opening, label, closing, atom = token.groups()
                if tag:
                    builder.leaf(tag, self._word(word))
                elif opening:
                    builder.open(label)
                elif closing:
                    builder.close()
                else:
                    builder.atom(self._word(atom))
                position = token.end()
                if not builder.path:
                    self.finished.append(Found(builder.finish(), builder.line))
                    self.builder = None
                    for spaced in builder.spaced_words:
                        log.warning("%s, line %d: the word '%s' holds a space; it is read with '_' in its place.",
                                    self.source, builder.line, spaced)  # fmt: skip
                    return position
        except _Malformed as fault:
            self._reject(builder.line, fault.problem)
            return position if fault.next_tree_is_here else len(line)
        return len(line)

    def _word(self, text: str) -> str:
        if text in "()":
            return escape_word(text)
        return unescape(text, {"&quot;": '"', "&apos;": "'"}) if self.is_xml else text

    def _read_outside(self, number: int, line: str, position: int) -> int:
        if self.markup_end:
            found = line.find(self.markup_end, position)
            if found < 0:
                return len(line)
            position, self.markup_end = found + len(self.markup_end), ""
            return position
        if markup := _MARKUP.match(line, position):
            self.release()
            self.last, self.damaged = None, False
            return markup.end()
        if unfinished := _UNFINISHED_MARKUP.match(line, position):
            self.markup_end, self.markup_line = "-->" if unfinished[1] else ">", number
            return len(line)
        column = len(line) - len(line[position:].lstrip())
        if line[column] == "(":
            return self._start_tree(number, line, column)
        if self.damaged:
            return len(line)
        if line[column] == ")":
            self._reject(self.last.line if self.last else number, "this tree has one ')' too many")
            return len(line)
        return self._pass_title(number, line, column)

    def _start_tree(self, number: int, line: str, column: int) -> int:
        token = _TOKEN.match(line, column)
        assert token
        is_rooted = token[4] in ROOT_LABELS
        last = self.last
        begins_line = not line[:column].strip()
        if is_rooted or last is None or (begins_line and column <= last.column):
            self.release()
            self.damaged = False
        elif self.damaged:
            return len(line)
        elif last.top_label in ROOT_LABELS or begins_line:
            self._reject(last.line, "this tree closes too early: it has one ')' too many, or lacks a '('")
            return len(line)
        self.builder = self.last = _Builder(number, column)
        return column

    def _pass_title(self, number: int, line: str, column: int) -> int:
        text = _TEXT.match(line, column)
        assert text
        title = text[0] or line[column:]
        is_comment = title.startswith(("#", "%", "//"))
        follows_tree = self.last is not None and line[:column].rstrip().endswith(")")
        if not is_comment and (follows_tree or _TREE_REMAINS.search(_ASIDE.sub("", title))):
            self._reject(number, f"'{title[:30].strip()}' stands outside any tree, and may be a damaged one")
            return len(line)
        if is_comment and re.search(r"\([A-Z]+\s+\(", title):
            log.warning("%s, line %d: passing over a tree that is commented out.", self.source, number)
        return len(line) if is_comment else column + len(title)


def scan_trees(lines: Iterable[Line], source: str, *, eager: bool = True) -> Iterator[Found | InputError]:
    """Yield each tree, or what is wrong with it.

    An `eager` scan yields a tree as soon as its line ends, so that pipes work line by line. A caller that goes on
    after errors must not be eager: a later line can still show that the tree closed too early.
    """
    reader = _Reader(source)
    for number, line in _with_labels_joined(lines):
        reader.feed(number, line)
        if eager and not reader.builder:
            reader.release()
        yield from reader.ready
        reader.ready.clear()
    reader.end()
    yield from reader.ready


def _with_labels_joined(lines: Iterable[Line]) -> Iterator[Line]:
    """Undo any line break between a bracket and its label."""
    held: Line | None = None
    for number, line in lines:
        if held and line.lstrip().startswith(("(", ")")):
            yield held
        elif held:
            number, line = held[0], held[1].rstrip() + line.lstrip()
        held = (number, line) if line.rstrip().endswith("(") else None
        if not held:
            yield number, line
    yield from filter(None, [held])


def parse_tree(text: str, source: str = "tree") -> SpanTree:
    """The one tree in `text`, as it is written."""
    found = list(scan_trees(enumerate(text.split("\n"), 1), source))
    for each in found:
        if isinstance(each, InputError):
            raise each
    if len(found) != 1:
        raise InputError(source, 1, f"expected one tree, found {len(found)}")
    assert isinstance(found[0], Found)
    return found[0].tree
