"""Recognise layouts that no format reads, so that they are refused and not parsed as words."""

import re

from fwberkeley.corpora.sinica import SINICA_START
from fwberkeley.input.formats import Expectations, Format, Look
from fwberkeley.input.looks import is_known_tag
from fwberkeley.treebank.tagsets import ALSO_WORDS

TABLE = "a table. Keep the sentences alone, or each after its id and a tab."
# One line of these is enough.
_SIGNS = {
    re.compile(r'\s*+\[?\s*+\{\s*"[^"]*"\s*:|\s*"[^"]*"\s*:\s*["\[\d]|\s*+\[?\s*+"[^"]*",$'): (
        "JSON. Put each sentence on a line of its own, after its id and a tab if it has one."
    ),
    re.compile(r"Sentence #\d+ \(\d+ tokens"): "CoreNLP's report. Run it with -outputFormat conll.",
    SINICA_START: "the Sinica Treebank's notation. Convert it with `fwberkeley prepare` first.",
}
_NUMBERING = re.compile(r"\s*[A-Za-z_-]*(?P<number>\d{1,9})(?:[.:)]? +|、)(?P<next>\D)")
_FEWEST_NUMBERED_LINES = 3
# An id in the first column, or a label in the last.
_CSV_ROW = re.compile(r'^"?[A-Za-z_-]*\d[\w-]*"?[,;](?!\d{3})|(?<![\d ])[,;]"?[\w.-]{1,20}"?\s*$', re.ASCII)
_CAPITALS = re.compile(r"(?<![A-Za-z])[A-Z]+(?![A-Za-z])")
_CHINESE_RUN = re.compile(r"[\u3400-\u9fff]+")


class ForeignLayouts:
    def __init__(self, model: Expectations) -> None:
        self._model = model
        self._signed: str | None = None
        self._lines = self._csv_rows = self._numbered = self._with_loose_tags = self._lone_tagged_words = 0
        self._after_numbers: set[str] = set()
        self._has_lone_full_stop = False

    def add(self, text: str, look: Look | None) -> None:
        self._lines += 1
        self._signed = self._signed or next((what for sign, what in _SIGNS.items() if sign.match(text)), None)
        self._csv_rows += bool(_CSV_ROW.search(text))
        numbering = _NUMBERING.match(text)
        if numbering and int(numbering["number"]) in (self._lines - 1, self._lines):
            self._numbered += 1
            self._after_numbers.add(numbering["next"])
        if look == Look(Format.TAGGED) and len(text.split()) == 1:
            self._lone_tagged_words += 1
            self._has_lone_full_stop |= text.strip()[0] in "。！？"
        elif look is None or look.format in (Format.WORDS, Format.RAW):
            self._with_loose_tags += self._has_loose_tags(text)

    @property
    def is_tagged_word_list(self) -> bool:
        return self._lone_tagged_words == self._lines > 1

    def looks_like(self) -> str | None:
        """What the lines are, and what to do about it."""
        if self._signed:
            return self._signed
        if self._csv_rows >= max(2, self._lines - 1):
            return TABLE
        # The same word after each number is a unit, as in a list of months.
        if self._numbered == self._lines >= _FEWEST_NUMBERED_LINES and len(self._after_numbers) > 1:
            return "numbered lines. To make the numbers ids, put a tab after each."
        if 2 * self._with_loose_tags > self._lines:
            return "words and tags in a layout that is not read. Write each as word/TAG."
        if self.is_tagged_word_list and self._has_lone_full_stop:
            return "one tagged word on each line. Put a tab between word and tag."
        return None

    def _has_loose_tags(self, text: str) -> bool:
        tags = [tag for tag in _CAPITALS.findall(text) if is_known_tag(tag, self._model)]
        is_varied = len(set(tags)) > 2 or (len(set(tags)) == 2 and not ALSO_WORDS.issuperset(tags))
        return is_varied and len(tags) >= 0.75 * len(_CHINESE_RUN.findall(text)) > 0
