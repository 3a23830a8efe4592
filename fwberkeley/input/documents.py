"""Recognise the documents that are not read, by their suffix or their opening, and say how to get their text."""

import re
import shlex
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from fwberkeley.corpora.sinica import SINICA_START
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.tagsets import set_of


class _Kind(NamedTuple):
    name: str
    suffixes: str
    signature: str | None
    advice: str


_PANDOC = "Extract its text, and delete what is not prose: pandoc -t plain --wrap=none {file} -o text.txt"
_SED = r"Delete the times: LC_ALL=C sed -E 's/^(\[[a-z0-9]+:[^]]*\])+//; /^[0-9:.,]+.?$/d' {file} > text.txt"
_SOUP = (
    'Extract its <{element}> elements with beautifulsoup4: python -X utf8 -c "import bs4, sys; '
    "[print(e.text) for e in bs4.BeautifulSoup(open(sys.argv[1], encoding='{encoding}'), 'html.parser')('{element}')]"
    '" {file} > text.txt'
)
_PYSUBS = (
    'Extract their text with pysubs2: python -X utf8 -c "import pysubs2, sys; '
    "[print(e.plaintext) for e in pysubs2.load(sys.argv[1], '{encoding}')]\" {file} > text.txt"
)
# A tag opens the text, and another closes it or a later line. One stray <br> is no markup.
_ELEMENTS = r"<[A-Za-z][^<>]*>(?:.*</\w+>\s*\Z|(?s:.*?)\n *(?:<.*)?</\w+>\s*\n)"
_KINDS = [
    _Kind("HTML", ".html .htm .xhtml", r"(?i:<!DOCTYPE html|<html\b)", _SOUP),
    _Kind("XML", ".xml .sgm .sgml .tmx", rf"<\?xml|{_ELEMENTS}", _SOUP),
    _Kind("Markdown", ".md .markdown", r"---\n\w+: ", _PANDOC),
    _Kind("subtitles", ".srt .vtt .ass .ssa", r"WEBVTT|\[Script Info]|(?:.*\n){1,3}[\d:,.]+ -->", _PYSUBS),
    _Kind("timed text", ".lrc .sbv", r"(?:\[(?:\d\d:\d\d|ti:|ar:).*\n){2}|[\d:.]{8,},[\d:.]{8,}\n", _SED),
    _Kind(
        "labelled for fastText", "", "__label__", "Delete the labels: sed -E 's/__label__[^ ]* *//g' {file} > text.txt"
    ),
    _Kind("a formatted document", ".docx .odt .rtf .epub .rst .tex", r"\{\\rtf", _PANDOC),
    _Kind("a PDF", ".pdf", "%PDF-", "Extract its text: pdftotext {file} text.txt"),
    _Kind("a workbook", ".xlsx .xls .ods", None, "Save it as CSV, and name the text's column with --column."),
    _Kind("an archive", ".zip .gz .bz2 .xz .7z .rar .tar", None, "Unpack it first."),
    _Kind("CoreNLP's report", "", r"(?:Document: .*\s+)?Sentence #\d+ \(", "Run CoreNLP with -outputFormat conll."),
    _Kind(
        "in the Sinica Treebank's notation", "", SINICA_START.pattern, "Convert it: fwberkeley prepare {file} -o data"
    ),
]
# These cannot be decoded, so they are refused before they are read. Any other file may turn out to hold trees.
_BINARY_SUFFIXES = set_of(".docx .odt .epub .pdf .xlsx .xls .ods .zip .gz .bz2 .xz .7z .rar .tar")


def refuse_binary(name: str) -> None:
    if Path(name).suffix.lower() in _BINARY_SUFFIXES:
        refuse_document(name, "", None)


def refuse_document(name: str, sample: str, encoding: str | None) -> None:
    """Raise an error if an input of this name, whose sampled lines make this text, is a document."""
    suffix = Path(name).suffix.lower()
    for kind in _KINDS:
        if suffix in kind.suffixes.split() or (kind.signature and re.match(kind.signature, sample)):
            file = shlex.quote(name) if Path(name).is_file() else "FILE"
            advice = kind.advice.format(file=file, encoding=encoding or "utf-8", element=_wordiest_element(sample))
            raise FwberkeleyError(f"{name} is {kind.name}, and not plain text. {advice}")


def _wordiest_element(markup: str) -> str:
    lengths = Counter({"p": 0})
    for element, text in re.findall(r"<([A-Za-z]\w*)[^<>]*>(?:<!\[CDATA\[)?([^<]*)", markup):
        lengths[element.lower()] += sum(not character.isascii() for character in text)
    return lengths.most_common(1)[0][0]
