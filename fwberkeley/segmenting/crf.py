"""Find where words start with a CRF, which needs less text than the network does."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Container, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from fwberkeley.learning.crfsuite import Crf, Features, train_crf
from fwberkeley.segmenting.dictionary import jieba, jiebas_view
from fwberkeley.segmenting.examples import NUMBER, Example, key_of
from fwberkeley.spelling.characters import fold_width
from fwberkeley.spelling.respelling import Respeller
from fwberkeley.support.stored import StoredFiles

CRF_MODEL = "segmenter.crfsuite"
_FOLDS, _ITERATIONS = 10, 100
_LONGEST_LISTED_WORD, _LONGEST_JIEBA_WORD = 5, 4


class CrfCutter:
    """A trained CRF with the words of its training text."""

    def __init__(self, files: StoredFiles, words: Collection[str]) -> None:
        self._crf, self._lexicon = Crf(files.read(CRF_MODEL)), set(words)
        self._respeller = _respeller_of(words)

    def chances(self, sentences: Sequence[Sequence[str]]) -> list[list[float]]:
        """Return for each unit of each sentence 1 if it starts a word, or else 0."""
        keys = (self._respeller.respell(list(map(_key_in_own_script, units))) for units in sentences)
        places = (self._crf.labels(_features(units, own, self._lexicon)) for units, own in zip(sentences, keys))
        return [[float(place in "BS") for place in own] for own in places]


def train_crf_cutter(sentences: Sequence[Sequence[str]], folder: Path) -> dict[str, Any]:
    """Learn from the words of these sentences, write the CRF into `folder`, and return what describes it."""
    folds = [Counter(key_of(word) for words in sentences[each::_FOLDS] for word in words) for each in range(_FOLDS)]
    everything = sum(folds, Counter())
    # Each sentence sees a word list made without it; otherwise the CRF learns that the list is never wrong.
    lists = [set(everything - each) for each in folds]
    examples = (
        (_features(units, list(map(key_of, units)), lists[number % _FOLDS]), list(places))
        for number, (units, places) in enumerate(map(Example.of, sentences))
    )
    train_crf(examples, folder / CRF_MODEL, "Training the segmenter", _ITERATIONS, penalties=(0.1, 0.03))
    return {"words": sorted(everything)}


def with_more_words(saved: dict[str, Any], sentences: Sequence[Sequence[str]]) -> dict[str, Any]:
    """Return a CRF's description with these sentences' words in its list. CRFsuite cannot go on from its weights."""
    respeller = _respeller_of(saved["words"])
    added = {key for words in sentences for key in respeller.respell(list(map(_key_in_own_script, words)))}
    return saved | {"words": sorted(added.union(saved["words"]))}


def _respeller_of(words: Collection[str]) -> Respeller:
    """Return a respeller for a CRF's keys. Format 1 has them in the treebank's script, and later ones in simplified."""
    return Respeller({*words, *"".join(words)})


@lru_cache(maxsize=1 << 13)
def _key_in_own_script(text: str) -> str:
    return NUMBER.sub("0", fold_width(text))


def _features(units: Sequence[str], keys: Sequence[str], lexicon: Container[str]) -> Features:
    """Return each unit's features: its neighbours, and its place in the treebank's words and in jieba's."""
    text, seen = jiebas_view(units, keys)
    features = _window_features(seen)
    _add_places_in_words(features, "listed", keys, lexicon.__contains__, _LONGEST_LISTED_WORD)
    _add_places_in_words(features, "jieba", text, jieba().has_word, _LONGEST_JIEBA_WORD)
    for name, guesses_new_words in ("cut", False), ("guess", True):
        tagged = jieba().tag(text, hmm=guesses_new_words)
        places = [place for word, tag in tagged for place in _places_in_cut(name, len(word), tag)]
        for own, key, (place, place_and_tag) in zip(features, seen, places):
            own += place, place_and_tag, place + key
    return features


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
