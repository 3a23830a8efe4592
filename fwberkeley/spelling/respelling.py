"""Spell a sentence as a model's training data would, in script, width and punctuation."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from math import prod

from fwberkeley.spelling.characters import fold, has_chinese, is_emoji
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
        "; : 、 ,",
    )
]
_COMMONEST_MARKS = frozenset("，。,.")
_STRAIGHT_QUOTES = {'"': "“”", "'": "‘’"}
# In the other script, about four words in ten differ. A variant character in the same script is far rarer.
_SHARE_OF_ANOTHER_SCRIPT = 0.1


class Respeller:
    """`words` are those of the training data. A sentence that has no others is never changed."""

    def __init__(self, words: Collection[str]) -> None:
        self._words = words

    def __contains__(self, word: object) -> bool:
        """Whether the training data has it in any spelling."""
        return word in self._words or self.twin(str(word)) is not None

    def respell(self, typed: Sequence[str]) -> tuple[str, ...]:
        in_other_script = bool(self._of_other_script(typed))
        words: list[str] = []
        for word in self._with_directed_quotes(typed):
            if word in self._words:
                # 后 is a rare word in traditional script. In a simplified sentence it stands for 後.
                words.append(self._twins[fold(word)] if in_other_script and has_chinese(word) else word)
            elif words and is_emoji(word) and fold(words[-1]) in (".", "!", "?"):
                words.append(words[-1])
            else:
                words.append(self.twin(word) or self._similar_mark(word) or self._by_characters(word))
        return tuple(words)

    def twin(self, word: str) -> str | None:
        """The training data's usual spelling of this word, if it has the word at all."""
        return self._twins.get(fold(word))

    def telltale(self, words: Sequence[str]) -> str | None:
        """A word that plainly shows another script or punctuation than the training data's."""
        foreign = self._of_other_script(words)
        marks = [word for word in words if word in _COMMONEST_MARKS and self._has_only_a_twin(word)]
        return next(iter(foreign if len(set(foreign)) > 1 else marks), None)

    def _of_other_script(self, words: Sequence[str]) -> list[str]:
        """Empty unless the sentence as a whole is in the other script."""
        chinese = list(filter(has_chinese, words))
        foreign = list(filter(self._has_only_a_twin, chinese))
        return foreign if len(foreign) > _SHARE_OF_ANOTHER_SCRIPT * len(chinese) else []

    def _has_only_a_twin(self, word: str) -> bool:
        return word not in self._words and self.twin(word) is not None

    def _with_directed_quotes(self, words: Sequence[str]) -> Iterable[str]:
        seen: Counter[str] = Counter()
        for place, word in enumerate(words, 1):
            pair = None if word in self._words else _STRAIGHT_QUOTES.get(fold(word))
            if pair:
                closes = seen[pair] % 2 == 1 or place == len(words)
                seen[pair] += 1
                word = pair[closes]
            yield word

    def _similar_mark(self, word: str) -> str | None:
        folded = fold(word)
        row = next((row for row in _SIMILAR_MARKS if folded in row), [])
        return next(filter(None, map(self.twin, row)), None)

    def _by_characters(self, word: str) -> str:
        """The span model, and the rules for unknown words, still see something that they know."""
        respelled = (
            character if character in self._characters else self._character_twins.get(fold(character), character)
            for character in unescape_word(word)
        )
        return escape_word("".join(respelled))

    @cached_property
    def _characters(self) -> Counter[str]:
        """In how many words each occurs. This stands in for the words' own counts, which not every grammar gives."""
        return Counter(unescape_word("".join(self._words)))

    @cached_property
    def _twins(self) -> dict[str, str]:
        return self._commonest_by_fold(self._words)

    @cached_property
    def _character_twins(self) -> dict[str, str]:
        return self._commonest_by_fold(self._characters)

    def _commonest_by_fold(self, spellings: Iterable[str]) -> dict[str, str]:
        def commonness(spelling: str) -> tuple[int, str]:
            return prod(self._characters[character] for character in unescape_word(spelling)), spelling

        commonest: dict[str, str] = {}
        for spelling in spellings:
            folded = fold(spelling)
            rival = commonest.get(folded)
            commonest[folded] = max(spelling, rival, key=commonness) if rival else spelling
        return commonest
