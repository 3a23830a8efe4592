"""Read bracketed trees in any layout, inside any SGML or XML wrapper.

Only markup and plain titles are passed over. Whatever else stands outside a tree may be the remains of one, and is
reported as a malformed tree.
"""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from fwberkeley.support.errors import InputError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import Line
from fwberkeley.treebank.tree import SpanTree, escape_word
from fwberkeley.treebank.tree_builder import MARKUP, ROOT_LABELS, TAG_OPENING, UNFINISHED_MARKUP, Malformed, TreeBuilder

# A whole `(TAG word)` is one token, for speed. The stock parser prints a bracket as a word without escaping it.
_TOKEN = re.compile(
    r"\s*(?:\(\s*([^\s()]+)\s+([^\s()]+|(?<!ROOT )(?<!TOP )[()])\s*\)|(\()\s*([^\s()]*)|(\))|([^\s()]+))"
)
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|apos|#\d+|#x[0-9A-Fa-f]+);")
_TEXT = re.compile(rf"(?:(?!{TAG_OPENING}).)*")
# An aside such as "(第一批)" or "(CTB)" may stand in a title. A failed parse and a `(TAG word)` may not.
_ASIDE = re.compile(r"\((?!\s*(?:ROOT|TOP)?\s*\)|\s*[A-Z][A-Z0-9-]*\s)[^()]+\)")
_NODE_OPENING = re.compile(r"[(（\[]\s*[A-Z]+[\s(（\[]")
_TREE = re.compile(r"\([A-Z]+\s*\(")
_SPACE = re.compile(r"\s*")
_TREE_REMAINS = re.compile(rf"[()]|{_NODE_OPENING.pattern}|^\s*(?:ROOT|TOP)\b|(?:\b(?:[INVP]P|NN|VV|PU)\s.*){{2}}")
_FRESH_START = re.compile(r"\(\s*(?:ROOT|TOP)\b|(?<![^\s()])</?[^\W\d][^<>()]*>(?!\s*\))|$")


@dataclass(slots=True)
class Found:
    """A tree as it is written, and the line on which it starts. A failed parse, `(())`, has no words."""

    tree: SpanTree
    line: int


