"""Decide the format of some input from all the lines that have been seen. docs/parsing.md states the rule."""

import re
from collections import Counter

from fwberkeley.corpora.sinica import SINICA_START
from fwberkeley.input.columns import is_metadata, is_numbered
from fwberkeley.input.formats import Format, ModelProfile
from fwberkeley.input.lines import split_id
from fwberkeley.input.looks import Look, could_be_tag, is_known_tag, look_of, opening_of
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.cells import columns_of
from fwberkeley.treebank.tagsets import ALSO_WORDS

_LINES_THAT_SETTLE = 1000
_SENTENCE_ENDS = frozenset("。！？.!?")
_SHORT_TAG = re.compile(r"[a-z]{1,3}")  # as in the Peking University tag set
_TAG_COLUMNS = 3  # the tag is among this many after the word
_TABLE = "a table. Keep the sentences alone, or each after its id and a tab."
# One line of these is enough.
_SIGNS = {
    re.compile(r'\s*+\[?\s*+\{\s*"[^"]*"\s*:|\s*"[^"]*"\s*:\s*["\[\d]|\s*+\[?\s*+"[^"]*",$'): (
        "JSON. Put each sentence on a line of its own, after its id and a tab if it has one."
    ),
    re.compile(r"Sentence #\d+ \(\d+ tokens"): "CoreNLP's report. Run it with -outputFormat conll.",
    SINICA_START: "the Sinica Treebank's notation. Convert it with `fwberkeley prepare` first.",
}
_NUMBERING = re.compile(r"\s*[A-Za-z_-]*(?P<number>\d{1,9})(?:[.:)]? +|、)(?P<next>\D)")
_FEWEST_NUMBERED_LINES = 3
# An id in the first column, or a label in the last.
_CSV_ROW = re.compile(r'^"?[A-Za-z_-]*\d[\w-]*"?[,;](?!\d{3})|(?<![\d ])[,;]"?[\w.-]{1,20}"?\s*$', re.ASCII)
_CAPITALS = re.compile(r"(?<![A-Za-z])[A-Z]+(?![A-Za-z])")
_CHINESE_RUN = re.compile(r"[\u3400-\u9fff]+")


class Survey:
    """Counts what the lines look like. A treebank's suffix, `is_named_as_trees`, settles doubtful cases."""

    def __init__(self, source: str, model: ModelProfile, is_named_as_trees: bool = False) -> None:
        self._source, self._model, self._is_named_as_trees = source, model, is_named_as_trees
        self.columns = _ColumnSurvey(model)
        self._looks: Counter[Look | None] = Counter()
        self._opens_as_tree = False
        self._foreign = _ForeignLayouts(model)

    def add(self, line: str) -> None:
        text = opening_of(line)
        if not text.strip():
            return
        look = look_of(split_id(text)[1], self._model)
        if not self._looks:
            opens_with_bracket = text.lstrip().startswith("(")
            self._opens_as_tree = look == Look(Format.TREES) or (self._is_named_as_trees and opens_with_bracket)
        self._looks[look] += 1
        self.columns.add(text, look)
        self._foreign.add(text, look)

    @property
    def has_text(self) -> bool:
        return bool(self._looks)

    @property
    def is_settled(self) -> bool:
        """Whether so many lines clearly have one format that the rest need only be checked against it."""
        sure = [lines for look, lines in self._looks.items() if look and look.is_sure]
        return self._opens_as_tree or max(sure, default=0) >= max(_LINES_THAT_SETTLE, 0.9 * self._looks.total())

    @property
    def is_word_list(self) -> bool:
        """Whether there are several lines, with one word on each."""
        long_words = self._looks[Look(Format.RAW, is_sure=False)]
        lone_words = self._looks[None]
        is_untagged = lone_words > max(1, long_words) and lone_words + long_words == self._looks.total()
        return is_untagged or self._foreign.is_tagged_word_list

    def format(self) -> Format | None:
        """Return the format that most lines look like, or None if nothing speaks for any."""
        tree_lines = self._looks[Look(Format.TREES)]
        if self._opens_as_tree or (tree_lines and (self._is_named_as_trees or 2 * tree_lines >= self._looks.total())):
            return Format.TREES
        if self.columns.is_rows:
            return Format.CONLL
        self._refuse_other_layouts()
        votes: Counter[Format] = Counter()
        for look, lines in self._looks.items():
            if look:
                votes[look.format] += 2 * lines if look.is_sure else lines
        if votes[Format.RAW] and not self._looks[Look(Format.RAW)]:
            votes[Format.WORDS] += self._looks[None]  # in a list of words, the long ones are words too
        return votes.most_common(1)[0][0] if votes else None

    def _refuse_other_layouts(self) -> None:
        if looks_like := _TABLE if self.columns.is_other_table else self._foreign.looks_like():
            raise FwberkeleyError(
                f"{self._source} looks like {looks_like} To parse it as it stands, give --format words, tagged or raw."
            )


