"""Read sentences that have a word on each line: CoNLL-U, CoNLL-X, CoreNLP's columns, or a word and its tag."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from fwberkeley.corpora import ud
from fwberkeley.corpora.conll import conll_blocks, read_rows, sentence_id
from fwberkeley.input.formats import ModelProfile
from fwberkeley.input.lines import from_tokens
from fwberkeley.input.origin import Origin
from fwberkeley.input.sentence import Sentence
from fwberkeley.support.errors import InputError
from fwberkeley.support.reading import Line, check_decoded
from fwberkeley.treebank.cells import columns_of
from fwberkeley.treebank.tagsets import CTB_TAGS, UNIVERSAL_TAGS

_METADATA = re.compile(r"# ?(?:[\w.]+ ?=|(?:newdoc|newpar)\b)", re.ASCII)
_ROW_NUMBER = re.compile(r"\d+(?:[-.]\d+)?", re.ASCII)
# Where the tag may stand, as a count of columns after the word. CoreNLP has its tag in the place of UPOS.
_XPOS, _UPOS, _NEXT = 3, 2, 1
_TAG_PLACES = _XPOS, _UPOS, _NEXT
_WIDEST_UNNUMBERED = 4  # in wider rows, nothing says that the word comes first
_UNINTERPRETED = ("id", "form", *(f"column {place}" for place in sorted(_TAG_PLACES)))


def is_metadata(text: str) -> bool:
    return bool(_METADATA.match(text))


def is_numbered(cells: Sequence[str]) -> bool:
    """Tell whether the row opens with its number. A number and a tag alone are a word and its tag."""
    return len(cells) > 1 and bool(_ROW_NUMBER.fullmatch(cells[0])) and (len(cells) > 2 or not cells[1].isascii())


def read_columns(lines: Iterable[Line], source: str, model: ModelProfile) -> Iterator[Sentence | InputError]:
    for block in conll_blocks(lines):
        place = Sentence((), source=source, line=block[0][0], id=sentence_id(block))
        try:
            if _has_row_numbers(block, model):
                yield _converted(block, place, model) or _from_cells(_numbered_rows(block, source), place, model)
            elif rows := _unnumbered_rows(block, source):
                yield _from_cells(rows, place, model)
        except InputError as error:
            yield InputError(source, error.line, error.problem, place.id)


def _has_row_numbers(block: list[Line], model: ModelProfile) -> bool:
    """Tell whether most rows are numbered. Only then is a line that starts with `#` sure to be a comment."""
    rows = [columns_of(text) for _, text in block if not text.startswith("#")]
    numbered = [row for row in rows if is_numbered(row) and (len(row) > 4 or row[1] not in model.tags)]
    return 2 * len(numbered) > len(rows)


def _converted(block: list[Line], place: Sentence, model: ModelProfile) -> Sentence | None:
    """Return a UD tree's sentence with the tags that `prepare` gives it, or None unless the model has CTB's tags."""
    if 2 * len(model.tags & CTB_TAGS) <= len(model.tags):
        return None
    with suppress(ValueError, InputError):
        rows = read_rows(block, place.source)
        if all(row.get("upos") in UNIVERSAL_TAGS for row in rows):
            tree = ud.convert(rows)
            origin = Origin([row["form"] for row in rows], place.line)
            return replace(place, words=tree.words, tags=tree.tags, tree=tree, origin=origin)
    return None


def _numbered_rows(block: list[Line], source: str) -> list[list[str]]:
    return [list(row.values())[1:] for row in read_rows(block, source, _UNINTERPRETED)]


def _unnumbered_rows(block: list[Line], source: str) -> list[list[str]]:
    rows = []
    for number, text in block:
        check_decoded(number, text, source)
        if is_metadata(text):
            continue
        rows.append(columns_of(text))
        if len(rows[-1]) > _WIDEST_UNNUMBERED:
            raise InputError(source, number, "expected a word and its tag, or columns that begin with 1, 2, 3...")
    return rows


def _from_cells(rows: list[list[str]], place: Sentence, model: ModelProfile) -> Sentence:
    """Make a sentence of rows that each begin with their word."""
    widest = max(map(len, rows))
    for row in rows:
        if len(row) < widest:
            raise place.error(f"in the sentence that starts here, '{row[0]}' has fewer columns than other words.")
        if len(row) > _XPOS and row[_XPOS] == "_":
            row[_XPOS] = row[_UPOS]
    words, *others = zip(*rows)
    tags = _tag_column(words, others, model)
    if tags and "_" in tags:
        raise place.error(f"in the sentence that starts here, '{words[tags.index('_')]}' has no tag, but others do.")
    return from_tokens(zip(words, tags) if tags else words, place)


def _tag_column(words: tuple[str, ...], others: list[tuple[str, ...]], model: ModelProfile) -> tuple[str, ...] | None:
    """Return the column with the most tags that the model knows, or None if all are lemmas, numbers or empty."""
    columns = [others[place - 1] for place in _TAG_PLACES if place <= len(others)]
    columns = [column for column in columns if _may_be_tags(column, words, model)]
    return max(columns, key=lambda column: sum(tag.upper() in model.tags for tag in column), default=None)


def _may_be_tags(column: tuple[str, ...], words: tuple[str, ...], model: ModelProfile) -> bool:
    if model.tags.issuperset(column):
        return True
    return column != words and not all(cell in ("_", "O") or cell.isdigit() for cell in column)
