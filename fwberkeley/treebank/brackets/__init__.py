"""Read bracketed trees in any layout, inside any SGML or XML wrapper.

Only markup and plain titles are passed over. Whatever else stands outside a tree may be the remains of one, and is
reported as a malformed tree. This module walks along each line and finds where trees begin, `builder` reads the
tokens inside a tree, and `surroundings` recognises what may stand outside one.
"""

import re
from collections.abc import Iterable, Iterator

from fwberkeley.support.errors import InputError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import Line, decoding_fault
from fwberkeley.treebank.brackets import surroundings
from fwberkeley.treebank.brackets.builder import ROOT_LABELS, TOKEN, Malformed, TreeBuilder
from fwberkeley.treebank.brackets.surroundings import LineCursor, Titles
from fwberkeley.treebank.tree import Bracket, LocatedTree, SpanTree

# `findall` gives (label, word) for a tag, (label, "") where a phrase opens, and ("", "") where one closes.
_PRINTED_NODE = re.compile(r"\(([^ ()]+) (?:([^ ()]+)\))?|\)")


def scan_trees(
    lines: Iterable[Line], source: str, *, eager: bool = True, titles: Titles = Titles.ANY
) -> Iterator[LocatedTree | InputError]:
    """Yield each tree in the lines, or an error in place of a malformed one.

    An `eager` scan yields a tree as soon as its line ends, so that pipes work line by line. A caller that goes on
    after errors must not be eager: a later line can still show that the tree closed too early.
    """
    scanner = _Scanner(source, eager, titles)
    for number, text in _with_labels_joined(lines):
        yield from scanner.read_line(number, text)
    yield from scanner.end()


def parse_tree(text: str) -> SpanTree:
    """Return the one tree in `text`, without normalising it."""
    trees = []
    for found in scan_trees(enumerate(text.split("\n"), 1), "tree"):
        if isinstance(found, InputError):
            raise found
        trees.append(found.tree)
    if len(trees) != 1:
        raise InputError("tree", 1, f"expected one tree, found {len(trees)}")
    return trees[0]


def read_printed(text: str, words: tuple[str, ...]) -> SpanTree | None:
    """Read a tree that the jar printed, less its top node of any label. Return None unless it covers all the words.

    `parse_tree` would refuse some of these: a binarised tree may be deeper than our limit.
    """
    tags: list[str] = []
    brackets: list[Bracket] = []
    unclosed: list[int] = []
    for label, word in _PRINTED_NODE.findall(text):
        if word:
            tags.append(label)
        elif label:
            unclosed.append(len(brackets))
            brackets.append(Bracket(len(tags), len(tags), label))
        else:
            index = unclosed.pop()
            brackets[index] = brackets[index]._replace(end=len(tags))
    if len(tags) != len(words) or not brackets:
        return None
    return SpanTree(words, tuple(tags), tuple(brackets[1:]))


def _with_labels_joined(lines: Iterable[Line]) -> Iterator[Line]:
    """Undo any line break between a bracket and its label."""
    held: Line | None = None
    for number, text in lines:
        if held and text.lstrip().startswith(("(", ")")):
            yield held
        elif held:
            number, text = held[0], held[1].rstrip() + text.lstrip()
        if text.rstrip().endswith("("):
            held = number, text
        else:
            held = None
            yield number, text
    if held:
        yield held