class _Reader:
    """Takes a file line by line. Trees wait in `finished` until a surplus ')' can no longer turn up after them."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.ready: list[Found | InputError] = []
        self.finished: list[Found] = []
        self.builder: TreeBuilder | None = None
        self.last: TreeBuilder | None = None  # the latest tree, until markup parts it from what follows
        self.damaged = False  # whether the rest of a malformed tree is still going by
        self.markup_end = ""
        self.markup_line = 0
        self.decodes_entities = False
        self.one_tree_a_line = False

    def feed(self, number: int, line: str) -> None:
        position, end = 0, len(line.rstrip())
        if self.builder and self._begins_next_tree(self.builder, line):
            self._reject(self.builder.line, "this tree lacks a ')'")
        while position < end:
            if self.builder:
                position = self._read_inside(self.builder, number, line, position)
            else:
                position = self._read_outside(number, line, position)

    def end(self) -> None:
        if self.builder:
            self._reject(self.builder.line, "this tree lacks a ')'")
        elif self.markup_end:
            self._reject_markup()
        self.release()

    def release(self) -> None:
        self.ready += self.finished
        self.finished = []

    def _reject(self, line: int, problem: str) -> None:
        if self.builder and self.builder.last_line > line:
            problem += f" (it runs on to line {self.builder.last_line})"
        self.ready += [found for found in self.finished if found.line < line]
        self.ready.append(InputError(self.source, line, problem))
        self.finished, self.builder, self.damaged = [], None, True

    def _reject_markup(self) -> None:
        self.release()
        self.ready.append(InputError(self.source, self.markup_line, f"this markup lacks its '{self.markup_end}'"))
        self.markup_end, self.last = "", None

    def _begins_next_tree(self, builder: TreeBuilder, line: str) -> bool:
        """Without an outer bracket, only the layout shows that the next tree has begun."""
        opening = "(" if self.one_tree_a_line else f"({builder.top_label} "
        return (
            builder.top_label not in ROOT_LABELS
            and builder.last_line == builder.line
            and len(builder.words) > 1
            and line.startswith(opening, builder.column)
            and builder.column == _skip_space(line, 0)
        )

    def _read_inside(self, builder: TreeBuilder, number: int, line: str, position: int) -> int:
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
                position, builder.last_line = token.end(), number
                if not builder.path:
                    self._finish(builder)
                    return position
        except Malformed as fault:
            self._reject(builder.line, fault.problem)
            return position if fault.next_tree_is_here else _past_damage(line, position)
        return len(line)

    def _finish(self, builder: TreeBuilder) -> None:
        self.finished.append(Found(builder.finish(), builder.line))
        self.builder, self.one_tree_a_line = None, builder.last_line == builder.line and len(builder.words) > 1
        for spaced in builder.spaced_words:
            log.warning("%s, line %d: the space in the word '%s' is read as '_'.", self.source, builder.line, spaced)

    def _word(self, text: str) -> str:
        if self.decodes_entities and "&" in text:
            return escape_word(_ENTITY.sub(lambda entity: html.unescape(entity[0]).strip() or "_", text))
        return escape_word(text) if text in "()" else text

    def _read_outside(self, number: int, line: str, position: int) -> int:
        if self.markup_end:
            return self._pass_markup(number, line, position)
        if markup := MARKUP.match(line, position):
            self._note_hidden_tree(number, markup[0])
            self.release()
            self.last, self.damaged, self.decodes_entities = None, False, not markup[1]
            return markup.end()
        if unfinished := UNFINISHED_MARKUP.match(line, position):
            self.markup_end, self.markup_line = "-->" if unfinished[1] else ">", number
            return len(line)
        column = _skip_space(line, position)
        if line[column] == "(" and not _ASIDE.match(line, column):
            return self._start_tree(number, line, column)
        if self.damaged:
            return _past_damage(line, column)
        if line[column] == ")":
            self._reject(self.last.line if self.last else number, "this tree has one ')' too many")
            return _past_damage(line, column)
        return self._pass_title(number, line, column)

    def _pass_markup(self, number: int, line: str, position: int) -> int:
        """The rest of a comment or a tag that began on an earlier line."""
        inside, end, _ = line[position:].partition(self.markup_end)
        if self.markup_end == ">" and (re.search(r"^\s*\(|<", inside) or _TREE.search(inside)):
            self._reject_markup()
            return position
        self._note_hidden_tree(number, inside)
        if end:
            self.markup_end = ""
        return position + len(inside) + len(end)

    def _start_tree(self, number: int, line: str, column: int) -> int:
        token, last = _TOKEN.match(line, column), self.last
        assert token
        begins_line = column == _skip_space(line, 0)
        if last is None or token[4] in ROOT_LABELS:
            is_new = True
        elif self.damaged:  # with no indentation, the rest of a rooted tree also stands at the margin
            is_new = (
                begins_line
                and column <= last.column
                and (last.last_line == last.line or last.top_label not in ROOT_LABELS)
            )
        else:
            is_new = (begins_line and column <= last.column) or token[4] == last.top_label
        if last and not is_new:
            if not self.damaged:
                self._reject(last.line, "this tree closes too early: it has one ')' too many, or lacks a '('")
            return _past_damage(line, column)
        self.release()
        self.builder = self.last = TreeBuilder(number, column)
        self.damaged = False
        return column

    def _pass_title(self, number: int, line: str, column: int) -> int:
        if line.startswith(("#", "%", "//"), column) and not _TREE.search(line, column):
            return len(line)
        text = _TEXT.match(line, column)
        title = (text and text[0]) or line[column:]
        before, after = line[:column].rstrip(), line[column + len(title) :]
        is_element = before.endswith(">") and after.startswith("</")
        remains = _NODE_OPENING if is_element else _TREE_REMAINS
        if (self.last and before.endswith(")")) or remains.search(_ASIDE.sub("", title)):
            self._reject(number, f"'{title[:30].strip()}' stands outside any tree, and may be a damaged one")
            return len(line)
        return column + len(title)

    def _note_hidden_tree(self, number: int, comment: str) -> None:
        if _TREE.search(comment):
            log.warning("%s, line %d: passing over a tree that is commented out.", self.source, number)


def _skip_space(line: str, position: int) -> int:
    space = _SPACE.match(line, position)
    return space.end() if space else position


def _past_damage(line: str, position: int) -> int:
    fresh = _FRESH_START.search(line, position + 1)
    return fresh.start() if fresh else len(line)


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