class _ColumnSurvey:
    """Tells whether lines are rows with one word each, or sentences with ids, or some other table."""

    def __init__(self, model: ModelProfile) -> None:
        self._model = model
        self._tabs: Counter[int] = Counter()
        self._lines = self._ids = self._hash_lines = 0
        self._table_rows = self._possible_table_rows = 0
        self._bare_rows = self._tagged_rows = self._clearly_tagged_rows = 0
        self._has_bare_sentence_end = self._has_tagged_sentence_end = False
        self._has_tag_that_is_no_word = False

    def add(self, text: str, look: Look | None) -> None:
        """Count a line that is not blank."""
        if is_metadata(text):
            return
        self._lines += 1
        self._tabs[text.strip().count("\t")] += 1
        sentence_id, _ = split_id(text)
        self._ids += sentence_id is not None
        cells, has_tabs = columns_of(text), "\t" in text.strip()
        if has_tabs and any(map(self._is_sentence, cells[:_TAG_COLUMNS])):
            self._possible_table_rows += sentence_id is None
            self._table_rows += sentence_id is None and self._is_table_row(cells)
        elif not self._add_row(cells, has_tabs, look):
            self._hash_lines += text.startswith("#")

    @property
    def is_rows(self) -> bool:
        """Whether the lines have a word each. Without tabs, `維生素 P` is two words unless more speaks for rows."""
        has_tabs = self._tabs[0] <= self._hash_lines
        has_clear_tags = 2 * self._clearly_tagged_rows > self._tagged_rows
        has_tags = self._has_tagged_sentence_end or (has_clear_tags and (has_tabs or self._has_tag_that_is_no_word))
        return self.is_bare_rows or (has_tags and self._are_most(self._tagged_rows, 1 if has_tabs else 2))

    @property
    def is_bare_rows(self) -> bool:
        """Whether each line is a word without a tag. Only a full stop tells that from one-word sentences."""
        return self._has_bare_sentence_end and self._are_most(self._bare_rows, 3)

    @property
    def may_be_rows(self) -> bool:
        return self._clearly_tagged_rows == self._lines

    @property
    def has_ids(self) -> bool:
        return self._are_most(self._ids, 1)

    @property
    def is_other_table(self) -> bool:
        """Whether the lines are a table that we do not read. Tabs between words are not equally many on each."""
        has_even_columns = len(self._tabs) == 1 and self._are_most(self._possible_table_rows, 3)
        return has_even_columns or 2 * self._table_rows >= self._lines > 0

    def _are_most(self, count: int, fewest: int) -> bool:
        """Tell whether the count is three lines in four, apart from what may be comments, and at least `fewest`."""
        return count >= max(fewest, 0.75 * (self._lines - self._hash_lines))

    def _is_sentence(self, cell: str) -> bool:
        look = look_of(cell, self._model)
        return look is not None and look.is_sure and not cell.isascii()

    def _is_table_row(self, cells: list[str]) -> bool:
        has_more_after_sentence = any(cell[-1:] in _SENTENCE_ENDS for cell in cells[:-1])
        has_more_after_id = len(cells) > 2 and cells[0].isascii() and not cells[0].isalpha()
        has_raw_cell = any(look_of(cell, self._model) == Look(Format.RAW) for cell in cells)
        return has_more_after_sentence or has_more_after_id or has_raw_cell

    def _add_row(self, cells: list[str], has_tabs: bool, look: Look | None) -> bool:
        """Count a line's cells as a row with one word, or return False if they are no such row."""
        word, *rest = cells[1:] if is_numbered(cells) else cells
        if not rest and (has_tabs or len(cells) > 1):
            look = look_of(word, self._model)
        tags = [cell for cell in rest[:_TAG_COLUMNS] if could_be_tag(cell, self._model)]
        others = tags and [cell for cell in rest if not cell.isascii() and cell != word]
        if not rest and look is None:
            self._bare_rows += 1
            self._has_bare_sentence_end |= word in _SENTENCE_ENDS
        elif tags and (not others or (has_tabs and len(rest) > 1) or self._is_parser_output(rest)):
            self._tagged_rows += 1
            self._has_tagged_sentence_end |= word in _SENTENCE_ENDS
            self._clearly_tagged_rows += any(self._is_clearly_a_tag(tag, word) for tag in tags)
            self._has_tag_that_is_no_word |= any(self._is_clearly_a_tag(t, word) and t not in ALSO_WORDS for t in tags)
        else:
            return False
        return True

    def _is_parser_output(self, rest: list[str]) -> bool:
        """Tell whether the cells after a word are a tag, a relation and the head word."""
        return len(rest) == 3 and rest[0] in self._model.tags - ALSO_WORDS and rest[1].isascii() and rest[1].isalpha()

    def _is_clearly_a_tag(self, tag: str, word: str) -> bool:
        return tag == "_" or is_known_tag(tag, self._model) or (not word.isascii() and bool(_SHORT_TAG.fullmatch(tag)))