class _Scanner:
    """A reader of trees that is fed line by line. It is inside a tree, inside unfinished markup, or between the two."""

    def __init__(self, source: str, eager: bool, titles: Titles) -> None:
        self._source, self._eager, self._titles = source, eager, titles
        self._held: list[LocatedTree] = []  # finished, but a surplus ')' may still turn up after them
        self._ready: list[LocatedTree | InputError] = []
        self._tree: TreeBuilder | None = None
        self._previous: TreeBuilder | None = None  # the latest tree, until markup parts it from what follows
        self._after_damage = False  # whether the rest of a malformed tree is still going by
        self._markup_end = ""  # what unfinished markup waits for
        self._markup_line = 0
        self._has_entities = False
        self._one_tree_a_line = False

    def read_line(self, number: int, text: str) -> list[LocatedTree | InputError]:
        """Read a line, and return the trees and errors that are now certain."""
        cursor = LineCursor(number, text)
        if self._tree and not self._tree.has_root and self._is_cut_off(self._tree, cursor):
            self._reject_tree(self._tree, "this tree lacks a ')'")
        while cursor.position < cursor.end:
            if self._tree:
                self._read_in_tree(self._tree, cursor)
            elif self._markup_end:
                self._read_in_markup(cursor)
            else:
                self._read_between(cursor)
        if self._eager and not self._tree:
            self._release()
        ready, self._ready = self._ready, []
        return ready

    def end(self) -> list[LocatedTree | InputError]:
        """Return the trees and errors that are left when the input ends."""
        if self._tree:
            self._reject_tree(self._tree, "this tree lacks a ')'")
        elif self._markup_end:
            self._reject_markup()
        return self._ready + self._held

    def _read_in_tree(self, tree: TreeBuilder, cursor: LineCursor) -> None:
        try:
            if tree.read(cursor, self._has_entities):
                self._finish(tree)
        except Malformed as fault:
            self._reject_tree(tree, fault.problem)
            if not fault.next_tree_is_here:
                cursor.skip_damage()

    def _finish(self, tree: TreeBuilder) -> None:
        if tree.stray_byte:
            self._report(*tree.stray_byte)
        elif not tree.is_a_note:
            self._held.append(LocatedTree(tree.finish(), tree.line))
        self._tree = None
        self._one_tree_a_line = tree.is_a_line_of_words
        for word in tree.spaced_words:
            log.warning("%s, line %d: the space in the word '%s' is read as '_'.", self._source, tree.line, word)

    def _read_in_markup(self, cursor: LineCursor) -> None:
        inside, end, _ = cursor.text[cursor.position :].partition(self._markup_end)
        if self._markup_end == ">" and surroundings.cannot_be_inside_a_tag(inside):
            self._reject_markup()
            return
        self._warn_of_hidden_tree(cursor, inside)
        cursor.position += len(inside) + len(end)
        if end:
            self._markup_end = ""

    def _read_between(self, cursor: LineCursor) -> None:
        cursor.skip_space()
        if cursor.sees("(") and not cursor.match(surroundings.ASIDE):
            self._start_tree(cursor)
        elif markup := cursor.match(surroundings.MARKUP):
            self._warn_of_hidden_tree(cursor, markup[0])
            self._release()
            self._previous, self._after_damage, self._has_entities = None, False, not markup["cdata"]
            self._titles = Titles.ANY  # a marked-up document has headlines and dates
            cursor.position = markup.end()
        elif markup := cursor.match(surroundings.UNFINISHED_MARKUP):
            self._markup_end, self._markup_line = "-->" if markup["comment"] else ">", cursor.number
            cursor.position = cursor.end
        elif self._after_damage:
            cursor.skip_damage()
        elif cursor.sees(")"):
            self._reject(self._previous.line if self._previous else cursor.number, "this tree has one ')' too many")
            cursor.skip_damage()
        elif surroundings.is_comment(cursor):
            cursor.position = cursor.end
        else:
            self._read_title(cursor)

    def _start_tree(self, cursor: LineCursor) -> None:
        token, previous = cursor.match(TOKEN), self._previous
        assert token
        label = None if token["word"] else token["label"]
        if previous is None or self._is_new_tree(cursor, label, previous):
            self._release()
            self._tree = self._previous = TreeBuilder(cursor.number, cursor.position, label or "")
            self._after_damage = False
            if self._titles == Titles.ON_TOP:
                self._titles = Titles.NONE
            return
        if not self._after_damage:
            self._reject(previous.line, "this tree closes too early: it has one ')' too many, or lacks a '('")
        cursor.skip_damage()

    def _is_new_tree(self, cursor: LineCursor, label: str | None, previous: TreeBuilder) -> bool:
        """Tell whether the node that opens at the cursor is a tree of its own, and not the rest of `previous`."""
        if label in ROOT_LABELS:
            return True
        is_at_margin = cursor.position == cursor.indent and cursor.position <= previous.column
        if not self._after_damage:
            return is_at_margin or label == previous.top_label
        # With no indentation, the rest of a rooted tree also stands at the margin.
        may_go_on = previous.has_root and previous.last_line > previous.line
        return is_at_margin and not may_go_on

    def _is_cut_off(self, unclosed: TreeBuilder, line: LineCursor) -> bool:
        """Tell from the layout whether `line` begins the next tree, while one without a root is still open."""
        if not unclosed.is_a_line_of_words or line.indent != unclosed.column:
            return False
        opening = "(" if self._one_tree_a_line else f"({unclosed.top_label} "
        return line.text.startswith(opening, line.indent)

    def _read_title(self, cursor: LineCursor) -> None:
        text = cursor.match(surroundings.TEXT_BEFORE_MARKUP)
        assert text
        title, end = text[0], cursor.end
        trails_a_tree = self._previous and cursor.text[: cursor.position].rstrip().endswith(")")
        outside = f"'{title[:30].strip()}' stands outside any tree"
        if fault := decoding_fault(title):
            self._reject(cursor.number, fault)
        elif trails_a_tree or surroundings.may_be_damaged_tree(title, cursor):
            self._reject(cursor.number, f"{outside}, and may be a damaged one")
        elif not self._titles.allow(title):
            self._report(cursor.number, f"{outside}, and may be a sentence. --format trees passes over such text")
        else:
            end = text.end()
        cursor.position = end

    def _warn_of_hidden_tree(self, cursor: LineCursor, markup: str) -> None:
        if surroundings.TREE.search(markup):
            log.warning("%s, line %d: passing over a tree that is commented out.", self._source, cursor.number)

    def _release(self) -> None:
        self._ready += self._held
        self._held = []

    def _report(self, line: int, problem: str) -> None:
        """Give out an error, in place of any tree that is held from that line on."""
        self._held = [found for found in self._held if found.line < line]
        self._release()
        self._ready.append(InputError(self._source, line, problem))

    def _reject(self, line: int, problem: str) -> None:
        """Report an error, and skip what follows it until a new tree plainly begins."""
        self._report(line, problem)
        self._after_damage = True

    def _reject_tree(self, tree: TreeBuilder, problem: str) -> None:
        if tree.last_line > tree.line and not problem.endswith("."):
            problem += f" (it runs on to line {tree.last_line})"
        self._tree = None
        self._reject(*tree.stray_byte or (tree.line, problem))

    def _reject_markup(self) -> None:
        self._release()
        self._report(self._markup_line, f"this markup lacks its '{self._markup_end}'")
        self._markup_end, self._previous = "", None
