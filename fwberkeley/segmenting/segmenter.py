"""Cut running text into words as the training treebank does, with a CRF that labels each unit B, M, E or S."""

import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache, lru_cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Any

from fwberkeley.learning.crfsuite import Crf, Features, train_crf
from fwberkeley.segmenting.splitting import Unit, split_sentences, units_of
from fwberkeley.spelling.characters import HAN_CHARACTER, fold, fold_width, is_emoji, simplified
from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.stored import StoredFiles
from fwberkeley.treebank.tree import SpanTree, unescape_word
from fwberkeley.writing.files import write_json

_MODEL, _LEXICON = "segmenter.crfsuite", "segmenter.json"
_FOLDS = 10
# CRFsuite has one core, so a large treebank gets fewer iterations. The last 40 add under 0.1 to the word F1.
_ITERATIONS, _WORDS_OVER_ALL_ITERATIONS = (60, 100), 100_000_000
_CLAUSE_MARKS = frozenset(",;:")
_FEWEST_TREES_FOR_AN_ENDER = 10
_NEVER_IN_A_WORD = re.compile(r"""[.,!?;、「」『』()\[\]{}《》〈〉【】〔〕〖〗"⋯—#]|--|//""")
_NUMBER = re.compile(r"\d+")
_LONGEST_LISTED_WORD, _LONGEST_JIEBA_WORD = 5, 4
# Simplified script has both. Taiwan writes the first for either.
_ZHU, _ZHE = "著", "着"


def sentence_splitter(files: StoredFiles) -> Callable[[str], Iterator[tuple[int, int]]]:
    """Return a function that yields the start and end of each sentence of a text, as the model in `files` splits it.

    It loads neither the CRF nor jieba.
    """
    enders = _CLAUSE_MARKS.intersection(files.json(_LEXICON)["enders"])
    return lambda text: ((units[0].start, units[-1].end) for units in split_sentences(text, enders))


