"""Write and read files of phrase boundaries, as taggers give them.

Such a file has a sentence on each line with the paper's marks in it, or else columns: a word on each line with its
B/I/E/O label last, and a blank line after each sentence.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, zip_longest
from typing import NamedTuple

from fwberkeley.function_phrases.find import KINDS, Kind, Phrase, kinds_allowed_by
from fwberkeley.function_phrases.mark import MARK, split_marks
from fwberkeley.support.errors import FwberkeleyError, InputError
from fwberkeley.support.progress import log
from fwberkeley.support.reading import Line, check_decoded
from fwberkeley.treebank.tree import SpanTree, as_word

_PLACE, _KIND = r"(?P<place>[BIMES])", r"(?P<kind>PP|CC|DE)(?::(?P<node>\S+))?"
_PLACE_FIRST, _KIND_FIRST = re.compile(rf"(?i){_PLACE}(?:[-_]{_KIND})?"), re.compile(rf"(?i){_KIND}[-_]{_PLACE}")
_PROBABILITY = re.compile(r"/[01]\.\d+$")  # as CRF++ adds it
_TAGGED_LEAF = re.compile(r"\([^\s()]+\s+[^\s()]+\)")
_BEFORE_A_TAG = ("/", "／", "_", "#", "|", "-LRB-")
# Labels without kinds are taken for one kind's if it fits so many of their phrases.
_SHARE_OF_ONE_KIND = 0.9


class ColumnLabel(NamedTuple):
    """A label such as `B-CC:NP`. `place` is B, I, E, O, or S for a single word; `node` is the phrase's tree label."""

    place: str
    kind: Kind | None = None
    node: str | None = None


_Run = tuple[int, int, ColumnLabel]
"""The start and end of the rows that one phrase takes up, and the label of the first."""
_FileSentence = tuple[int, Sequence[str | None]]
"""The first line and the words of a sentence in the file. A word is None where a row has only its label."""


def column_file(sentences: Iterable[SpanTree], phrases: Iterable[Iterable[Phrase]]) -> Iterator[str]:
    return chain.from_iterable(map(column_lines, sentences, phrases))


def column_lines(sentence: SpanTree, phrases: Iterable[Phrase]) -> Iterator[str]:
    """Yield a sentence's rows of word, tag and label, then a blank line. `B-CC:NP` opens a coordinated NP."""
    labels = ["O"] * len(sentence)
    for start, end, kind, node in phrases:
        places = "S" if end - start == 1 else "B" + "I" * (end - start - 2) + "E"
        name = kind.upper() if kind == Kind.PP or not node else f"{kind.upper()}:{node}"
        labels[start:end] = [f"{place}-{name}" for place in places]
    yield from map("\t".join, zip(sentence.words, sentence.tags, labels))
    yield ""


@lru_cache(maxsize=1024)
def _read_label(text: str) -> ColumnLabel | None:
    """Parse a B/I/E/O label in any of its spellings, or return None if the text is no label."""
    text = _PROBABILITY.sub("", text)
    if text.upper() == "O":
        return ColumnLabel("O")
    found = _PLACE_FIRST.fullmatch(text) or _KIND_FIRST.fullmatch(text)
    if not found:
        return None
    place = found["place"].upper().replace("M", "I")
    return ColumnLabel(place, Kind.named(found["kind"]) if found["kind"] else None, found["node"])


def _runs_of(labels: Sequence[ColumnLabel], places: Collection[str]) -> list[_Run]:
    """Find the phrases in one sentence's labels. `places` holds those of B, I and E that the file uses at all.

    With both B and E, a phrase needs both. Otherwise an I may open it, as in IOB1 and IOE, and without E also close it.
    """
    runs, start = [], 0
    while start < len(labels):
        opening, end = labels[start], start + 1
        if opening.place in "BI":
            while end < len(labels) and _continues(labels[end], "I", opening):
                end += 1
            is_closed = end < len(labels) and _continues(labels[end], "E", opening)
            end += is_closed
            is_whole = "E" not in places or (is_closed and (opening.place == "B" or "B" not in places))
        else:
            is_whole = opening.place == "S" or (opening.place == "E" and "B" not in places)
        if is_whole:
            runs.append((start, end, opening))
        start = end
    return runs


def _continues(label: ColumnLabel, place: str, opening: ColumnLabel) -> bool:
    return label.place == place and label.kind in (None, opening.kind)


def holds_boundaries(lines: Sequence[Line]) -> bool:
    """Tell whether a file's lines hold marks or columns, and not trees."""
    return _are_columns(lines) or any(MARK.search(text) and not _TAGGED_LEAF.search(text) for _, text in lines)


def read_boundaries(
    lines: Sequence[Line], source: str, gold: Sequence[SpanTree], kinds: Sequence[Kind] = KINDS
) -> list[list[Phrase]]:
    """Return the file's phrases of these kinds for each gold sentence, whose words it must have. Marks may nest."""
    for number, text in lines:
        check_decoded(number, text, source)
    found = _from_columns(lines, source, gold, kinds) if _are_columns(lines) else _from_marks(lines, source, gold)
    return [[phrase for phrase in phrases if phrase.kind in kinds] for phrases in found]