class _ForeignLayouts:
    """Recognises layouts that no format reads, so that they are refused and not parsed as words."""

    def __init__(self, model: ModelProfile) -> None:
        self._model = model
        self._signed: str | None = None
        self._lines = self._csv_rows = self._numbered = self._with_loose_tags = self._lone_tagged_words = 0
        self._after_numbers: set[str] = set()
        self._has_lone_full_stop = False

    def add(self, text: str, look: Look | None) -> None:
        self._lines += 1
        self._signed = self._signed or next((what for sign, what in _SIGNS.items() if sign.match(text)), None)
        self._csv_rows += bool(_CSV_ROW.search(text))
        numbering = _NUMBERING.match(text)
        if numbering and int(numbering["number"]) in (self._lines - 1, self._lines):
            self._numbered += 1
            self._after_numbers.add(numbering["next"])
        if look == Look(Format.TAGGED) and len(text.split()) == 1:
            self._lone_tagged_words += 1
            self._has_lone_full_stop |= text.strip()[0] in "。！？"
        elif look is None or look.format in (Format.WORDS, Format.RAW):
            self._with_loose_tags += self._has_loose_tags(text)

    @property
    def is_tagged_word_list(self) -> bool:
        return self._lone_tagged_words == self._lines > 1

    def looks_like(self) -> str | None:
        """Return what the lines are and what to do about it, or None if they are in no foreign layout."""
        if self._signed:
            return self._signed
        if self._csv_rows >= max(2, self._lines - 1):
            return _TABLE
        # The same word after each number is a unit, as in a list of months.
        if self._numbered == self._lines >= _FEWEST_NUMBERED_LINES and len(self._after_numbers) > 1:
            return "numbered lines. To make the numbers ids, put a tab after each."
        if 2 * self._with_loose_tags > self._lines:
            return "words and tags in a layout that is not read. Write each as word/TAG."
        if self.is_tagged_word_list and self._has_lone_full_stop:
            return "one tagged word on each line. Put a tab between word and tag."
        return None

    def _has_loose_tags(self, text: str) -> bool:
        tags = [tag for tag in _CAPITALS.findall(text) if is_known_tag(tag, self._model)]
        if not tags:
            return False
        is_varied = len(set(tags)) > 2 or (len(set(tags)) == 2 and not ALSO_WORDS.issuperset(tags))
        return is_varied and len(tags) >= 0.75 * len(_CHINESE_RUN.findall(text)) > 0
