"""Read the sentences that are to be parsed or tagged, one at a time."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path

from fwberkeley.phrases.find import Kind, Phrase
from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import InputError
from fwberkeley.support.reading import Line, PathLike, read_lines, source_name
from fwberkeley.text.sentence import Sentence
from fwberkeley.treebank.brackets import scan_trees
from fwberkeley.treebank.loading import Reading
from fwberkeley.treebank.tree import escape_word

Segment = Callable[[str], list[list[str]]]
"""Turns a line of running text into sentences of words."""

_FORMAT_OF_SUFFIX = {".mrg": "trees", ".fid": "trees", ".conll": "conll", ".conllu": "conll"}
_MARK = re.compile(r"<(/?)(PP|CC|DE)>(?![/／])", re.IGNORECASE)
_CTB_TAG = "(?i:AD|AS|BA|CC|CD|CS|DE[CGRV]|DT|ETC|FW|IJ|JJ|L[BC]|M|MSP|N[NRT]|OD|P[NU]?|S[BP]|V[ACEV])"
_TAGGED = re.compile(r".+[/／][A-Za-z][A-Za-z0-9_$-]*")
_SURELY_TAGGED = re.compile(rf".*[^\x00-\x7f][/／_]{_CTB_TAG}(?<![/／][a-z])")
_TREE = re.compile(r"\s*(?:<[^<>]*>\s*)*\(\s*(?:\(\s*)?[A-Z][^\s()]*\s*(?:\(\s*[A-Z]|$)|\s*<(?:\?xml|DOC\b|S ID=)")
_CONLL = re.compile(
    rf"\d+(?:\t[^\t]+){{7}}|# (?:sent_id|text|newdoc|newpar|global)\b|(?:\S+\t|[^\x00-\x7f]+ +){_CTB_TAG}\s*$"
)
_RUNNING_TEXT = re.compile(r"[\u3400-\u9fff]{2}[，。！？；]|[\u3400-\u9fff]{16}")


class Format(Choice):
    """How the sentences to parse are written."""

    WORDS = "words"
    TAGGED = "tagged"
    CONLL = "conll"
    TREES = "trees"
    RAW = "raw"


def read_tagged_text(path: PathLike) -> Iterator[Sentence]:
    return (_line_sentence(text, True, str(path), number) for number, text in read_lines(path))


def read_sentences(
    path: PathLike, format: str | None, reading: Reading, segment: Segment
) -> Iterator[Sentence | InputError]:
    format = format or _FORMAT_OF_SUFFIX.get(Path(path).suffix.lower())
    return sentences_from_lines(read_lines(path, reading.encoding), source_name(path), format, reading, segment)


def sentences_from_lines(
    lines: Iterable[Line], source: str, format: str | None, reading: Reading, segment: Segment
) -> Iterator[Sentence | InputError]:
    """Without a `format`, the first line with text decides, and a later line that looks different is an error."""
    lines, is_guessed = iter(lines), format is None
    if format is None:
        head: list[Line] = []
        for line in lines:
            head.append(line)
            if line[1].strip():
                break
        lines, format = chain(head, lines), _looks_like(head[-1][1]) if head else "words"
    if format == "trees":
        for found in scan_trees(lines, source, eager=not reading.skip_malformed):
            found = reading.checked(found, source)
            yield found if isinstance(found, InputError) else Sentence.of(found.tree, source, found.line)
    elif format == "conll":
        yield from _conll_sentences(lines, source)
    elif format == "raw" and not is_guessed:
        for number, text in lines:
            for words in segment(text) or [[]]:
                yield Sentence(tuple(map(escape_word, words)), source=source, line=number)
    else:
        for number, text in lines:
            if is_guessed and format != "tagged" and (other := _looks_like(text)) != "words":
                problem = f"this looks like --format {other}. Give that option, or --format words if these are words."
                yield InputError(source, number, problem)
                continue
            try:
                yield _line_sentence(text, format == "tagged", source, number)
            except InputError as error:
                yield error


def _looks_like(text: str) -> str:
    tokens = _MARK.sub(" ", text).split()
    if _TREE.match(text):
        return "trees"
    if _CONLL.match(text):
        return "conll"
    tagged = [token for token in tokens if _TAGGED.fullmatch(token)]
    is_lone_name = len(tokens) == 1 and tokens[0].isascii()  # such as TCP/IP
    if (2 * len(tagged) > len(tokens) and not is_lone_name) or any(map(_SURELY_TAGGED.fullmatch, tokens)):
        return "tagged"
    return "raw" if len(tokens) < 3 and _RUNNING_TEXT.search(text) else "words"


def _line_sentence(text: str, is_tagged: bool, source: str, number: int) -> Sentence:
    words: list[str] = []
    tags: list[str] = []
    marks: list[Phrase] = []
    unclosed: list[tuple[int, str]] = []
    for token in _MARK.sub(r" \g<0> ", text).split():
        if mark := _MARK.fullmatch(token):
            kind = mark[2].lower()
            if not mark[1]:
                unclosed.append((len(words), kind))
            elif unclosed and unclosed[-1][1] == kind:
                marks.append(Phrase(unclosed.pop()[0], len(words), Kind(kind)))
            else:
                raise InputError(source, number, f"the mark {token} closes nothing. Marks are for --boundaries marks.")
        elif not is_tagged:
            words.append(escape_word(token))
        elif pair := re.fullmatch(r"(.+)[/／]([^/／_]+)", token) or re.fullmatch(r"(.+)[/／_]([^/／_]+)", token):
            words.append(escape_word(pair[1]))
            tags.append(escape_word(pair[2]))
        else:
            raise InputError(source, number, f"'{token}' is not of the form word/TAG.")
    if unclosed:
        problem = f"the mark <{unclosed[-1][1].upper()}> is never closed. Marks are for --boundaries marks."
        raise InputError(source, number, problem)
    return Sentence(tuple(words), tuple(tags) if tags else None, tuple(reversed(marks)), None, source, number)


def _conll_sentences(lines: Iterable[Line], source: str) -> Iterator[Sentence | InputError]:
    """The stock parser's two columns of word and tag, or CoNLL-X and CoNLL-U."""
    for has_text, group in groupby(lines, key=lambda line: bool(line[1].strip())):
        try:
            if has_text and (sentence := _conll_sentence(list(group), source)):
                yield sentence
        except InputError as error:
            yield error


