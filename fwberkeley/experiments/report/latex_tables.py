"""Tables as LaTeX that fits an A4 page with the standard margins. They need booktabs, and ctex or xeCJK."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain

from fwberkeley.drawing.latex import PREAMBLE, escape
from fwberkeley.experiments.report.print_layout import PAPERS_ROW, Group, PrintLayout, print_layout
from fwberkeley.experiments.report.table import SPREAD, Table

# In em of the tables' small type. The standard classes have lines at least this long, in any type size.
_LINE, _TIGHT_PADDING, _LOOSE_PADDING = 38, 0.3, 0.6
_LINES_ON_A_PAGE = 40
_LONGEST_WORD, _HEADER_LINE = 14, 8  # in characters
_SPREAD_NOTE = " Subscripts are standard deviations over the seeds."
_PAPERS_NUMBER = re.compile(r"(Table \d\.\d): (.)(.*)")


def latex_document(names: Iterable[str]) -> list[str]:
    """One that shows all of a run's tables."""
    opening = ["% Compile with xelatex.", r"\documentclass[a4paper]{article}", PREAMBLE, r"\usepackage{booktabs}"]
    return [*opening, r"\begin{document}", *(rf"\input{{tables/{name}.tex}}" for name in names), r"\end{document}"]


def latex_table(table: Table) -> list[str]:
    """One that is too long for a page goes on in a second, labelled `tab:NAME-2`."""
    layout = print_layout(table)
    widths = _Widths(layout)
    lines = []
    for number, groups in enumerate(_pages(layout.groups, widths), 1):
        title = _without_number(table.title)
        caption, label = f"{title}. {table.note}{_SPREAD_NOTE if SPREAD in table.columns else ''}", table.name
        if number > 1:
            caption, label = f"{title}, continued.", f"{table.name}-{number}"
        lines += [r"\begin{table}[htbp]", r"\centering", rf"\caption{{{_prose(caption)}}}", rf"\label{{tab:{label}}}"]
        lines += [
            rf"\smallskip\footnotesize\setlength{{\tabcolsep}}{{{widths.padding}em}}",
            *_tabular(layout, groups, widths),
        ]
        lines.append(r"\end{table}")
    return lines


class _Widths:
    """Figures keep their width. If the text does not fit beside them, its columns share what is left, and wrap."""

    def __init__(self, layout: PrintLayout) -> None:
        cells = zip(*(row for group in layout.groups for row in group.rows))
        self._least, self._wanted = [], []
        for name, is_text, texts in zip(layout.columns, layout.is_text, cells):
            self._wanted.append(max(map(_width, [*_header_lines(name), *texts])))
            unbroken = chain.from_iterable(map(_pieces, texts)) if is_text else texts
            self._least.append(max(map(_width, [*_header_lines(name), *unbroken])))
        sides = 2 * (len(self._least) - 1)
        self.padding = _LOOSE_PADDING if sum(self._wanted) + sides * _LOOSE_PADDING <= _LINE else _TIGHT_PADDING
        self._taken = sum(self._least) + sides * self.padding
        self._wraps = sum(self._wanted) + sides * self.padding > _LINE
        self._is_text = layout.is_text

    def share(self, column: int) -> float:
        """Of the room that is left. 0 for a column that does not wrap."""
        extras = [wanted - least for wanted, least in zip(self._wanted, self._least)]
        return extras[column] / sum(extras) if self._wraps and extras[column] else 0

    def specification(self, column: int) -> str:
        if share := self.share(column):
            return rf"p{{\dimexpr{share:.3f}\linewidth{self._least[column] - share * self._taken - 0.05:+.2f}em\relax}}"
        return "l" if self._is_text[column] else "r"

    def lines_of(self, row: list[str]) -> int:
        """A generous estimate."""
        lines = 1
        for column, text in enumerate(row):
            if share := self.share(column):
                room = self._least[column] + share * max(_LINE - self._taken, 0)
                lines = max(lines, 1 + int(1.1 * _width(text) // room))
        return lines


def _pages(groups: list[Group], widths: _Widths) -> Iterator[list[Group]]:
    page: list[Group] = []
    used = 0
    for group in groups:
        needed = 1 + sum(map(widths.lines_of, group.rows))
        if page and used + needed > _LINES_ON_A_PAGE:
            yield page
            page, used = [], 0
        page.append(Group(group.heading, []))
        used += 1
        for row in group.rows:
            if used + widths.lines_of(row) > _LINES_ON_A_PAGE:
                yield page
                page, used = [Group(group.heading, [])], 1
            page[-1].rows.append(row)
            used += widths.lines_of(row)
    yield page


def _tabular(layout: PrintLayout, groups: list[Group], widths: _Widths) -> Iterator[str]:
    count = len(layout.columns)
    yield rf"\begin{{tabular}}{{@{{}}{''.join(map(widths.specification, range(count))) or 'l'}@{{}}}}"
    yield r"\toprule"
    yield " & ".join(map(_header, layout.columns, layout.is_text)) + r" \tabularnewline"
    for group in groups:
        yield r"\midrule"
        if group.heading:
            yield rf"\multicolumn{{{count}}}{{@{{}}l}}{{\textbf{{{escape(group.heading)}}}}} \tabularnewline"
        for row in group.rows:
            cells = [_cell(text, layout.is_text[i], widths.share(i) > 0) for i, text in enumerate(row)]
            yield " & ".join(cells) + r" \tabularnewline"
    yield from (r"\bottomrule", r"\end{tabular}")


def _header(name: str, is_text: bool) -> str:
    lines = list(map(escape, _header_lines(name)))
    if len(lines) == 1:
        return lines[0]
    side, stacked = "l" if is_text else "r", r"\\".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _header_lines(name: str) -> list[str]:
    return textwrap.wrap(name, _HEADER_LINE, break_long_words=False)


def _figure(text: str) -> str:
    figure, sign, spread = escape(text).replace("-", "$-$").partition("±")
    if spread:
        return rf"{figure}$_{{\pm{spread}}}$"
    return figure + r"\phantom{$_{\pm0.00}$}" if sign else figure


def _cell(text: str, is_text: bool, wraps: bool) -> str:
    if not is_text:
        return _figure(text)
    if text == PAPERS_ROW:
        return rf"\quad\textit{{{text}}}"
    if not wraps:
        return escape(text)
    words = (r"\allowbreak{}".join(map(escape, _pieces(word))) for word in text.split())
    return rf"\raggedright\hangindent=0.7em {' '.join(words)}"


def _pieces(text: str) -> list[str]:
    """Between which a line may break."""
    return re.findall(rf"[^\s/-]{{0,{_LONGEST_WORD}}}[/-]|[^\s/-]{{1,{_LONGEST_WORD}}}", text)


def _width(text: str) -> float:
    """About, in em."""
    main, _, spread = text.partition("±")
    return sum(map(_character_width, main)) + (0.65 + 0.4 * len(spread) if spread else 0)


def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return 1
    if character in "+-%mw" or character.isupper():
        return 0.8
    return 0.34 if character in " .,:;[]()fijlrt" else 0.53


def _without_number(title: str) -> str:
    """LaTeX numbers the table itself."""
    numbered = _PAPERS_NUMBER.fullmatch(title)
    return f"{numbered[2].upper()}{numbered[3]}, after the paper's {numbered[1]}" if numbered else title


def _prose(text: str) -> str:
    return re.sub(r"(?<![\w,.])'(?=\w)", "`", escape(text))
