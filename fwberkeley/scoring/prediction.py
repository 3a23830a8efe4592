"""What a system gave for the gold sentences: trees, or the boundaries of phrases."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fwberkeley.function_phrases.boundary_files import holds_boundaries
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import Line, read_unchecked_lines, visible
from fwberkeley.treebank.brackets import scan_trees
from fwberkeley.treebank.loading import Reading, Trees, name_of
from fwberkeley.treebank.tree import Found

_OPENS_A_TREE = re.compile(r"\(\s*[^\s()/_,]*\s*\(|^\s*\(\s*[A-Z]")


class Prediction:
    """`lines` has those of a file, which is read only once so that it may be a pipe, or the strings of a list."""

    def __init__(self, given: Trees, encoding: str | None) -> None:
        self.name, self._reading = name_of(given), Reading(encoding, for_scoring=True)
        self.lines: list[Line] = []
        self._given, self._is_file = given, False
        if isinstance(given, str | os.PathLike):
            self._is_file = not Path(given).is_dir()
            self.lines = list(read_unchecked_lines(given, encoding)) if self._is_file else []
        else:
            items: list[Any] = [given] if hasattr(given, "label") else list(given)
            self._given = items
            self.lines = [(number, visible(item)) for number, item in enumerate(items, 1) if isinstance(item, str)]
        self.is_boundaries = holds_boundaries(self.lines)

    def trees(self, *, without_blank_lines: bool = False) -> Iterator[Found]:
        """In Python, `parse` gives a blank line a root with no children, and no fallback."""
        if self._is_file:
            self._check_for_trees()
            return self._reading.accept(scan_trees(self.lines, self.name, eager=True), self.name)
        if without_blank_lines and isinstance(self._given, list):
            return self._reading.located([tree for tree in self._given if tree or getattr(tree, "fallback", True)])
        return self._reading.located(self._given)

    def _check_for_trees(self) -> None:
        texts = [text for _, text in self.lines if text.strip()]
        if texts and not any(map(_OPENS_A_TREE.search, texts)):
            raise FwberkeleyError(
                f"{self.name} holds no trees, no marks such as <PP>, and no last column of B/I/E/O labels after a "
                "space or a tab."
            )
