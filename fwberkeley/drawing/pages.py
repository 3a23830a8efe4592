"""Render trees and pages from templates. Every value is escaped, so a user's words stay text."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import accumulate

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from fwberkeley.drawing.latex import forest_document
from fwberkeley.drawing.layout import NumberedTree, Picture, lay_out
from fwberkeley.function_phrases.find import Kind

_CAPTION = 28
_COLOURS = {Kind.PP: "0072B2", Kind.CC: "00875F", Kind.DE: "8E44AD"}  # red is kept for mistakes
# XML forbids these characters, even when escaped.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(package: str, template: str, **values: object) -> str:
    """Fill in one of a package's templates, which may extend and import those of `drawing`."""
    return _NOT_IN_XML.sub("\ufffd", _environment(package).get_template(template).render(values))


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader(__package__)])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals["colours"] = _COLOURS
    return environment


def trees_page(trees: Sequence[NumberedTree], template: str) -> str:
    rows = [[(each.title, lay_out(each.tree, each.gold, each.probabilities))] for each in trees]
    for row, each in zip(rows, trees):
        if each.gold:
            row.append((f"{each.title}, gold", lay_out(each.gold)))
    tops = [0, *accumulate(max(picture.height for _, picture in row) + _CAPTION for row in rows)]
    width = max(sum(picture.width for _, picture in row) for row in rows)
    has_doubts = any(each.probabilities for each in trees)
    return render(__package__, template, rows=rows, tops=tops, width=width, caption=_CAPTION, has_doubts=has_doubts)


def bare_svg(picture: Picture) -> str:
    """Return one picture as SVG, with no caption."""
    return render(__package__, "bare.svg", picture=picture)


# What `draw` writes for each suffix.
DRAWERS: dict[str, Callable[[Sequence[NumberedTree]], str]] = {
    ".svg": partial(trees_page, template="trees.svg"),
    ".html": partial(trees_page, template="trees.html"),
    ".tex": forest_document,
}
