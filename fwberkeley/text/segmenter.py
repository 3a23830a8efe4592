"""Split running text into sentences and words, as the training treebank does."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fwberkeley.learning.crfsuite import Crf, Features, train_crf
from fwberkeley.support.stored import StoredFiles
from fwberkeley.support.writing import write_json
from fwberkeley.text.spelling import fold
from fwberkeley.treebank.tree import SpanTree, unescape_word

_MODEL, _LEXICON = "segmenter.crfsuite", "segmenter.json"
_LONGEST_LISTED_WORD = 5
_FOLDS = 10
_CLOSERS = frozenset(map(fold, "”’」』）》】"))
_ALONE = frozenset('。，！？；：、“”‘’「」『』（）()《》【】"')
# No boundary is ever put inside a run of Latin letters or digits, or before a combining mark or an emoji joiner.
_UNIT = re.compile(
    r"[0-9０-９]+(?:[.,．][0-9０-９]+)*|[A-Za-zＡ-Ｚａ-ｚ]+(?:\.[a-z]+)*|\S(?:[\u0300-\u036f\ufe0f\U0001f3fb-\U0001f3ff]|\u200d\S)*"
)


class Segmenter:
    def __init__(self, files: StoredFiles) -> None:
        saved = files.json(_LEXICON)
        self._crf = Crf(files.read(_MODEL))
        self._words, self._enders = set(saved["words"]), set(saved["enders"])

    @staticmethod
    def train(trees: Sequence[SpanTree], folder: Path) -> None:
        folds = [
            Counter(_folded(word) for tree in trees[each::_FOLDS] for word in tree.words) for each in range(_FOLDS)
        ]
        everything = sum(folds, Counter())
        # Each sentence sees a word list made without it; otherwise the CRF learns that the list is never wrong.
        lists = [set(everything - each) for each in folds]
        examples = (_example(tree, lists[number % _FOLDS]) for number, tree in enumerate(trees))
        train_crf(examples, folder / _MODEL, "Training the segmenter", iterations=80)
        # Some treebanks end a tree at every comma, and their grammars have never seen one anywhere else.
        final = Counter(_folded(tree.words[-1]) for tree in trees if tree.tags[-1] == "PU")
        enders = {*".!?", *(mark for mark, count in final.items() if 2 * count > everything[mark])} - _CLOSERS
        write_json(folder / _LEXICON, {"enders": sorted(enders), "words": sorted(everything)})

    def sentences(self, text: str) -> list[list[str]]:
        sentences: list[list[str]] = []
        ended, previous = True, ""
        for word in (word for stretch in text.split() for word in self._segment(stretch)):
            folded = _folded(word)
            is_abbreviation = word == "." and previous[-1:].isascii()
            is_ender = (folded in self._enders or set(folded) <= self._enders) and not is_abbreviation
            closes = folded in _CLOSERS or (word == '"' and sum(each.count('"') for each in sentences) % 2)
            if not sentences or (ended and not is_ender and not closes):
                sentences.append([])
                ended = False
            sentences[-1].append(word)
            ended, previous = ended or is_ender, word
        return sentences

    def _segment(self, stretch: str) -> list[str]:
        units, words = _UNIT.findall(stretch), list[str]()
        labels = self._crf.labels(_features(units, self._words))
        for unit, label in zip(units, labels):
            if not words or label in "BS" or not _ALONE.isdisjoint((unit, words[-1])):
                words.append(unit)
            else:
                words[-1] += unit
        return words


def _folded(text: str) -> str:
    return re.sub(r"\d+", "0", fold(text))


def _example(tree: SpanTree, listed: set[str]) -> tuple[Features, list[str]]:
    words = [_UNIT.findall(unescape_word(word)) for word in tree.words]
    labels = [label for word in words for label in ("S" if len(word) == 1 else "B" + "M" * (len(word) - 2) + "E")]
    return _features([unit for word in words for unit in word], listed), labels


def _features(units: list[str], listed: set[str]) -> Features:
    padded = ["^", "^", *map(_folded, units), "$", "$"]
    classes = [unicodedata.category(unit[:1] or " ") + "n" * unit.isnumeric() for unit in padded]
    result = []
    for position in range(len(units)):
        c = padded[position : position + 5]
        result.append(
            [
                *(f"c{offset}={c[offset]}" for offset in range(5)),
                *(f"cc{offset}={c[offset]}{c[offset + 1]}" for offset in range(4)),
                f"around={c[1]}{c[3]}",
                f"classes={''.join(classes[position + 1 : position + 4])}",
                f"doubled={c[1] == c[2]}{c[0] == c[2]}",
            ]
        )
    for start in range(len(units)):
        for end in range(start + 2, min(start + _LONGEST_LISTED_WORD, len(units)) + 1):
            if "".join(padded[start + 2 : end + 2]) in listed:
                for position in range(start, end):
                    result[position].append(f"listed={position - start}/{end - start}")
    return result
