"""Decide the format of some input from all the lines that have been seen. docs/parsing.md states the rule."""

import re
from collections import Counter

from fwberkeley.corpora.notations import SINICA
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.text.column_survey import ColumnSurvey
from fwberkeley.text.formats import Expectations, Format
from fwberkeley.text.lines import split_id
from fwberkeley.text.looks import Look, look_of

_JSON_OBJECT = re.compile(r'\s*\[?\s*\{\s*"[^"]*"\s*:|\s*"[^"]*"\s*:\s*["\[\d]')
_NUMBERING = re.compile(r"\s*[A-Za-z_-]*(\d{1,9})(?:[.:)]? +|、)\D")
# An id in the first column, or a label in the last.
_CSV_ROW = re.compile(r'^"?[A-Za-z_-]*\d[\w-]*"?[,;](?!\d{3})|(?<![\d ])[,;]"?[\w.-]{1,20}"?\s*$', re.ASCII)
_FEWEST_NUMBERED_LINES = 3


class Survey:
    """`is_named_as_trees` says that the file's suffix is a treebank's, which settles doubtful cases."""

    def __init__(self, source: str, model: Expectations, is_named_as_trees: bool = False) -> None:
        self._source, self._model, self._is_named_as_trees = source, model, is_named_as_trees
        self.columns = ColumnSurvey(model)
        self._looks: Counter[Look | None] = Counter()
        self._opens_as_tree = False
        self._numbered_lines = self._csv_rows = 0
        self._foreign: str | None = None

    def add(self, text: str) -> None:
        if not text.strip():
            return
        look = look_of(split_id(text)[1], self._model)
        if not self._looks:
            opens_with_bracket = text.lstrip().startswith("(")
            self._opens_as_tree = look == Look(Format.TREES) or (self._is_named_as_trees and opens_with_bracket)
        self._looks[look] += 1
        self.columns.add(text)
        self._note_foreign(text)

    @property
    def has_text(self) -> bool:
        return bool(self._looks)

    @property
    def is_word_list(self) -> bool:
        """Several lines, with one word on each."""
        long_words = self._looks[Look(Format.RAW, is_sure=False)]
        lone_words = self._looks[None]
        return lone_words > max(1, long_words) and lone_words + long_words == self._looks.total()

    def format(self) -> Format | None:
        """None if nothing speaks for any."""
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

    def _note_foreign(self, text: str) -> None:
        if _JSON_OBJECT.match(text):
            self._foreign = "JSON. Put each sentence on a line of its own, after its id and a tab if it has one."
        elif SINICA.sign.match(text):
            self._foreign = "the Sinica Treebank's notation. Convert it with `fwberkeley prepare` first."
        self._csv_rows += bool(_CSV_ROW.search(text))
        numbering = _NUMBERING.match(text)
        if numbering and int(numbering[1]) in (self._looks.total() - 1, self._looks.total()):
            self._numbered_lines += 1

    def _refuse_other_layouts(self) -> None:
        looks_like = self._foreign
        if self.columns.is_other_table or self._csv_rows >= max(2, self._looks.total() - 1):
            looks_like = "a table. Keep the sentences alone, or each after its id and a tab."
        elif self._numbered_lines == self._looks.total() >= _FEWEST_NUMBERED_LINES:
            looks_like = "numbered lines. To make the numbers ids, put a tab after each."
        if looks_like:
            raise FwberkeleyError(
                f"{self._source} looks like {looks_like} To parse it as it stands, give --format words or --format raw."
            )
