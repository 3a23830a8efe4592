"""Write tables as LaTeX that fits A4 with the standard margins. They need booktabs, longtable, and ctex or xeCJK."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain, groupby

from fwberkeley.drawing.latex import PREAMBLE, escape
from fwberkeley.experiments.report.table import HIGH, LOW, PAPER_SCORES, SPREAD, Row, Table, format_cell

# In em of the tables' small type. The standard classes have lines at least this long, in any type size.
_LINE, _TIGHT_PADDING, _LOOSE_PADDING = 38, 0.3, 0.6
_LONGEST_WORD, _HEADER_LINE = 14, 8  # in characters
_SPREAD_NOTE = " Subscripts are standard deviations over the seeds."
_NO_SPREAD = "0.00"  # a row with one seed leaves blank the room that this would take
_PAPERS_NUMBER = re.compile(r"(Table \d\.\d): (.)(.*)")
_PAPERS_ROW = "paper, other data"
_ROW_END = r" \tabularnewline"  # \raggedright redefines \\


def latex_document(names: Iterable[str]) -> list[str]:
    """Return the lines of a document that shows the named tables."""
    opening = ["% Compile with xelatex.", r"\documentclass[a4paper]{article}", PREAMBLE]
    tables = [rf"\input{{tables/{name}.tex}}" for name in names]
    return [*opening, r"\usepackage{booktabs,longtable}", r"\begin{document}", *tables, r"\end{document}"]


def latex_table(table: Table) -> list[str]:
    """Return the lines of a `longtable`, labelled `tab:NAME`.

    To make it narrow, an interval takes one column, a spread is a subscript, and the paper's scores get a row.
    """
    columns = [column for column in table.columns if column not in (HIGH, SPREAD, *PAPER_SCORES.values())]
    columns, groups = _grouped_rows(table, columns)
    names = ["95% interval" if column == LOW else column for column in columns]
    is_text = list(map(table.is_text, columns))
    by_column = list(zip(*(row for _, rows in groups for row in rows)))
    padding, specifications = _fit_columns(names, is_text, by_column)
    widest = [max(texts, key=_width) for texts in by_column]
    title = _without_number(table.title)
    caption = f"{title}. {table.note}{_SPREAD_NOTE if SPREAD in table.columns else ''}"
    header = [r"\toprule", " & ".join(map(_header, names, is_text)) + _ROW_END, r"\midrule"]
    lines = [
        rf"\begingroup\footnotesize\setlength{{\tabcolsep}}{{{padding}em}}\setlength{{\LTcapwidth}}{{\linewidth}}",
        rf"\begin{{longtable}}{{@{{}}{''.join(specifications)}@{{}}}}",
        " & ".join(map(_cell, widest, specifications)) + r" \kill",  # unseen; aligns the header on LaTeX's first pass
        rf"\caption{{{_prose(caption)}}}\label{{tab:{table.name}}}{_ROW_END}",
        *header,
        r"\endfirsthead",
        rf"\caption[]{{{_prose(title)}, continued.}}{_ROW_END}",
        *header,
        r"\endhead\bottomrule\endfoot",
    ]
    for number, (heading, rows) in enumerate(groups):
        if number:
            lines.append(r"\addlinespace")
        if heading:
            lines.append(rf"\multicolumn{{{len(columns)}}}{{@{{}}l}}{{\textbf{{{escape(heading)}}}}}{_ROW_END}*")
        lines += [" & ".join(map(_cell, row, specifications)) + _ROW_END for row in rows]
    return [*lines, r"\end{longtable}", r"\endgroup"]


def _grouped_rows(table: Table, columns: list[str]) -> tuple[list[str], list[tuple[str, list[list[str]]]]]:
    """Return the columns to print, and each heading with its rows. A first column that repeats gives the headings."""

    def printed(rows: Iterable[Row], columns: list[str]) -> list[list[str]]:
        return [cells for row in rows for cells in _printed_rows(row, columns, SPREAD in table.columns)]

    first, *others = columns
    repeats = len({row[first] for row in table.rows}) < len(table.rows)
    if not (repeats and others[0] in ("System", "Boundaries")):
        return columns, [("", printed(table.rows, columns))]
    groups = groupby(table.rows, key=lambda row: row[first])
    return others, [(_heading(first, value), printed(rows, others)) for value, rows in groups]


def _heading(column: str, value: object) -> str:
    return value[0].upper() + value[1:] if isinstance(value, str) else f"{value} {column.lower()}"


def _printed_rows(row: Row, columns: list[str], has_spreads: bool) -> Iterator[list[str]]:
    """Yield the texts of a row, and then those of a row with the paper's scores for it, if there are any."""
    yield [_text(row, column, has_spreads) for column in columns]
    if PAPER_SCORES["P"] in row:
        theirs = {columns[0]: _PAPERS_ROW} | {ours: row[name] for ours, name in PAPER_SCORES.items()}
        yield [_text(theirs, column, has_spreads) for column in columns]


