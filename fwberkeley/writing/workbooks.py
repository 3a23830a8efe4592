"""Write a table as an Excel workbook, in which text stays text."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import xlsxwriter

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.writing.files import Cell

_MOST_ROWS, _MOST_CHARACTERS = 1_048_576, 32_767
_COLUMN_WIDTH, _WIDTHS = 14, {"text": 60, "file": 30}


def fill_workbook(draft: Path, columns: Sequence[str], rows: Iterable[Iterable[Cell]]) -> None:
    """Write a sheet with a header and these rows, straight into a file that is a draft."""
    options = {"constant_memory": True, "tmpdir": str(draft.parent), "use_zip64": True}
    with draft.open("wb") as file, xlsxwriter.Workbook(file, options) as workbook:
        sheet, as_text, row = workbook.add_worksheet(), workbook.add_format({"num_format": "@"}), 0
        sheet.write_row(0, 0, columns, workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(columns):
            sheet.set_column(column, column, _WIDTHS.get(name, _COLUMN_WIDTH))
        for row, cells in enumerate(rows, 1):
            if row == _MOST_ROWS:
                raise FwberkeleyError(f"A workbook holds {_MOST_ROWS:,} rows, and there are more. Write FILE.csv.")
            for column, cell in enumerate(cells):
                if not isinstance(cell, str):
                    sheet.write(row, column, cell)
                elif len(cell) > _MOST_CHARACTERS:
                    raise FwberkeleyError(f"A workbook's cell holds {_MOST_CHARACTERS:,} characters. Write FILE.csv.")
                elif cell.startswith("<r>"):  # XlsxWriter would take it for its own markup
                    sheet.write_rich_string(row, column, cell[:1], as_text, cell[1:], as_text)
                else:  # only a file's name can fail to encode
                    sheet.write_string(row, column, cell.encode(errors="backslashreplace").decode(), as_text)
        sheet.autofilter(0, 0, row, len(columns) - 1)
