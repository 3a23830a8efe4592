"""Print tables on standard output."""

from collections.abc import Sequence


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a table whose first column is text. A float gets two decimals."""
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for number, title in enumerate(header):
        table.add_column(title, justify="right" if number else "left")
    for row in rows:
        table.add_row(*(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row))
    # Wide enough that no figure is ever cut, and with no markup, so that a user's words stay text.
    Console(width=1000, markup=False, emoji=False, highlight=False).print(table)
