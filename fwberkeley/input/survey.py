"""Decide the format of some input from all the lines that have been seen. docs/parsing.md states the rule."""

from collections import Counter

from fwberkeley.input.column_survey import ColumnSurvey
from fwberkeley.input.foreign import TABLE, ForeignLayouts
from fwberkeley.input.formats import Expectations, Format, Look
from fwberkeley.input.lines import split_id
from fwberkeley.input.looks import look_of, opening_of
from fwberkeley.support.errors import FwberkeleyError


class Survey:
    """`is_named_as_trees` says that the file's suffix is a treebank's, which settles doubtful cases."""

    def __init__(self, source: str, model: Expectations, is_named_as_trees: bool = False) -> None:
        self._source, self._model, self._is_named_as_trees = source, model, is_named_as_trees
        self.columns = ColumnSurvey(model)
        self._looks: Counter[Look | None] = Counter()
        self._opens_as_tree = False
        self._foreign = ForeignLayouts(model)

    def add(self, line: str) -> None:
        text = opening_of(line)
        if not text.strip():
            return
        look = look_of(split_id(text)[1], self._model)
        if not self._looks:
            opens_with_bracket = text.lstrip().startswith("(")
            self._opens_as_tree = look == Look(Format.TREES) or (self._is_named_as_trees and opens_with_bracket)
        self._looks[look] += 1
        self.columns.add(text)
        self._foreign.add(text, look)

    @property
    def has_text(self) -> bool:
        return bool(self._looks)

    @property
    def is_word_list(self) -> bool:
        """Several lines, with one word on each."""
        long_words = self._looks[Look(Format.RAW, is_sure=False)]
        lone_words = self._looks[None]
        is_untagged = lone_words > max(1, long_words) and lone_words + long_words == self._looks.total()
        return is_untagged or self._foreign.is_tagged_word_list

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

    def _refuse_other_layouts(self) -> None:
        if looks_like := TABLE if self.columns.is_other_table else self._foreign.looks_like():
            raise FwberkeleyError(
                f"{self._source} looks like {looks_like} To parse it as it stands, give --format words, tagged or raw."
            )
