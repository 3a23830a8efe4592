"""Walk along each line, inside and outside trees."""

import re

from fwberkeley.support.errors import InputError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import decoding_fault
from fwberkeley.treebank.brackets import layout, surroundings
from fwberkeley.treebank.brackets.builder import Malformed, TreeBuilder
from fwberkeley.treebank.brackets.cursor import LineCursor
from fwberkeley.treebank.brackets.surroundings import Titles
from fwberkeley.treebank.tree import LocatedTree, escape_word

# The stock parser prints a bracket as a word without escaping it.
_TOKEN = re.compile(
    r"""\s*(?:
        \(\s* (?P<tag>[^\s()]+) \s+ (?P<word>[^\s()]+ | (?<!ROOT\ )(?<!TOP\ )[()]) \s*\)    # one token, for speed
      | \(\s* (?P<label>[^\s()]*)
      | (?P<closing>\))
      | (?P<atom>[^\s()]+)
    )""",
    re.VERBOSE,
)
_REST_OF_TAG_WITH_BRACKET = re.compile(r"\(\s+(?:[^\s()]+|[()])\)")  # TIGER tags quotation marks `$(`


class _Outbox:
    """A finished tree is held back until a surplus ')' can no longer turn up after it."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._held: list[LocatedTree] = []
        self._ready: list[LocatedTree | InputError] = []

    def hold(self, found: LocatedTree) -> None:
        self._held.append(found)

    def release(self) -> None:
        self._ready += self._held
        self._held = []

    def fail(self, line: int, problem: str) -> None:
        """The error takes the place of any tree that is held from that line on."""
        self._held = [found for found in self._held if found.line < line]
        self.release()
        self._ready.append(InputError(self._source, line, problem))

    def take(self) -> list[LocatedTree | InputError]:
        ready, self._ready = self._ready, []
        return ready


class BracketScanner:
    """At any point it is inside a tree, inside markup that runs over lines, or between the two."""

    def __init__(self, source: str, eager: bool, titles: Titles) -> None:
        self._source, self._eager, self._titles = source, eager, titles
        self._results = _Outbox(source)
        self._tree: TreeBuilder | None = None
        self._previous: TreeBuilder | None = None  # the latest tree, until markup parts it from what follows
        self._after_damage = False  # whether the rest of a malformed tree is still going by
        self._markup_end = ""  # what unfinished markup waits for
        self._markup_line = 0
        self._decodes_entities = False
        self._one_tree_a_line = False

    def read_line(self, number: int, text: str) -> list[LocatedTree | InputError]:
        cursor = LineCursor(number, text)
        if self._tree and layout.interrupts(self._tree, cursor, self._one_tree_a_line):
            self._reject_tree(self._tree, "this tree lacks a ')'")
        while not cursor.is_at_end:
            if self._tree:
                self._read_in_tree(self._tree, cursor)
            elif self._markup_end:
                self._read_in_markup(cursor)
            elif not self._read_markup(cursor):
                self._read_between(cursor)
        if self._eager and not self._tree:
            self._results.release()
        return self._results.take()

    def end(self) -> list[LocatedTree | InputError]:
        if self._tree:
            self._reject_tree(self._tree, "this tree lacks a ')'")
        elif self._markup_end:
            self._reject_markup()
        self._results.release()
        return self._results.take()

    def _read_in_tree(self, tree: TreeBuilder, cursor: LineCursor) -> None:
        try:
            while token := cursor.match(_TOKEN):
                if cursor.has_stray_bytes and (fault := decoding_fault(token[0])):
                    tree.stray_byte = tree.stray_byte or (cursor.number, fault)
                self._add_token(tree, token)
                cursor.position, tree.last_line = token.end(), cursor.number
                if tree.is_closed:
                    self._finish(tree)
                    return
        except Malformed as fault:
            self._reject_tree(tree, fault.problem)
            if not fault.next_tree_is_here:
                cursor.skip_to_next(layout.FRESH_START)

    def _add_token(self, tree: TreeBuilder, token: re.Match[str]) -> None:
        tag, word, label, closing, atom = token.groups()
        if tag:
            tree.leaf(tag, self._word(word))
        elif closing:
            tree.close()
        elif atom:
            tree.atom(self._word(atom))
        elif label and _REST_OF_TAG_WITH_BRACKET.match(token.string, token.end()):
            raise Malformed(f"the tag '{label}(' holds a bracket. Write it as '{label}LRB' throughout")
        else:
            tree.open(label)

    def _word(self, text: str) -> str:
        if self._decodes_entities and "&" in text:
            text = surroundings.decode_entities(text)
        return escape_word(text)

    def _finish(self, tree: TreeBuilder) -> None:
        if tree.stray_byte:
            self._results.fail(*tree.stray_byte)
        else:
            self._results.hold(LocatedTree(tree.finish(), tree.line))
        self._tree = None
        self._one_tree_a_line = tree.is_a_line_of_words
        for word in tree.spaced_words:
            log.warning("%s, line %d: the space in the word '%s' is read as '_'.", self._source, tree.line, word)

    def _read_markup(self, cursor: LineCursor) -> bool:
        """False if none begins here."""
        if markup := cursor.skip(surroundings.MARKUP):
            self._note_hidden_tree(cursor, markup[0])
            self._results.release()
            self._previous, self._after_damage = None, False
            self._decodes_entities = not markup["cdata"]
            self._titles = Titles.ANY  # a marked-up document has headlines and dates
        elif markup := cursor.match(surroundings.UNFINISHED_MARKUP):
            self._markup_end = "-->" if markup["comment"] else ">"
            self._markup_line = cursor.number
            cursor.skip_line()
        return markup is not None

    def _read_in_markup(self, cursor: LineCursor) -> None:
        inside, end, _ = cursor.text[cursor.position :].partition(self._markup_end)
        if self._markup_end == ">" and surroundings.cannot_be_inside_a_tag(inside):
            self._reject_markup()
            return
        self._note_hidden_tree(cursor, inside)
        cursor.position += len(inside) + len(end)
        if end:
            self._markup_end = ""

    def _read_between(self, cursor: LineCursor) -> None:
        cursor.skip_space()
        if cursor.sees("(") and not cursor.match(surroundings.ASIDE):
            self._start_tree(cursor)
        elif self._after_damage:
            cursor.skip_to_next(layout.FRESH_START)
        elif cursor.sees(")"):
            self._reject(self._previous.line if self._previous else cursor.number, "this tree has one ')' too many")
            cursor.skip_to_next(layout.FRESH_START)
        elif surroundings.is_comment(cursor):
            cursor.skip_line()
        else:
            self._read_title(cursor)

    def _start_tree(self, cursor: LineCursor) -> None:
        token, previous = cursor.match(_TOKEN), self._previous
        assert token
        if previous is None or layout.is_new_tree(cursor, token["label"], previous, self._after_damage):
            self._results.release()
            self._tree = self._previous = TreeBuilder(cursor.number, cursor.position)
            self._after_damage = False
            if self._titles == Titles.ON_TOP:
                self._titles = Titles.NONE
            return
        if not self._after_damage:
            self._reject(previous.line, "this tree closes too early: it has one ')' too many, or lacks a '('")
        cursor.skip_to_next(layout.FRESH_START)

    def _read_title(self, cursor: LineCursor) -> None:
        title = surroundings.title_at(cursor)
        trails_a_tree = self._previous and cursor.text[: cursor.position].rstrip().endswith(")")
        outside = f"'{title[:30].strip()}' stands outside any tree"
        if fault := decoding_fault(title):
            self._reject(cursor.number, fault)
            cursor.skip_line()
        elif trails_a_tree or surroundings.may_be_damaged_tree(title, cursor):
            self._reject(cursor.number, f"{outside}, and may be a damaged one")
            cursor.skip_line()
        elif not self._titles.allow(title):
            self._results.fail(cursor.number, f"{outside}, and may be a sentence. --format trees passes over such text")
            cursor.skip_line()
        else:
            cursor.position += len(title)

    def _note_hidden_tree(self, cursor: LineCursor, markup: str) -> None:
        if surroundings.TREE.search(markup):
            log.warning("%s, line %d: passing over a tree that is commented out.", self._source, cursor.number)

    def _reject_tree(self, tree: TreeBuilder, problem: str) -> None:
        if tree.last_line > tree.line:
            problem += f" (it runs on to line {tree.last_line})"
        self._tree = None
        self._reject(*tree.stray_byte or (tree.line, problem))

    def _reject(self, line: int, problem: str) -> None:
        self._results.fail(line, problem)
        self._after_damage = True

    def _reject_markup(self) -> None:
        self._results.release()
        self._results.fail(self._markup_line, f"this markup lacks its '{self._markup_end}'")
        self._markup_end, self._previous = "", None