def _text(row: Row, column: str, has_spreads: bool) -> str:
    if column == LOW and LOW in row:
        return f"[{row[LOW]:+.1f}, {row[HIGH]:+.1f}]"
    if column == "F1" and has_spreads:  # a ± with nothing after it keeps an F1 in line with those that have a spread
        return f"{row[column]:.2f}±{format_cell(SPREAD, row.get(SPREAD))}"
    return format_cell(column, row.get(column))


def _fit_columns(names: list[str], is_text: list[bool], by_column: list[tuple[str, ...]]) -> tuple[float, list[str]]:
    """Return the padding in em, and each column's specification, such that the table fits the line.

    Figures keep their width. If the text does not fit beside them, its columns share what is left, and wrap.
    """
    least, wanted = [], []
    for name, may_wrap, texts in zip(names, is_text, by_column):
        unbroken = chain.from_iterable(map(_unbreakable_pieces, texts)) if may_wrap else texts
        least.append(max(map(_width, [*_header_lines(name), *unbroken])))
        wanted.append(max(map(_width, [*_header_lines(name), *texts])))
    sides = 2 * (len(names) - 1)
    padding = _LOOSE_PADDING if sum(wanted) + sides * _LOOSE_PADDING <= _LINE else _TIGHT_PADDING
    specifications = ["l" if each else "r" for each in is_text]
    if sum(wanted) + sides * padding > _LINE:
        for column, (narrow, wide) in enumerate(zip(least, wanted)):
            if wide > narrow:
                share = (wide - narrow) / (sum(wanted) - sum(least))
                offset = narrow - share * (sum(least) + sides * padding) - 0.05
                specifications[column] = rf"p{{\dimexpr{share:.3f}\linewidth{offset:+.2f}em\relax}}"
    return padding, specifications


def _header(name: str, is_text: bool) -> str:
    lines = list(map(escape, _header_lines(name)))
    if len(lines) == 1:
        return lines[0]
    side, stacked = "l" if is_text else "r", r"\\".join(lines)
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _header_lines(name: str) -> list[str]:
    return textwrap.wrap(name, _HEADER_LINE, break_long_words=False)


def _cell(text: str, specification: str) -> str:
    if specification == "r":
        return _figure(text)
    if text == _PAPERS_ROW:
        return rf"\quad\textit{{{text}}}"
    if specification == "l":
        return escape(text)
    words = (r"\allowbreak{}".join(map(escape, _unbreakable_pieces(word))) for word in text.split())
    return rf"\raggedright\hangindent=0.7em {' '.join(words)}"


def _figure(text: str) -> str:
    figure, sign, spread = escape(text).replace("-", "$-$").partition("±")
    if spread:
        return rf"{figure}$_{{\pm{spread}}}$"
    return rf"{figure}\phantom{{$_{{\pm{_NO_SPREAD}}}$}}" if sign else figure


def _unbreakable_pieces(text: str) -> list[str]:
    """Split text wherever a line may break: at spaces, after `/` and `-`, and within very long words."""
    return re.findall(rf"[^\s/-]{{0,{_LONGEST_WORD}}}[/-]|[^\s/-]{{1,{_LONGEST_WORD}}}", text)


def _width(text: str) -> float:
    """Estimate the printed width of a cell's text, in em."""
    main, sign, spread = text.partition("±")
    return sum(map(_character_width, main)) + (0.65 + 0.4 * len(spread or _NO_SPREAD) if sign else 0)


def _character_width(character: str) -> float:
    if unicodedata.east_asian_width(character) in ("W", "F"):
        return 1
    if character in "+-%mw" or character.isupper():
        return 0.8
    return 0.34 if character in " .,:;[]()fijlrt" else 0.53


def _without_number(title: str) -> str:
    """Move the paper's table number from the start of a title to its end, since LaTeX numbers the table itself."""
    numbered = _PAPERS_NUMBER.fullmatch(title)
    return f"{numbered[2].upper()}{numbered[3]}, after the paper's {numbered[1]}" if numbered else title


def _prose(text: str) -> str:
    """Escape text for LaTeX, and turn its opening quotation marks the right way."""
    return re.sub(r"(?<![\w,.])'(?=\w)", "`", escape(text))
