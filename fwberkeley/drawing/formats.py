"""What `draw` writes for each suffix."""

from collections.abc import Callable, Sequence
from functools import partial

from fwberkeley.drawing.forest import forest_document
from fwberkeley.drawing.marks import Numbered
from fwberkeley.drawing.pages import trees_page

DRAWERS: dict[str, Callable[[Sequence[Numbered]], str]] = {
    ".svg": partial(trees_page, template="trees.svg"),
    ".html": partial(trees_page, template="trees.html"),
    ".tex": forest_document,
}
