"""Tell whether lines are rows with one word each, or sentences with ids, or some other table."""

import re
from collections import Counter

from fwberkeley.corpora.conll import columns_of
from fwberkeley.input.columns import is_metadata, is_numbered
from fwberkeley.input.formats import Expectations, Format, Look
from fwberkeley.input.lines import split_id
from fwberkeley.input.looks import could_be_tag, is_known_tag, look_of
from fwberkeley.treebank.tagsets import ALSO_WORDS

_SENTENCE_ENDS = frozenset("。！？.!?")
_SHORT_TAG = re.compile(r"[a-z]{1,3}")  # as in the Peking University tag set
_TAG_COLUMNS = 3  # the tag is among this many after the word


class ColumnSurvey:
    def __init__(self, model: Expectations) -> None:
        self._model = model
        self._tabs: Counter[int] = Counter()
        self._lines = self._ids = self._hash_lines = 0
        self._table_rows = self._possible_table_rows = 0
        self._bare_rows = self._tagged_rows = self._clearly_tagged_rows = 0
        self._has_bare_sentence_end = self._has_tagged_sentence_end = False
        self._has_tag_that_is_no_word = False

    def add(self, text: str) -> None:
        """For a line that is not blank."""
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
        elif not self._add_row(cells[1:] if is_numbered(cells) else cells, has_tabs):
            self._hash_lines += text.startswith("#")

    @property
    def is_rows(self) -> bool:
        """Without tabs, a line such as `維生素 P` is two words unless more speaks for rows."""
        has_tabs = self._tabs[0] <= self._hash_lines
        has_clear_tags = 2 * self._clearly_tagged_rows > self._tagged_rows
        has_tags = self._has_tagged_sentence_end or (has_clear_tags and (has_tabs or self._has_tag_that_is_no_word))
        return self.is_bare_rows or (has_tags and self._are_most(self._tagged_rows, 1 if has_tabs else 2))

    @property
    def is_bare_rows(self) -> bool:
        """Words without tags, which only a full stop tells from a list of one-word sentences."""
        return self._has_bare_sentence_end and self._are_most(self._bare_rows, 3)

    @property
    def may_be_rows(self) -> bool:
        return self._clearly_tagged_rows == self._lines

    @property
    def has_ids(self) -> bool:
        return self._are_most(self._ids, 1)

    @property
    def is_other_table(self) -> bool:
        """Tabs may also just stand between words, but then not equally many on every line."""
        has_even_columns = len(self._tabs) == 1 and self._are_most(self._possible_table_rows, 3)
        return has_even_columns or 2 * self._table_rows >= self._lines > 0

    def _are_most(self, count: int, fewest: int) -> bool:
        """Three lines in four, apart from what may be comments."""
        return count >= max(fewest, 0.75 * (self._lines - self._hash_lines))

    def _is_sentence(self, cell: str) -> bool:
        look = look_of(cell, self._model)
        return look is not None and look.is_sure and not cell.isascii()

    def _is_table_row(self, cells: list[str]) -> bool:
        has_more_after_sentence = any(cell[-1:] in _SENTENCE_ENDS for cell in cells[:-1])
        has_more_after_id = len(cells) > 2 and cells[0].isascii() and not cells[0].isalpha()
        has_raw_cell = any(look_of(cell, self._model) == Look(Format.RAW) for cell in cells)
        return has_more_after_sentence or has_more_after_id or has_raw_cell

    def _add_row(self, cells: list[str], has_tabs: bool) -> bool:
        """`cells` begin with the word. False if they are no row."""
        word, *rest = cells
        tags = [cell for cell in rest[:_TAG_COLUMNS] if could_be_tag(cell, self._model)]
        others = [cell for cell in rest if not cell.isascii() and cell != word]
        if not rest and look_of(word, self._model) is None:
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
        """A tag, a relation and the head word."""
        return len(rest) == 3 and rest[0] in self._model.tags - ALSO_WORDS and rest[1].isascii() and rest[1].isalpha()

    def _is_clearly_a_tag(self, tag: str, word: str) -> bool:
        return tag == "_" or is_known_tag(tag, self._model) or (not word.isascii() and bool(_SHORT_TAG.fullmatch(tag)))
