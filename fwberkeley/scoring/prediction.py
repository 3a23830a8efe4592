"""What a system gave for the gold sentences: trees, or the boundaries of phrases."""

import os
from collections.abc import Iterator
from pathlib import Path

from fwberkeley.function_phrases.boundary_files import holds_boundaries
from fwberkeley.support.reading import Line, read_unchecked_lines, visible
from fwberkeley.treebank.brackets import scan_trees
from fwberkeley.treebank.loading import Reading, Trees, name_of
from fwberkeley.treebank.tree import Found


class Prediction:
    """A file is read once, so it may be a pipe. `lines` is empty for a folder, or for trees from Python."""

    def __init__(self, given: Trees, encoding: str | None) -> None:
        self.name, self._reading = name_of(given), Reading(encoding, for_scoring=True)
        self._given: Trees | None = given
        self.lines: list[Line] = []
        if isinstance(given, str | os.PathLike):
            if not Path(given).is_dir():
                self._given, self.lines = None, list(read_unchecked_lines(given, encoding))
        elif not hasattr(given, "label"):
            self._given = items = list(given)
            self.lines = [(number, visible(item)) for number, item in enumerate(items, 1) if isinstance(item, str)]
        self.is_boundaries = holds_boundaries(self.lines)

    def trees(self, *, without_blank_lines: bool = False) -> Iterator[Found]:
        """In Python, `parse` gives a blank line a root with no children, and no fallback."""
        if self._given is None:
            return self._reading.accept(scan_trees(self.lines, self.name, eager=True), self.name)
        if without_blank_lines and isinstance(self._given, list) and not hasattr(self._given, "label"):
            return self._reading.located([tree for tree in self._given if tree or getattr(tree, "fallback", True)])
        return self._reading.located(self._given)
