"""Split running text into sentences and words, as the training treebank does."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from fwberkeley.learning.crfsuite import Crf, Features, train_crf
from fwberkeley.segmenting.splitting import Unit, split_sentences, units_of
from fwberkeley.spelling.characters import fold, fold_width, has_chinese, is_emoji, simplified
from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.stored import StoredFiles
from fwberkeley.treebank.tree import SpanTree, unescape_word
from fwberkeley.writing.files import write_json

_MODEL, _LEXICON = "segmenter.crfsuite", "segmenter.json"
_FOLDS = 10
_CLAUSE_MARKS = frozenset(",;:")
_FEWEST_TREES_FOR_AN_ENDER = 10
_NEVER_IN_A_WORD = re.compile(r"""[.,!?;、「」『』()\[\]{}《》〈〉【】〔〕〖〗"⋯—]|--""")


def sentence_splitter(files: StoredFiles) -> Callable[[str], Iterator[tuple[int, int]]]:
    """Return a function that yields the start and end of each sentence of a text, as the model in `files` splits it.

    It loads neither the CRF nor jieba.
    """
    enders = _CLAUSE_MARKS.intersection(files.json(_LEXICON)["enders"])
    return lambda text: ((units[0].start, units[-1].end) for units in split_sentences(text, enders))


class Segmenter:
    def __init__(self, files: StoredFiles) -> None:
        saved = files.json(_LEXICON)
        self._crf = Crf(files.read(_MODEL))
        self._words, self._clause_enders = set(saved["words"]), _CLAUSE_MARKS.intersection(saved["enders"])
        # Format 1 has its keys in the treebank's script, and later ones in simplified script.
        self._respeller = Respeller({*self._words, *"".join(self._words)})

    @staticmethod
    def train(trees: Sequence[SpanTree], folder: Path) -> None:
        folds = [Counter(key_of(word) for tree in trees[each::_FOLDS] for word in tree.words) for each in range(_FOLDS)]
        everything = sum(folds, Counter())
        # Each sentence sees a word list made without it; otherwise the CRF learns that the list is never wrong.
        lists = [set(everything - each) for each in folds]
        examples = (_example(tree, lists[number % _FOLDS]) for number, tree in enumerate(trees))
        train_crf(examples, folder / _MODEL, "Training the segmenter", iterations=100, penalties=(0.1, 0.03))
        write_json(folder / _LEXICON, {"enders": _clause_enders(trees, everything), "words": sorted(everything)})

    def sentences(self, text: str) -> Iterator[list[str]]:
        return map(self._words_of, split_sentences(text, self._clause_enders))

    def words(self, sentence: str) -> list[str]:
        """Return the words of one sentence, without splitting it into further sentences."""
        return self._words_of(list(units_of(sentence)))

    def _words_of(self, units: list[Unit]) -> list[str]:
        texts = [unit.text for unit in units]
        keys = self._respeller.respell([zeroed(fold_width(text)) for text in texts])
        labels = self._crf.labels(features_of(texts, keys, self._words))
        words = texts[:1]
        for last, unit, label in zip(units, units[1:], labels[1:]):
            if label in "BS" or last.end < unit.start or _stands_alone(last) or _stands_alone(unit):
                words.append(unit.text)
            else:
                words[-1] += unit.text
        return words


def _stands_alone(unit: Unit) -> bool:
    return unit.is_link or bool(_NEVER_IN_A_WORD.match(fold_width(unit.text))) or is_emoji(unit.text)


def _clause_enders(trees: Sequence[SpanTree], counts: Counter[str]) -> list[str]:
    """Some treebanks end a tree at every comma, and their grammars have never seen one anywhere else."""
    final = Counter(key_of(tree.words[-1]) for tree in trees)
    frequent = [mark for mark in sorted(_CLAUSE_MARKS) if final[mark] >= _FEWEST_TREES_FOR_AN_ENDER]
    return [mark for mark in frequent if 2 * final[mark] > counts[mark]]


def _example(tree: SpanTree, listed: set[str]) -> tuple[Features, list[str]]:
    units: list[str] = []
    labels: list[str] = []
    for word in tree.words:
        if own := [unit.text for unit in units_of(unescape_word(word))]:
            units += own
            labels += "S" if len(own) == 1 else "B" + "M" * (len(own) - 2) + "E"
    return features_of(units, list(map(key_of, units)), listed), labels


if TYPE_CHECKING:
    import rjieba

_NUMBER = re.compile(r"\d+")
_LONGEST_LISTED_WORD, _LONGEST_JIEBA_WORD = 5, 4


def key_of(text: str) -> str:
    return zeroed(fold(text))


def zeroed(text: str) -> str:
    return _NUMBER.sub("0", text)


def features_of(units: Sequence[str], keys: Sequence[str], listed: Container[str]) -> Features:
    """`listed` has the keys of the treebank's words.

    Jieba's dictionary knows far more words than a treebank. The CRF learns where their conventions differ.
    """
    features = _neighbours(keys)
    _mark_words(features, "listed", keys, listed.__contains__, _LONGEST_LISTED_WORD)
    # One character for each unit, so that places stay the same.
    text = simplified(
        "".join(unit if has_chinese(unit) and len(unit) == 1 else key[0] for unit, key in zip(units, keys))
    )
    _mark_words(features, "jieba", text, _jieba().has_word, _LONGEST_JIEBA_WORD)
    _mark_cut(features, "cut", _jieba().tag(text, hmm=False), keys)
    _mark_cut(features, "guess", _jieba().tag(text, hmm=True), keys)
    return features


def _neighbours(keys: Sequence[str]) -> Features:
    padded = ["^", "^", *keys, "$", "$"]
    classes = [unicodedata.category(key[:1] or " ") + "n" * key.isnumeric() for key in padded]
    features = []
    for position in range(len(keys)):
        c = padded[position : position + 5]
        features.append(
            [
                *(f"c{offset}={c[offset]}" for offset in range(5)),
                *(f"cc{offset}={c[offset]}{c[offset + 1]}" for offset in range(4)),
                f"around={c[1]}{c[3]}",
                f"classes={''.join(classes[position + 1 : position + 4])}",
                f"doubled={c[1] == c[2]}{c[0] == c[2]}",
            ]
        )
    return features


def _mark_words(
    features: Features, name: str, keys: Sequence[str], is_word: Callable[[str], bool], longest: int
) -> None:
    """Each unit's place in each word that could be there."""
    for start in range(len(keys)):
        for end in range(start + 2, min(start + longest, len(keys)) + 1):
            if is_word("".join(keys[start:end])):
                for position in range(start, end):
                    features[position].append(f"{name}={position - start}/{end - start}")


def _mark_cut(features: Features, name: str, tagged: list[tuple[str, str]], keys: Sequence[str]) -> None:
    """Each unit's place in its word of one segmentation."""
    places = [
        (f"{name}={min(offset, 4)}/{min(len(word) - offset, 5)}", tag)
        for word, tag in tagged
        for offset in range(len(word))
    ]
    for own, key, (place, tag) in zip(features, keys, places):
        own += [place, place + tag, place + key]


@cache
def _jieba() -> "rjieba.Jieba":
    import rjieba

    return rjieba.Jieba()  # its shared one may hold a user's own words
