"""The `nltk.Tree` that our functions return, which shows itself well in a notebook and in a terminal."""

import io
from collections.abc import Iterable
from typing import IO, Any

import nltk
from rich.cells import cell_len

from fwberkeley.treebank.loading import TreeReader
from fwberkeley.treebank.tree import ROOT, LocatedTree

UNCHANGING_READER = TreeReader(function_labels=True, for_scoring=True, doubtful_words=True)
_SECOND_CELL = "\u2800"  # a blank of Braille, which nltk prints as it is


class Tree(nltk.Tree):
    """An `nltk.Tree` that draws itself in Jupyter. It equals any `nltk.Tree` with the same nodes."""

    def __eq__(self, other: object) -> bool:
        # `nltk.Tree` would also compare the classes.
        return isinstance(other, nltk.Tree) and self.label() == other.label() and list(self) == list(other)

    def _repr_svg_(self) -> str | None:
        """Return the tree's picture, or None if it has been edited into what is no constituency tree."""
        from fwberkeley.drawing.layout import lay_out
        from fwberkeley.drawing.pages import bare_svg

        if not all(isinstance(leaf, str) for leaf in self.leaves()):
            return None
        is_whole = self.label() == ROOT
        (found,) = UNCHANGING_READER.converted([self if is_whole else nltk.Tree(ROOT, [self])])
        if not isinstance(found, LocatedTree):
            return None
        return bare_svg(lay_out(found.tree, probabilities=found.probabilities, shows_root=is_whole))

    def pretty_print(
        self, sentence: Any = None, highlight: Iterable[Any] = (), stream: IO[str] | None = None, **options: Any
    ) -> None:
        """Print the tree as text, in which a Chinese character takes two columns. The arguments are nltk's."""
        text = io.StringIO()
        words = sentence and list(map(_widened, sentence))
        _widened(self).pretty_print(words, list(map(_widened, highlight)), text, **options)
        print(text.getvalue().replace(_SECOND_CELL, ""), end="", file=stream)


def _widened(node: Any) -> Any:
    """Return a plain copy of a tree or a word in which each character counts for as many columns as it takes."""
    if isinstance(node, nltk.Tree):
        return nltk.Tree(_widened(node.label()), list(map(_widened, node)))
    if isinstance(node, str):
        return "".join(character + _SECOND_CELL * (cell_len(character) - 1) for character in node)
    return node
