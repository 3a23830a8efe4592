"""Spell a sentence as a model's training data would, in script, width and punctuation."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from math import prod

from fwberkeley.spelling.characters import fold, has_chinese, is_emoji, is_private_use
from fwberkeley.spelling.emoticons import is_emoticon
from fwberkeley.treebank.tree import escape_word, unescape_word

# Marks that do the same work. One that the model lacks is read as the first of its row that the model has.
_SIMILAR_MARKS = [
    row.split()
    for row in (
        '「 『 " `` 《 (',
        "」 』 \" '' 》 )",
        "( 〔 【 [ { 〖 「",
        ") 〕 】 ] } 〗 」",
        "《 〈 < 「",
        "》 〉 > 」",
        "—— ---- -- — ─ ── – -",
        "...... ... ⋯⋯ ⋯ .",
        "· ・ ‧ •",
        "~ 〜 ∼ -",
        "! ?! !? !! !!! .",
        "? ?? ??? .",
        "; : 、 , //",
    )
]
_DOTS = re.compile(r"\.{3,}")
_END_MARKS = re.compile(r"[.!?]+")
_COMMONEST_MARKS = frozenset("，。,.")
_STRAIGHT_QUOTES = {'"': "“”", "'": "‘’"}
# In the other script, about four words in ten differ. A variant character in the same script is far rarer.
_SHARE_OF_ANOTHER_SCRIPT = 0.1


class Respeller:
    """The vocabulary of some training data, which gives any sentence that data's spelling.

    A word's *twin* is the known word that differs from it only in script or width.
    """

    def __init__(self, words: Collection[str]) -> None:
        self._words = words

    def __contains__(self, word: object) -> bool:
        """Return whether the training data has this word in any spelling."""
        return word in self._words or self.twin(str(word)) is not None

    def respell(self, typed: Sequence[str]) -> tuple[str, ...]:
        """Return the words as the training data would spell them. Known words stay, but for a #topic#'s marks."""
        if "#" in typed or "＃" in typed:
            typed = _with_topics_as_titles(typed)
        unknown = [word for word in typed if word not in self._words]
        if not unknown:
            return tuple(typed)
        in_other_script = bool(self._of_other_script(typed))
        if any(fold(word) in _STRAIGHT_QUOTES for word in unknown):
            typed = list(self._with_directed_quotes(typed))
        words: list[str] = []
        for place, word in enumerate(typed, 1):
            if word in self._words:
                # 后 is a rare word in traditional script. In a simplified sentence it stands for 後.
                words.append(self._twins[fold(word)] if in_other_script and has_chinese(word) else word)
            else:
                mark = None if word.isalnum() else self._mark_for_symbol(word, words, place == len(typed))
                words.append(mark or self.twin(word) or self._similar_mark(word) or self._by_characters(word))
        return tuple(words)

    def twin(self, word: str) -> str | None:
        """Return the training data's usual spelling of a word, or None if it lacks the word."""
        return self._twins.get(fold(word))

    def telltale(self, words: Sequence[str]) -> str | None:
        """Return a word that shows a sentence to be in another script or punctuation than the data's, or None."""
        foreign = self._of_other_script(words)
        marks = [word for word in words if word in _COMMONEST_MARKS and self._has_only_a_twin(word)]
        return next(iter(foreign if len(set(foreign)) > 1 else marks), None)

    def _of_other_script(self, words: Sequence[str]) -> list[str]:
        """Return the words that are known only in the other script, or none if too few of the sentence's are."""
        foreign = [word for word in words if self._has_only_a_twin(word) and has_chinese(word)]
        return foreign if foreign and len(foreign) > _SHARE_OF_ANOTHER_SCRIPT * sum(map(has_chinese, words)) else []

    def _has_only_a_twin(self, word: str) -> bool:
        return word not in self._words and self.twin(word) is not None

    def _with_directed_quotes(self, words: Sequence[str]) -> Iterable[str]:
        """Yield the words, with each unknown straight quotation mark turned into an opening or a closing one."""
        seen: Counter[str] = Counter()
        for place, word in enumerate(words, 1):
            pair = None if word in self._words else _STRAIGHT_QUOTES.get(fold(word))
            if pair:
                closes = seen[pair] % 2 == 1 or place == len(words)
                seen[pair] += 1
                word = pair[closes]
            yield word

    def _mark_for_symbol(self, word: str, before: Sequence[str], is_last: bool) -> str | None:
        """Return the mark that an emoticon, an emoji or a private-use character does the work of, if any.

        Within a sentence, an emoji may stand for a word, and a private-use character for a rare Chinese one.
        """
        is_face, is_private = is_emoticon(word), is_private_use(word)
        if not (is_face or is_private or is_emoji(word)):
            return None
        last = next((each for each in map(fold, reversed(before)) if each not in ("」", "』", ")")), None)
        if last and _END_MARKS.fullmatch(last):
            return self.twin(last) or self.twin(".")
        return self.twin("." if is_last else ",") if is_face or (is_private and not before) else None

    def _similar_mark(self, word: str) -> str | None:
        folded = _DOTS.sub("...", fold(word))
        row = next((row for row in _SIMILAR_MARKS if folded in row), [])
        return next(filter(None, map(self.twin, row)), None)

    def _by_characters(self, word: str) -> str:
        """Respell an unknown word one character at a time, since the models still read its characters."""
        respelled = (
            character if character in self._characters else self._character_twins.get(fold(character), character)
            for character in unescape_word(word)
        )
        return escape_word("".join(respelled))

    @cached_property
    def _characters(self) -> Counter[str]:
        """Count the characters of the vocabulary. These stand in for word counts, which not every grammar gives."""
        return Counter(unescape_word("".join(self._words)))

    @cached_property
    def _twins(self) -> dict[str, str]:
        return self._commonest_by_fold(self._words)

    @cached_property
    def _character_twins(self) -> dict[str, str]:
        return self._commonest_by_fold(self._characters)

    def _commonest_by_fold(self, spellings: Collection[str]) -> dict[str, str]:
        """Map each folded word to its spelling with the commonest characters. No spelling may hold a line end."""

        def commonness(spelling: str) -> tuple[int, str]:
            return prod(self._characters[character] for character in unescape_word(spelling)), spelling

        commonest: dict[str, str] = {}
        # One call folds a whole vocabulary far faster than a call for each word.
        for spelling, folded in zip(spellings, fold("\n".join(spellings)).split("\n")):
            if (rival := commonest.setdefault(folded, spelling)) != spelling:
                commonest[folded] = max(spelling, rival, key=commonness)
        return commonest


def _with_topics_as_titles(words: Sequence[str]) -> list[str]:
    """Return the words with 《 and 》 for the marks around each #topic#. In 3#楼, the mark opens none."""
    result, opening = list(words), None
    for place, word in enumerate(words):
        if fold(word) == "#" and opening is not None:
            result[opening], result[place], opening = "《", "》", None
        elif fold(word) == "#" and not (place and words[place - 1].isdigit()):
            opening = place
    return result
