"""Render templates. Every value is escaped, so a user's words stay text."""

import re
from collections.abc import Sequence
from itertools import accumulate

from jinja2 import Environment, PackageLoader, StrictUndefined

from fwberkeley.drawing.layout import lay_out
from fwberkeley.drawing.marks import Numbered
from fwberkeley.function_phrases.find import Kind

_CAPTION = 28
_COLOURS = {Kind.PP: "0072B2", Kind.CC: "00875F", Kind.DE: "8E44AD"}  # red is kept for mistakes
# No escape can put these into XML.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_templates = Environment(
    loader=PackageLoader("fwberkeley.drawing"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["colours"] = _COLOURS


def render(template: str, **values: object) -> str:
    return _NOT_IN_XML.sub("\ufffd", _templates.get_template(template).render(values))


def trees_page(trees: Sequence[Numbered], template: str) -> str:
    rows = [
        [(f"{number}", lay_out(tree, gold)), *([(f"{number}, gold", lay_out(gold))] if gold else [])]
        for number, tree, gold in trees
    ]
    tops = [0, *accumulate(max(picture.height for _, picture in row) + _CAPTION for row in rows)]
    width = max(sum(picture.width for _, picture in row) for row in rows)
    return render(template, rows=rows, tops=tops, width=width, caption=_CAPTION)