def _are_columns(lines: Sequence[Line]) -> bool:
    last_cells = [text.rsplit(maxsplit=1)[-1] for _, text in lines if text.strip()]
    return 2 * sum(_read_label(cell) is not None for cell in last_cells) > len(last_cells)


def _from_marks(lines: Sequence[Line], source: str, gold: Sequence[SpanTree]) -> list[list[Phrase]]:
    sentences, found = [], []
    has_ids = all(text.strip().count("\t") == 1 for _, text in lines if text.strip())
    for number, text in lines:
        try:
            tokens, phrases = split_marks(text.partition("\t")[2] if has_ids else text)
        except ValueError as fault:
            raise InputError(source, number, f"{fault}.") from None
        if tokens:
            sentences.append((number, tokens))
            found.append([phrase for phrase in phrases if phrase.start < phrase.end])
    _check_in_step(sentences, gold, source)
    return found


def _from_columns(
    lines: Sequence[Line], source: str, gold: Sequence[SpanTree], kinds: Sequence[Kind]
) -> list[list[Phrase]]:
    rows = [line for line in lines if not _is_comment(line[1])]
    blocks = [list(block) for has_text, block in groupby(rows, key=lambda row: bool(row[1].strip())) if has_text]
    labels = [[_label_of(row, source) for row in block] for block in blocks]
    _check_in_step(_sentences_of(blocks), gold, source)
    places = Counter(label.place for sentence in labels for label in sentence)
    runs = [_runs_of(sentence, places) for sentence in labels]
    if stray := places.total() - places["O"] - sum(end - start for each in runs for start, end, _ in each):
        log.warning("In %s, %d labelled words are in no whole run from B to E, so they count as O.", source, stray)
    unnamed = _kind_of_bare_labels(runs, gold, kinds, source)
    return [[Phrase(start, end, label.kind or unnamed, label.node) for start, end, label in each] for each in runs]


def _is_comment(text: str) -> bool:
    return text.startswith("-DOCSTART-") or (text.startswith("#") and _read_label(text.split()[-1]) is None)


def _label_of(row: Line, source: str) -> ColumnLabel:
    number, text = row
    last_cell = text.split()[-1]
    if label := _read_label(last_cell):
        return label
    raise InputError(source, number, f"the last column has '{last_cell}', and no label such as B-PP, I-CC, E-DE or O.")


def _sentences_of(blocks: list[list[Line]]) -> list[_FileSentence]:
    """Read the words of each block from its first column, or from the second if the first numbers the rows."""
    cells = [[(text.strip().split("\t") if "\t" in text else text.split())[:-1] for _, text in each] for each in blocks]
    is_numbered = all(row[:1] == [str(number)] for rows in cells for number, row in enumerate(rows, 1))
    column = 1 if is_numbered else 0
    return [
        (block[0][0], [row[column] if len(row) > column else None for row in rows])
        for block, rows in zip(blocks, cells)
    ]


def _kind_of_bare_labels(runs: list[list[_Run]], gold: Sequence[SpanTree], kinds: Sequence[Kind], source: str) -> Kind:
    """Infer from the gold tags which kind plain B, I and E stand for. The paper's taggers each find one kind."""
    bare = [tree.tags[start:end] for tree, each in zip(gold, runs) for start, end, label in each if not label.kind]
    if not bare or len(kinds) == 1:
        return kinds[0]
    fits = Counter(kind for tags in bare for kind in kinds_allowed_by(tags))
    likeliest = max(KINDS, key=fits.__getitem__)
    if fits[likeliest] < _SHARE_OF_ONE_KIND * len(bare):
        raise FwberkeleyError(
            f"The labels in {source} name no kind, and its phrases are not plainly of one. Write B-PP, B-CC or B-DE, "
            "and so on."
        )
    return likeliest


def _check_in_step(sentences: Sequence[_FileSentence], gold: Sequence[SpanTree], source: str) -> None:
    for number, (tagged, tree) in enumerate(zip_longest(sentences, gold), 1):
        line, words = tagged or (0, ())
        if not (tree and len(words) == len(tree) and all(map(_stands_for, words, tree.words))):
            wanted = f"the gold tree has '{' '.join(tree.words)}'" if tree else "the gold trees have ended"
            shown = " ".join(word or "?" for word in words[:100])
            found = f"{source}, line {line}, has '{shown}'" if tagged else f"{source} has ended"
            raise FwberkeleyError(f"Sentence {number} differs: {wanted}, but {found}.")


def _stands_for(token: str | None, word: str) -> bool:
    """Tell whether a token of the file is this gold word, with or without a tag after it."""
    if token is None:
        return True
    written = as_word(token)
    return written == word or (written.startswith(word) and written.startswith(_BEFORE_A_TAG, len(word)))
