"""Render templates. Every value is escaped, so a user's words stay text."""

import re
from collections.abc import Sequence
from itertools import accumulate

from jinja2 import Environment, PackageLoader, StrictUndefined

from fwberkeley.drawing.layout import lay_out
from fwberkeley.treebank.tree import SpanTree

SUFFIXES = (".svg", ".html")
_CAPTION = 28
# No escape can put these into XML.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_templates = Environment(
    loader=PackageLoader("fwberkeley.drawing"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: object) -> str:
    return _NOT_IN_XML.sub("\ufffd", _templates.get_template(template).render(values))


def trees_page(trees: Sequence[tuple[int, SpanTree, SpanTree | None]], suffix: str) -> str:
    """Each entry is a tree's number, the tree, and its gold tree if there is one to draw beside it."""
    rows = [
        [(f"{number}", lay_out(tree, gold)), *([(f"{number}, gold", lay_out(gold))] if gold else [])]
        for number, tree, gold in trees
    ]
    tops = [0, *accumulate(max(picture.height for _, picture in row) + _CAPTION for row in rows)]
    width = max(sum(picture.width for _, picture in row) for row in rows)
    return render(f"trees{suffix}", rows=rows, tops=tops, width=width, caption=_CAPTION)
