"""Cut running text into words as the training text is cut. A CRF or a network says which units start a word."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from fwberkeley.learning.device import Device
from fwberkeley.segmenting.crf import CrfCutter
from fwberkeley.segmenting.dictionary import check_dictionary, describe_dictionary
from fwberkeley.segmenting.examples import Sentences, key_of
from fwberkeley.segmenting.neural import NETWORK_WEIGHTS, NeuralCutter
from fwberkeley.segmenting.splitting import Unit, split_sentences, units_of
from fwberkeley.segmenting.terms import UserDictionary
from fwberkeley.spelling.characters import fold_width, is_emoji
from fwberkeley.support.stored import StoredFiles
from fwberkeley.writing.files import write_json

SEGMENTER_DESCRIPTION = "segmenter.json"
_CLAUSE_MARKS = frozenset(",;:")
_FEWEST_TREES_FOR_AN_ENDER = 10
_NEVER_IN_A_WORD = re.compile(r"""[.,!?;、「」『』()\[\]{}《》〈〉【】〔〕〖〗"⋯—#]|--|//""")


def sentence_splitter(files: StoredFiles) -> Callable[[str], Iterator[tuple[int, int]]]:
    """Return a function that yields the start and end of each sentence of a text, as the model in `files` splits it.

    It loads neither the cutter nor jieba.
    """
    enders = _CLAUSE_MARKS.intersection(files.json(SEGMENTER_DESCRIPTION)["enders"])
    return lambda text: ((units[0].start, units[-1].end) for units in split_sentences(text, enders))


class Segmenter:
    """A trained model that cuts running text into sentences and words."""

    def __init__(self, files: StoredFiles, encoder_device: Device = Device.AUTO) -> None:
        saved = files.json(SEGMENTER_DESCRIPTION)
        if "dictionary" in saved:  # models up to 0.5.0 did not record theirs
            check_dictionary(saved["dictionary"])
        self._clause_enders = _CLAUSE_MARKS.intersection(saved["enders"])
        is_neural = NETWORK_WEIGHTS in files
        self._cutter = NeuralCutter(files, saved, encoder_device) if is_neural else CrfCutter(files, saved["words"])

    def units(self, text: str, *, is_one_sentence: bool = False) -> list[list[Unit]]:
        """Return the units of each sentence of a text."""
        sentences = [list(units_of(text))] if is_one_sentence else split_sentences(text, self._clause_enders)
        return [units for units in sentences if units]

    def words(self, sentences: Sequence[Sequence[Unit]], terms: UserDictionary | None = None) -> list[list[str]]:
        """Join each sentence's units into its words. An encoder reads many sentences faster than each by itself."""
        result = []
        for units, chances in zip(
            sentences, self._cutter.chances([[unit.text for unit in each] for each in sentences])
        ):
            starts = _starts(units, chances)
            result.append(_join_units(units, terms.keep_whole(units, starts, chances) if terms else starts))
        return result


def _starts(units: Sequence[Unit], chances: Sequence[float]) -> list[bool]:
    """Tell which units start a word. A space, a mark, a link or an emoji ends one, whatever the cutter says."""
    starts, may_join_at = [], -1
    for (text, start, end, is_word), chance in zip(units, chances):
        stands_alone = is_word or _is_mark_or_emoji(text)
        starts.append(chance > 0.5 or stands_alone or start != may_join_at)
        may_join_at = -1 if stands_alone else end
    return starts


def _join_units(units: Sequence[Unit], starts: list[bool]) -> list[str]:
    """Return the words of a sentence. Only a user's term can have a space in it."""
    words, reached = [], -1
    for (text, start, end, _), is_start in zip(units, starts):
        if is_start:
            words.append(text)
        else:
            words[-1] += text if start == reached else f" {text}"
        reached = end
    return words


@lru_cache(maxsize=1 << 13)
def _is_mark_or_emoji(text: str) -> bool:
    return bool(_NEVER_IN_A_WORD.match(fold_width(text))) or is_emoji(text)


def describe_segmenter(cutter: dict[str, Any], treebank: Sentences, folder: Path) -> None:
    """Write the description that makes a segmenter of the trained cutter in `folder`.

    `cutter` is what its training returned. The `treebank` shows at which marks a sentence ends.
    """
    shared = {"enders": _clause_enders(treebank), "dictionary": describe_dictionary(treebank)}
    write_json(folder / SEGMENTER_DESCRIPTION, shared | cutter)


def _clause_enders(trees: Sentences) -> list[str]:
    """Return the clause marks that mostly end a tree. A grammar of such trees has never seen one anywhere else."""
    final = Counter(key_of(words[-1]) for words in trees)
    anywhere = Counter(key_of(word) for words in trees for word in words)
    frequent = [mark for mark in sorted(_CLAUSE_MARKS) if final[mark] >= _FEWEST_TREES_FOR_AN_ENDER]
    return [mark for mark in frequent if 2 * final[mark] > anywhere[mark]]
