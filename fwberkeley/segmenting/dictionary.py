"""Jieba's dictionary, which knows far more words than a treebank. A segmenter learns where their conventions differ."""

import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import PathFinder
from importlib.metadata import version
from importlib.util import find_spec, module_from_spec
from typing import Any

from fwberkeley.spelling.characters import HAN_CHARACTER, fold, has_chinese, simplified
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import fingerprint

# Simplified script has both. Taiwan writes the first for either.
_ZHU, _ZHE = "著", "着"
_WORDS_IN_THE_PROBE = 1000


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


def is_word(text: str) -> bool:
    """Tell whether the dictionary has the text as one word."""
    return bool(jieba().has_word(simplified(text)))


def jiebas_view(units: Sequence[str], keys: Sequence[str]) -> tuple[str, Sequence[str]]:
    """Return a sentence for jieba to read, with one character for each unit, and its keys with jieba's reading of 著.

    A key has 着 for 著, and a segmenter would then cut 土著 as it does 看着.
    """
    is_han = HAN_CHARACTER.fullmatch
    text = simplified("".join([unit if is_han(unit) else key[0] for unit, key in zip(units, keys)]))
    if _ZHU not in text:
        return text, keys
    text = "".join(map(_with_zhe_if_whole, jieba().cut(text, hmm=False)))
    return text, [each if each == _ZHU else key for each, key in zip(text, keys)]


def _with_zhe_if_whole(word: str) -> str:
    """Spell a word with 着 for 著, unless that would break it up, as it would 显著."""
    other = word.replace(_ZHU, _ZHE)
    return other if other == word or len(jieba().cut(other, hmm=False)) == 1 else word


def describe_dictionary(sentences: Sequence[Sequence[str]]) -> dict[str, str]:
    """Return the installed dictionary's version, with a *probe* and a hash of how jieba cuts and tags that.

    The probe is a sample of the sentences' words, in sorted order, so that it gives away none of the text.
    """
    words = sorted({fold(word) for sentence in sentences for word in sentence if has_chinese(word)})
    probe = "".join(words[:: len(words) // _WORDS_IN_THE_PROBE + 1])
    return {"rjieba": version("rjieba"), "probe": probe, "hash": _hash_of_cut(probe)}


def check_dictionary(saved: dict[str, str]) -> None:
    """Refuse a dictionary that cuts otherwise than the one that a model was trained with."""
    if _hash_of_cut(saved["probe"]) != saved["hash"]:
        raise FwberkeleyError(
            f"This model's segmenter learnt from the dictionary of rjieba {saved['rjieba']}, and the installed one "
            f"differs. Run `pip install rjieba=={saved['rjieba']}`, or train the model again."
        )


def _hash_of_cut(text: str) -> str:
    return fingerprint(jieba().tag(text, hmm=True))
