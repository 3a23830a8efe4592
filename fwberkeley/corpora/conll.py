"""Read CoNLL files, which have a row of columns for each word, with the `conllu` library."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from conllu import Token as Row
from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELD_PARSERS, DEFAULT_FIELDS, parse_comment_line, parse_line

from fwberkeley.support.errors import InputError
from fwberkeley.support.reading import Line, check_decoded
from fwberkeley.treebank.cells import columns_of

# Nothing reads the features or the enhanced arcs, which are slow to parse.
_FIELD_PARSERS = {field: DEFAULT_FIELD_PARSERS[field] for field in ("id", "xpos", "head")}


def conll_blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Yield the lines of each sentence. Blank lines part the sentences."""
    for has_text, block in groupby(lines, key=lambda line: bool(line[1].strip())):
        if has_text:
            yield list(block)


def read_rows(block: Sequence[Line], source: str, fields: Sequence[str] = DEFAULT_FIELDS) -> list[Row]:
    """Return a row for each word of a sentence, leaving out comments, multi-word tokens and empty nodes."""
    rows: list[Row] = []
    for number, text in block:
        if text.lstrip().startswith("#"):
            continue
        check_decoded(number, text, source)
        try:
            row = parse_line("\t".join(columns_of(text)), fields, _FIELD_PARSERS)
        except ParseException as fault:
            raise InputError(source, number, f"this is no row of CoNLL: {fault}") from None
        if isinstance(row["id"], tuple):
            continue
        if row["id"] != (expected := len(rows) + 1):
            raise InputError(source, number, f"expected word {expected}, not {row['id']}. Is a blank line missing?")
        if not row["form"].strip():
            raise InputError(source, number, "this row has no word")
        rows.append(row)
    return rows


def sentence_id(block: Sequence[Line]) -> str | None:
    comments = (text for _, text in block if text.startswith("#"))
    return dict(pair for text in comments for pair in parse_comment_line(text)).get("sent_id")
