"""Read trees in whichever notation an input opens with: brackets, OntoNotes' columns, or our own JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

from fwberkeley.support.errors import InputError
from fwberkeley.support.reading import Line, check_decoded
from fwberkeley.treebank.brackets import Titles, scan_trees
from fwberkeley.treebank.cells import columns_of
from fwberkeley.treebank.tree import ROOT, LabelledSpan, LocatedTree, SpanTree, as_word

JSON_START = re.compile(r'\s*(?:\[?\s*\{.*)?"tree"\s*:\s*"\(')
# OntoNotes' first columns are the document, its part, the word's number, the word, its tag and its parse bit.
ONTONOTES_START = re.compile(r'\s*(?:#begin document|\S+\s+\S+\s+"?\d+"?\s.*\s"?(?:\([A-Z][^\s()*]*)+\*\)*"?(?!\S))')
_PLACE, _WORD, _TAG, _BIT = range(2, 6)
_PARSE_BIT = re.compile(r"((?:\([^\s()*]+)*)\*(\)*)")
_MOST_LINES_ON_TOP = 100
_MASKED_WORD = "[WORD]"


class _Row(NamedTuple):
    number: int
    text: str
    cells: list[str]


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
        has_bracket = "(" in text and not _is_blank_or_comment(text)
        if has_bracket or opens_treebank(text) or len(opening) == _MOST_LINES_ON_TOP:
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
            record = _record(text, source, number)
            sentence_id = None if record.get("id") is None else str(record["id"])
            if record["tree"] != f"({ROOT})":
                yield LocatedTree(
                    _one_tree(record["tree"], source, number), number, sentence_id, _probabilities(record)
                )
        except InputError as error:
            yield InputError(source, number, error.problem, sentence_id)


def _record(text: str, source: str, number: int) -> dict[str, Any]:
    if text.lstrip().startswith("[") or text.strip() == "{":
        raise InputError(source, number, "this JSON is not JSON Lines. Write one object on each line, as `parse` does.")
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(source, number, "this line is not one whole JSON object") from None
    if not isinstance(record, dict) or not isinstance(record.get("tree"), str):
        raise InputError(source, number, 'this line has no "tree"')
    return record


def _probabilities(record: dict[str, Any]) -> dict[LabelledSpan, float] | None:
    """Return the probability of each of a record's brackets, or None if it has none, as after the jar."""
    try:
        return {(each["start"], each["end"], each["label"]): float(each["probability"]) for each in record["brackets"]}
    except (KeyError, TypeError, ValueError):
        return None


def scan_ontonotes(lines: Iterable[Line], source: str) -> Iterator[LocatedTree | InputError]:
    """Yield the tree of each sentence in the columns of CoNLL-2012, in which each word has its bit of the parse."""
    for rows in _sentences(lines):
        try:
            first = rows[0].number
            bits = [_parse_bit(row, place, source) for place, row in enumerate(rows)]
            yield LocatedTree(_one_tree(" ".join(bits), source, first), first)
        except InputError as error:
            yield error


def _sentences(lines: Iterable[Line]) -> Iterator[list[_Row]]:
    """Yield the rows of each sentence. One ends before the next word 0, or at a blank line once its brackets close."""
    rows: list[_Row] = []
    for number, text in lines:
        # A scorer may add its column after a tab, where the others have spaces between them.
        cells = [] if _is_blank_or_comment(text) else columns_of(text) if text.count("\t") >= _BIT else text.split()
        if rows and (cells[_PLACE:_WORD] == ["0"] if cells else _is_closed(rows)):
            yield rows
            rows = []
        if cells:
            rows.append(_Row(number, text, cells))
    if rows:
        yield rows


def _is_closed(rows: list[_Row]) -> bool:
    bits = "".join(row.cells[_BIT] for row in rows if len(row.cells) > _BIT)
    return bits.count("(") <= bits.count(")")


def _parse_bit(row: _Row, place: int, source: str) -> str:
    """Return a row's parse bit, with the tagged word in the place of its `*`."""
    number, text, cells = row
    check_decoded(number, text, source)
    bit = _PARSE_BIT.fullmatch(cells[_BIT]) if len(cells) > _BIT else None
    if not bit:
        raise InputError(source, number, "this row has no parse bit, such as (NP*, in its sixth column")
    if cells[_PLACE] != str(place):
        raise InputError(source, number, f"expected word {place}, not {cells[_PLACE]}. Is a row missing?")
    word, tag = as_word(cells[_WORD]), as_word(cells[_TAG])
    if not word or not tag:
        raise InputError(source, number, "this row lacks its word or its tag")
    if word == _MASKED_WORD:
        problem = f"this skeleton has {_MASKED_WORD} for each word. Give the *_conll files that are made from it."
        raise InputError(source, number, problem)
    return f"{bit[1].replace('(', ' (')} ({tag} {word}){bit[2]}"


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
