"""Tell whether what stands before the tabs of an input is a column of ids, and split those off."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from fwberkeley.segmenting.dictionary import is_word
from fwberkeley.treebank.cells import tab_cells

_ANY_ID = re.compile(r"[A-Za-z0-9_.:#-]+|[^\s，。！？]{1,200}[0-9]")
_YEARS = range(1000, 2100)
_NUMBER = re.compile(r"[0-9]{1,9}$")


class IdColumn(NamedTuple):
    """The ids before an input's tabs. If their numbers count up, any Chinese before a number is a part of the id."""

    counts_up: bool

    def split(self, text: str) -> tuple[str | None, str]:
        """Return the line's id, if it has one, and the rest."""
        if "\t" not in text.lstrip():
            return None, text
        first, *rest = tab_cells(text)
        is_id = _ANY_ID.fullmatch(first := first.strip()) and (self.counts_up or _is_no_text(first))
        return (first, "\t".join(rest)) if is_id else (None, text)


def id_column_of(texts: Sequence[str]) -> IdColumn | None:
    """Return the column of ids that these lines have, or None. One stray tab makes no column."""
    candidates = [id for id, _ in map(IdColumn(counts_up=True).split, texts) if id and not id.isascii()]
    numbers = [int(found[0]) for found in map(_NUMBER.search, candidates) if found]
    steps = sum(number + 1 == following for number, following in pairwise(numbers) if number not in _YEARS)
    column = IdColumn(counts_up=steps > 0 and 2 * steps >= len(numbers) - 1)
    has_id = [id is not None and "\t" not in text for id, text in map(column.split, texts)]
    is_stray = sum(has_id) == 1 and not has_id[0] and len(texts) > 2
    return column if any(has_id) and 10 * sum(has_id) >= len(texts) and not is_stray else None


def _is_no_text(id: str) -> bool:
    """Tell `s1`, `红楼梦-12`, `新闻007` and `句1` from a clause that ends in a number, such as `他出生于1990`."""
    stem = id.rstrip("0123456789")
    number = id[len(stem) :]
    if id.isascii() or re.search(r"[-_.:#/]$|[_#/]", stem) or number.startswith("0"):
        return True
    return len(number) <= 2 and is_word(stem)