def _conll_sentence(lines: list[Line], source: str) -> Sentence | None:
    rows: list[tuple[int, tuple[str, str]]] = []
    for number, text in lines:
        if row := _conll_row(text, source, number, len(rows) + 1):
            rows.append((number, row))
    if not rows:
        return None
    words, tags = zip(*(row for _, row in rows))
    if "_" in tags and set(tags) != {"_"}:
        raise InputError(source, rows[tags.index("_")][0], "this word has no tag, but others near it do.")
    return Sentence(words, None if "_" in tags else tags, source=source, line=rows[0][0])


def _conll_row(text: str, source: str, number: int, position: int) -> tuple[str, str] | None:
    columns = [column.strip() for column in text.strip().split("\t")] if "\t" in text else text.split()
    if text.startswith("#") and (len(columns) != 2 or "\t" not in text):
        return None
    if len(columns) >= 5 and re.fullmatch(r"\d+([-.]\d+)?", columns[0]):
        if not columns[0].isdigit():
            return None  # a multi-word token or an empty node
        if int(columns[0]) != position:
            raise InputError(source, number, f"expected word {position}, not {columns[0]}. Is a blank line missing?")
        columns = [columns[1], columns[3] if columns[4] == "_" else columns[4]]
    if len(columns) != 2 or not all(columns):
        raise InputError(source, number, "expected a word and its tag, or the ten columns of CoNLL.")
    return escape_word("_".join(columns[0].split())), escape_word(columns[1])


def sentence_from_tokens(tokens: Sequence[str | tuple[str, str]], number: int) -> Sentence:
    """From a list of words, or of (word, tag) pairs. Nothing in it is taken for a mark."""
    pairs = [(token, None) if isinstance(token, str) else token for token in tokens]
    words, tags = ["_".join(word.split()) for word, _ in pairs], tuple(tag for _, tag in pairs if tag)
    sentence = Sentence(tuple(map(escape_word, words)), tags or None, line=number)
    if not all(words) or len(tags) not in (0, len(words)):
        raise sentence.error("no word may be empty, and either all words have tags or none.")
    return sentence