class Segmenter:
    """A trained model that cuts running text into sentences and words."""

    def __init__(self, files: StoredFiles) -> None:
        saved = files.json(_LEXICON)
        self._crf = Crf(files.read(_MODEL))
        self._lexicon, self._clause_enders = set(saved["words"]), _CLAUSE_MARKS.intersection(saved["enders"])
        # Format 1 has its keys in the treebank's script, and later ones in simplified script.
        self._respeller = Respeller({*self._lexicon, *"".join(self._lexicon)})

    @staticmethod
    def train(trees: Sequence[SpanTree], folder: Path) -> None:
        """Learn the words of `trees`, and write the CRF and its word list into `folder`."""
        folds = [Counter(_key(word) for tree in trees[each::_FOLDS] for word in tree.words) for each in range(_FOLDS)]
        everything = sum(folds, Counter())
        # Each sentence sees a word list made without it; otherwise the CRF learns that the list is never wrong.
        lists = [set(everything - each) for each in folds]
        examples = (_example(tree, lists[number % _FOLDS]) for number, tree in enumerate(trees))
        fewest, most = _ITERATIONS
        iterations = min(max(fewest, _WORDS_OVER_ALL_ITERATIONS // everything.total()), most)
        train_crf(examples, folder / _MODEL, "Training the segmenter", iterations, penalties=(0.1, 0.03))
        write_json(folder / _LEXICON, {"enders": _clause_enders(trees, everything), "words": sorted(everything)})

    def sentences(self, text: str) -> Iterator[list[str]]:
        """Yield the words of each sentence of the text."""
        return map(self._join_units, split_sentences(text, self._clause_enders))

    def words(self, sentence: str) -> list[str]:
        """Return the words of one sentence, without splitting it into further sentences."""
        return self._join_units(list(units_of(sentence)))

    def _join_units(self, units: list[Unit]) -> list[str]:
        texts = [unit.text for unit in units]
        keys = self._respeller.respell(list(map(_key_in_own_script, texts)))
        labels = self._crf.labels(_features(texts, keys, self._lexicon))
        words = texts[:1]
        for last, unit, label in zip(units, units[1:], labels[1:]):
            if label in "BS" or last.end < unit.start or _stands_alone(last) or _stands_alone(unit):
                words.append(unit.text)
            else:
                words[-1] += unit.text
        return words


def _stands_alone(unit: Unit) -> bool:
    return unit.is_word or _is_mark_or_emoji(unit.text)


@lru_cache(maxsize=1 << 13)
def _is_mark_or_emoji(text: str) -> bool:
    return bool(_NEVER_IN_A_WORD.match(fold_width(text))) or is_emoji(text)


def _key(text: str) -> str:
    """Return the form in which the CRF sees a unit or a word: folded, and with 0 for each run of digits."""
    return _NUMBER.sub("0", fold(text))


@lru_cache(maxsize=1 << 13)
def _key_in_own_script(text: str) -> str:
    return _NUMBER.sub("0", fold_width(text))


def _clause_enders(trees: Sequence[SpanTree], counts: Counter[str]) -> list[str]:
    """Return the clause marks that mostly end a tree. A grammar of such trees has never seen one anywhere else."""
    final = Counter(_key(tree.words[-1]) for tree in trees)
    frequent = [mark for mark in sorted(_CLAUSE_MARKS) if final[mark] >= _FEWEST_TREES_FOR_AN_ENDER]
    return [mark for mark in frequent if 2 * final[mark] > counts[mark]]


def _example(tree: SpanTree, lexicon: set[str]) -> tuple[Features, list[str]]:
    """Return the features and the gold label of each unit of a tree's words."""
    units: list[str] = []
    labels: list[str] = []
    for word in tree.words:
        if own := [unit.text for unit in units_of(unescape_word(word))]:
            units += own
            labels += "S" if len(own) == 1 else "B" + "M" * (len(own) - 2) + "E"
    return _features(units, list(map(_key, units)), lexicon), labels


def _features(units: Sequence[str], keys: Sequence[str], lexicon: Container[str]) -> Features:
    """Return each unit's features: its neighbours, and its place in the treebank's words and in jieba's.

    Jieba's dictionary knows far more words than a treebank. The CRF learns where their conventions differ.
    """
    # One character for each unit, so that positions stay the same.
    text = _for_jieba("".join([unit if HAN_CHARACTER.fullmatch(unit) else key[0] for unit, key in zip(units, keys)]))
    # A key has 着 for 著, and the CRF would cut 土著 as it does 看着.
    seen = [each if each == _ZHU else key for each, key in zip(text, keys)] if _ZHU in text else keys
    features = _window_features(seen)
    _add_places_in_words(features, "listed", keys, lexicon.__contains__, _LONGEST_LISTED_WORD)
    _add_places_in_words(features, "jieba", text, jieba().has_word, _LONGEST_JIEBA_WORD)
    for name, guesses_new_words in ("cut", False), ("guess", True):
        tagged = jieba().tag(text, hmm=guesses_new_words)
        places = [place for word, tag in tagged for place in _places_in_cut(name, len(word), tag)]
        for own, key, (place, place_and_tag) in zip(features, seen, places):
            own += place, place_and_tag, place + key
    return features


def _for_jieba(text: str) -> str:
    """Return the text in simplified script. 著 stays only in words such as 显著, which 着 would break up."""
    text = simplified(text)
    if _ZHU not in text:
        return text

    def respelled(word: str) -> str:
        other = word.replace(_ZHU, _ZHE)
        return other if other == word or len(jieba().cut(other, hmm=False)) == 1 else word

    return "".join(map(respelled, jieba().cut(text, hmm=False)))


def _window_features(keys: Sequence[str]) -> Features:
    """Return each key's features from the five keys `a` to `e`, of which it is the middle one."""
    padded = ["^", "^", *keys, "$", "$"]
    classes = list(map(_character_class, padded[1:]))
    windows = zip(padded, padded[1:], keys, padded[3:], padded[4:], classes, classes[1:], classes[2:])
    return [
        [
            f"c0={a}", f"c1={b}", f"c2={c}", f"c3={d}", f"c4={e}",
            f"cc0={a}{b}", f"cc1={b}{c}", f"cc2={c}{d}", f"cc3={d}{e}", f"around={b}{d}",
            f"classes={class_b}{class_c}{class_d}", f"doubled={b == c}{a == c}",
        ]
        for a, b, c, d, e, class_b, class_c, class_d in windows
    ]  # fmt: skip


@lru_cache(maxsize=1 << 13)
def _character_class(key: str) -> str:
    return unicodedata.category(key[0]) + ("n" if key.isnumeric() else "")


def _add_places_in_words(
    features: Features, name: str, keys: Sequence[str], is_word: Callable[[str], bool], longest: int
) -> None:
    """Give each unit a feature for its place in each dictionary word, of two to `longest` units, that covers it."""
    places = [[f"{name}={offset}/{length}" for offset in range(length)] for length in range(longest + 1)]
    for start, word in enumerate(keys):
        length = 1
        for key in keys[start + 1 : start + longest]:
            word += key
            length += 1
            if is_word(word):
                for position, place in enumerate(places[length], start):
                    features[position].append(place)


@lru_cache(maxsize=1 << 10)
def _places_in_cut(name: str, length: int, tag: str) -> list[tuple[str, str]]:
    """Return two features for each character of a word that jieba cut: its place, and its place with the tag."""
    places = [f"{name}={min(offset, 4)}/{min(length - offset, 5)}" for offset in range(length)]
    return [(place, place + tag) for place in places]


@cache
def jieba() -> Any:
    """Return a jieba of our own, since the one that `rjieba` shares may hold a user's words.

    Importing the package would build the shared one too, which takes 0.1 s, so only its compiled module is loaded.
    """
    name, package = "rjieba.rjieba", find_spec("rjieba")
    if name not in sys.modules:
        spec = package and PathFinder.find_spec(name, package.submodule_search_locations)
        assert spec and spec.loader
        module = module_from_spec(spec)
        spec.loader.exec_module(module)
        sys.modules[name] = module
    return sys.modules[name].Jieba()
