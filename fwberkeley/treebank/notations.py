"""Read trees in whichever notation an input opens with: brackets, OntoNotes' columns, or our own JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from fwberkeley.support.errors import InputError
from fwberkeley.support.reading import Line, check_decoded
from fwberkeley.treebank.brackets import Titles, scan_trees
from fwberkeley.treebank.tree import ROOT, LocatedTree, SpanTree, as_word

JSON_START = re.compile(r'\s*\{.*"tree"\s*:\s*"\(')
ONTONOTES_START = re.compile(r"\s*(?:#begin document|\S+\s+\d+\s+\d+\s+\S+\s+\S+\s+(?:\([^\s()*]+)+\*\)*(?!\S))")
# The columns are the document, its part, the word's number, the word, its tag and its parse bit. More may follow.
_ROW = re.compile(
    r"\s*\S+\s+\d+\s+(?P<place>\d+)\s+(?P<word>\S+)\s+(?P<tag>\S+)\s+(?P<opens>(?:\([^\s()*]+)*)\*(?P<closes>\)*)(?!\S)",
    re.ASCII,
)
_MASKED_WORD = "[WORD]"


def opens_treebank(line: str) -> bool:
    """Tell whether an input's first line with text is the signature of OntoNotes' columns or of our JSON Lines."""
    return bool(JSON_START.match(line) or ONTONOTES_START.match(line))


def read_trees(
    lines: Iterable[Line], source: str, *, eager: bool = True, titles: Titles = Titles.ANY
) -> Iterator[LocatedTree | InputError]:
    """Yield each tree in the lines, or an error in place of a malformed one. The options are those of `scan_trees`."""
    lines, opening, text = iter(lines), [], ""
    for number, text in lines:
        opening.append((number, text))
        if opens_treebank(text) or not _is_blank_or_comment(text):
            break
    lines = chain(opening, lines)
    if JSON_START.match(text):
        yield from scan_json_lines(lines, source)
    elif ONTONOTES_START.match(text):
        yield from scan_ontonotes(lines, source)
    else:
        yield from scan_trees(lines, source, eager=eager, titles=titles)


def scan_json_lines(lines: Iterable[Line], source: str) -> Iterator[LocatedTree | InputError]:
    """Yield the tree and id of each object that `parse` wrote. A blank sentence gives none, as among brackets."""
    for number, text in lines:
        if _is_blank_or_comment(text):
            continue
        sentence_id = None
        try:
            check_decoded(number, text, source)
            bracketed, sentence_id = _tree_and_id(text, source, number)
            if bracketed != f"({ROOT})":
                yield LocatedTree(_one_tree(bracketed, source, number), number, sentence_id)
        except InputError as error:
            yield InputError(source, number, error.problem, sentence_id)


def _tree_and_id(text: str, source: str, number: int) -> tuple[str, str | None]:
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(source, number, "this line is not one whole JSON object") from None
    if not isinstance(record, dict) or not isinstance(record.get("tree"), str):
        raise InputError(source, number, 'this line has no "tree"')
    return record["tree"], None if record.get("id") is None else str(record["id"])


def scan_ontonotes(lines: Iterable[Line], source: str) -> Iterator[LocatedTree | InputError]:
    """Yield the tree of each sentence in the columns of CoNLL-2012, in which each word has its bit of the parse."""
    for rows in _sentences(lines):
        try:
            first = rows[0][0]
            bits = [_parse_bit(row, place, source) for place, row in enumerate(rows)]
            yield LocatedTree(_one_tree(" ".join(bits), source, first), first)
        except InputError as error:
            yield error


def _sentences(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Yield the rows of each sentence. One ends at a blank line or a comment, or before the next word 0."""
    rows: list[Line] = []
    for number, text in lines:
        is_row = not _is_blank_or_comment(text)
        if rows and (not is_row or text.split(maxsplit=3)[2:3] == ["0"]):
            yield rows
            rows = []
        if is_row:
            rows.append((number, text))
    if rows:
        yield rows


def _parse_bit(line: Line, place: int, source: str) -> str:
    """Return a row's parse bit, with the tagged word in the place of its `*`."""
    number, text = line
    check_decoded(number, text, source)
    row = _ROW.match(text)
    if not row:
        raise InputError(source, number, "this row has no parse bit, such as (NP*, in its sixth column")
    if int(row["place"]) != place:
        raise InputError(source, number, f"expected word {place}, not {row['place']}. Is a row missing?")
    if row["word"] == _MASKED_WORD:
        problem = f"this skeleton has {_MASKED_WORD} for each word. Give the *_conll files that are made from it."
        raise InputError(source, number, problem)
    return f"{row['opens'].replace('(', ' (')} ({as_word(row['tag'])} {as_word(row['word']) or '_'}){row['closes']}"


def _one_tree(bracketed: str, source: str, number: int) -> SpanTree:
    trees = []
    for found in scan_trees([(number, " ".join(bracketed.split()))], source, eager=False):
        if isinstance(found, InputError):
            raise found
        trees.append(found.tree)
    if len(trees) != 1:
        raise InputError(source, number, f"expected one tree, found {len(trees)}")
    return trees[0]


def _is_blank_or_comment(text: str) -> bool:
    return text.lstrip()[:1] in ("", "#")
