"""Split running text into sentences and words, as the training treebank does."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from fwberkeley.learning.crfsuite import Crf, Features, train_crf
from fwberkeley.segmenting.features import features_of, key_of, zeroed
from fwberkeley.segmenting.splitting import split_sentences
from fwberkeley.segmenting.units import Unit, units_of
from fwberkeley.spelling.characters import is_emoji
from fwberkeley.spelling.folding import fold_width
from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.stored import StoredFiles
from fwberkeley.treebank.tree import SpanTree, unescape_word
from fwberkeley.writing.files import write_json

_MODEL, _LEXICON = "segmenter.crfsuite", "segmenter.json"
_FOLDS = 10
_CLAUSE_MARKS = frozenset(",;:")
_FEWEST_TREES_FOR_AN_ENDER = 10
_NEVER_IN_A_WORD = re.compile(r"""[.,!?;、「」『』()\[\]{}《》〈〉【】〔〕〖〗"⋯—]|--""")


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
