"""Print tables on standard output."""

from collections.abc import Sequence


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for number, title in enumerate(header):
        table.add_column(title, justify="right" if number else "left")
    for row in rows:
        table.add_row(*row)
    # Wide enough that no figure is ever cut, and with no markup, so that a user's words stay text.
    Console(width=1000, markup=False, emoji=False, highlight=False).print(table)
