"""Split a row of a file with one word on each line into its cells."""


def columns_of(text: str) -> list[str]:
    """Split a row at its tabs, or else at its spaces. Spaces in a cell become one, as `conllu` may split at two."""
    if "\t" not in text:
        return text.split()
    return [" ".join(column.split()) for column in tab_cells(text)]


def tab_cells(text: str) -> list[str]:
    """Split a row at its tabs, and remove any quotation marks that a spreadsheet put around its cells."""
    cells = text.strip().split("\t")
    if '"' not in text:  # only for speed: most rows have none
        return cells
    are_all_quoted = all(map(_is_quoted, cells))
    return [
        cell[1:-1].replace('""', '"') if are_all_quoted or (_is_quoted(cell) and '""' in cell[1:-1]) else cell
        for cell in cells
    ]


def _is_quoted(cell: str) -> bool:
    return len(cell) > 2 and cell[0] == cell[-1] == '"'
