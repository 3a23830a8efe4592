"""Tell the format of an input from its name, its opening and a sample of its lines. docs/input.md states the rule."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice
from pathlib import Path

from fwberkeley.input.columns import is_metadata, is_numbered
from fwberkeley.input.documents import refuse_document
from fwberkeley.input.formats import UNSEGMENTED, Format, ModelProfile
from fwberkeley.input.ids import id_column_of
from fwberkeley.input.lines import TAG_SEPARATOR, delimited_words, listed_tokens, split_tags, tagged_tokens
from fwberkeley.input.origin import InputLine
from fwberkeley.input.spacing import is_text, runs_on, spacing_of, spacing_of_line
from fwberkeley.input.tables import DELIMITERS, JSON_START, column_error
from fwberkeley.spelling.characters import has_chinese
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.cells import columns_of
from fwberkeley.treebank.notations import opens_treebank
from fwberkeley.treebank.tagsets import ALSO_WORDS, CTB_TAGS, UNIVERSAL_TAGS

# After any markup: a node within a node, or a failed parse. Chinese after the last bracket shows a kaomoji.
_TREE = re.compile(
    r"""\s*+ (?:<[^<>]*>\s*+)* (?! .*\) [^()<\n]*[^\x00-\x7f\s] [^()\n]*(?:\n|$) ) \( \s*+ (?:
        [A-Za-z][^\s()]* \s*+ \(_\s
      | (?:[A-Za-z][^\s()]*\s*+)? \( \s*+ (?: [A-Za-z][^\s()]*\s+[^\s)] | [A-Z]\w*\( )
      | \(\)\) \s*(?:\n|$)
    )""",
    re.VERBOSE,
)
TREE_SUFFIXES = (".mrg", ".fid")
_RUN_OF_LINES, _MOST_RUNS = 25, 24
_SAMPLED_START, _SAMPLED_END = 900, 100  # in characters, of a long line
_FULL_STOPS = frozenset("。！？.!?")
TAG = re.compile(r"[A-Z][A-Z0-9$_-]*|[A-Za-z][A-Za-z0-9_]{0,3}(?:[_[,]\S*)?|_")
_CODE = re.compile(r'"?[\w.#:-]{1,64}"?', re.ASCII)
_NEVER_IN_TEXT = ("\t", "_!_", "|||")
_NUMBERING = re.compile(r"\s*[A-Za-z_-]*(\d{1,9})(?:[.:)]? +|、)(\D)")
_COMMA_IN_A_NUMBER = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_CAPITALS = re.compile(r"(?<![A-Za-z])[A-Z]+(?![A-Za-z])")


def sample_of(lines: Iterable[InputLine]) -> list[InputLine]:
    """Return up to 600 of the lines, in runs that are spread evenly over them all."""
    remaining, runs, step = iter(lines), list[list[InputLine]](), 1
    for number in count():
        if not (run := list(islice(remaining, _RUN_OF_LINES))):
            break
        if number % step == 0:
            runs.append(run)
        if len(runs) > _MOST_RUNS:
            runs, step = runs[::2], 2 * step
    return [line._replace(text=_to_judge(line.text)) for line in chain(*runs)]


def _to_judge(text: str) -> str:
    """Return the start and the end of a line, without the stray bytes that reading it will report."""
    return (text[:_SAMPLED_START] + text[_SAMPLED_START:][-_SAMPLED_END:]).encode(errors="ignore").decode()


def format_of_input(
    texts: Sequence[str], name: str, encoding: str | None, model: ModelProfile, is_cells: bool
) -> Format:
    """Return the format of an input with these lines, or raise an error if it is a document or a table.

    The lines are not blank. If they are cells that the user chose from a table, only their notation is in question.
    """
    sample, suffix = "\n".join([*texts, ""]).lstrip(), Path(name).suffix.lower()
    if _are_trees(texts, sample, suffix):
        return Format.TREES
    if is_cells:
        return _notation(texts, model)
    refuse_document(name, sample, encoding)
    if suffix == ".csv" or JSON_START.match(sample):
        raise column_error(name, texts)
    if are_rows(texts, model):
        return Format.CONLL
    ids = id_column_of(texts)
    sentences = [ids.split(text)[1] for text in texts] if ids else texts
    format = _notation(sentences, model)
    if (ids and _has_header(texts, model)) or (format != Format.DELIMITED and _is_table(sentences, model)):
        raise column_error(name, texts)
    _refuse_numbered_lines(sentences, name)
    _refuse_loose_tags(sentences, format, name, model)
    return format


def format_of_line(text: str, usual: Format, model: ModelProfile) -> Format:
    """Return the usual format of a line's input, unless the line clearly has another."""
    if TAG_SEPARATOR.search(text):
        if usual == Format.TAGGED or _is_all_tagged(text, usual, model):
            return Format.TAGGED
        if _TREE.match(text):
            return Format.TREES
    may_be_delimited = usual == Format.DELIMITED or (usual == Format.WORDS and text.startswith(("['", '["')))
    if may_be_delimited and (listed_tokens(text) is not None or delimited_words(text)):
        return Format.DELIMITED
    return spacing_of_line(text, usual if usual in UNSEGMENTED else Format.WORDS, model.words)


def _has_header(texts: Sequence[str], model: ModelProfile) -> bool:
    """Tell whether the first line is two names, above ids that all have a digit."""
    first, tab, second = texts[0].strip().partition("\t")
    has_digit = [any(map(str.isdigit, text.split("\t")[0])) for text in [first, *texts[1:]]]
    return bool(tab) and has_digit[:2] == [False, True] and all(has_digit[1:]) and not is_text(second, model.words)


def _are_trees(texts: Sequence[str], sample: str, suffix: str) -> bool:
    if _TREE.match(sample) or (texts and opens_treebank(texts[0])):
        return True
    trees = sum(bool(_TREE.match(f"{text}\n{following}")) for text, following in zip(texts, [*texts[1:], ""]))
    if suffix in TREE_SUFFIXES:
        return trees > 0 or sample.startswith("(")
    return trees > 0 and (sample.startswith(("<", "#")) or 2 * trees >= len(texts))


def are_rows(texts: Sequence[str], model: ModelProfile) -> bool:
    """Tell whether three lines in four have one word, with any tag and other columns after it.

    Short sentences such as `維生素 P` look the same, so some line must also have a tab, a full stop or a sure tag.
    """
    lines = [text for text in texts if not is_metadata(text) and not (text.startswith("#") and len(text.split()) > 2)]
    rows, is_sure = 0, False
    for text in lines:
        cells, has_tabs = columns_of(text), "\t" in text.strip()
        word, *rest = cells[1:] if is_numbered(cells) else cells
        tags = [cell for cell in rest[:3] if cell == "_" or _is_tag_on(word, cell, model, has_tabs and cell.isupper())]
        is_narrow = len(cells) <= 4 or is_numbered(cells)
        has_columns = has_tabs or (is_narrow and all(cell == word or cell.isascii() for cell in rest[:2]))
        if (not rest or (tags and has_columns)) and not is_text(word, model.words):
            rows += 1
            sure_tags = [tag for tag in tags if has_tabs or (_is_known_tag(tag, model) and tag not in ALSO_WORDS)]
            is_sure |= word in _FULL_STOPS or bool(sure_tags)
    return is_sure and rows >= 0.75 * len(lines) and (rows > 1 or "\t" in lines[0].strip())


def _notation(texts: Sequence[str], model: ModelProfile) -> Format:
    """Return the notation that most lines have, or else what their spaces mean."""
    texts = [text for text in texts if text.strip() not in model.words]  # one word fits any
    notations = Counter(_notation_of_line(text, model) for text in texts)
    for format in Format.TAGGED, Format.DELIMITED:
        if 2 * notations[format] > len(texts):
            return format
    return spacing_of(texts, model.words) or Format.WORDS


def _notation_of_line(text: str, model: ModelProfile) -> Format | None:
    if listed_tokens(text) is not None:
        return Format.DELIMITED
    tokens = tagged_tokens(text.split())
    tagged = [word for word, tag in tokens if tag and _is_tag_on(word, tag, model)]
    if 2 * len(tagged) > len(tokens) and (len(tokens) > 1 or not runs_on(tagged[0], model.words)):
        return Format.TAGGED
    words = delimited_words(text) or []
    is_delimited = len(words) > 2 or (len(words) == 2 and "/ " in text.replace(" / ", ""))
    if is_delimited and spacing_of([" ".join(words)], model.words) in (Format.WORDS, Format.CHARACTERS):
        return Format.DELIMITED
    return None


def _is_tag_on(word: str, tag: str, model: ModelProfile, after_any_word: bool = False) -> bool:
    """Tell whether this may be the word's tag. An unknown one must not follow ASCII, or km/h would have one."""
    return _is_known_tag(tag, model) or ((after_any_word or not word.isascii()) and bool(TAG.fullmatch(tag)))


def _is_all_tagged(text: str, usual: Format, model: ModelProfile) -> bool:
    """Tell whether a line is several tagged words. In running text, only known tags show that."""
    tokens = split_tags(text.split())
    if usual in UNSEGMENTED:
        return (
            len(tokens) > 1
            and all(tag and _is_known_tag(tag, model) for _, tag in tokens)
            and tokens[-1][1] not in ALSO_WORDS
        )
    return len(tokens) > 1 and all(tag and _is_tag_on(word, tag, model) for word, tag in tokens)


def _is_known_tag(tag: str, model: ModelProfile) -> bool:
    return tag in model.tags or tag in CTB_TAGS or tag in UNIVERSAL_TAGS


def _is_table(texts: Sequence[str], model: ModelProfile) -> bool:
    """Tell whether nearly all lines have sentences between tabs, or a delimiter that sets off ids or labels."""
    texts = [_COMMA_IN_A_NUMBER.sub("", text).strip() for text in texts]
    for delimiter in DELIMITERS:
        rows = [text.split(delimiter) for text in texts if delimiter in text]
        if not rows or len(rows) < 0.8 * len(texts):
            continue
        widths = Counter(len(row) for row in rows if any(is_text(cell, model.words) for cell in row))
        has_columns_of_text = delimiter in _NEVER_IN_TEXT and 2 * max(widths.values(), default=0) > len(rows)
        has_header = len(rows) > 1 and texts[0].isascii() and all(map(_CODE.fullmatch, rows[0][1:]))
        has_fields = has_header or any(_are_fields([row[end] for row in rows]) for end in (0, -1))
        if has_columns_of_text or (has_fields and any(map(has_chinese, texts))):
            return True
    return False


def _are_fields(cells: list[str]) -> bool:
    """Tell whether the cells of a column, but for a header, are ids or numbers, or labels that keep coming back."""
    codes = sum(bool(_CODE.fullmatch(cell)) and not cell.isalpha() for cell in cells)
    labels_repeat = len(cells) >= 4 and 2 * (len(set(cells)) - 1) <= len(cells) and all(map(str.isalpha, cells))
    return labels_repeat or codes >= max(2, 0.9 * len(cells) - 1)


def _refuse_numbered_lines(texts: Sequence[str], name: str) -> None:
    numberings = [found for found in map(_NUMBERING.match, texts[:_RUN_OF_LINES]) if found]
    numbers = [int(found[1]) for found in numberings]
    counts_lines = len(numbers) == len(texts[:_RUN_OF_LINES]) >= 3 and numbers[0] <= 1
    # The same word after each number is a unit, as in a list of months.
    if counts_lines and numbers == sorted(set(numbers)) and len({found[2] for found in numberings}) > 1:
        raise FwberkeleyError(
            f"{name} has numbered lines. To make the numbers ids, put a tab after each, in place of the space. "
            "If they belong to the sentences, give --format words or raw."
        )


def _refuse_loose_tags(texts: Sequence[str], format: Format, name: str, model: ModelProfile) -> None:
    """Refuse tags that would be parsed as words, and tagged words that would each be parsed as a sentence."""
    if format == Format.TAGGED:
        if all(len(text.split()) == 1 for text in texts) and any(text[0] in "。！？" for text in texts[1:]):
            raise FwberkeleyError(f"{name} has one tagged word on each line. Put a tab between word and tag.")
        return
    tags = [tag for text in texts for tag in _CAPITALS.findall(text) if _is_known_tag(tag, model)]
    chinese_runs = sum(len(re.findall(r"[^\x00-\x7f]+", text)) for text in texts)
    if format != Format.DELIMITED and len(set(tags) - ALSO_WORDS) > 1 and len(tags) >= 0.75 * chinese_runs > 0:
        raise FwberkeleyError(f"{name} has words and tags in a layout that is not read. Write each as word/TAG.")
