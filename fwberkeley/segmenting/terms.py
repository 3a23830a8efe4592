"""The user's dictionary: terms that are kept whole, and their tags. docs/correcting.md states when a term fires."""

import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

from fwberkeley.segmenting.dictionary import is_word, jieba
from fwberkeley.segmenting.splitting import Unit
from fwberkeley.spelling.characters import fold, has_chinese, simplified
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.hashing import fingerprint
from fwberkeley.support.progress import log
from fwberkeley.support.reading import PathLike, read_lines
from fwberkeley.treebank.tagsets import CTB_TAGS, set_of

Terms = PathLike | Iterable[PathLike] | Mapping[str, str | None]
"""A dictionary's file, a list of `Path`s, its lines, or the tag of each term."""

# The tags of CTB that each of jieba's may stand for. Its other tags, such as that of idioms, say nothing of them.
_FROM_JIEBA = {
    "n": "NN", "ng": "NN", "s": "NN", "an": "NN", "nz": "NR NN", "j": "NR NN", "nr": "NR", "nrt": "NR", "nrfg": "NR",
    "ns": "NR", "nt": "NR", "t": "NT", "v": "VV VE VC", "vn": "NN VV", "a": "VA JJ AD", "b": "JJ", "z": "VA JJ AD",
    "d": "AD", "ad": "AD", "vd": "AD", "m": "CD OD", "q": "M", "r": "PN DT", "p": "P BA LB SB", "c": "CC CS AD",
    "f": "LC NN", "y": "SP", "e": "IJ", "o": "ON",
}  # fmt: skip
_OTHER_JIEBA_TAGS = set_of("ag dg df eng g h i k l mg mq rg rr rz tg u ud ug uj ul uv uz vg vi vq w x zg")
_LAST_FIELD = re.compile(r'(.*[^\s,;/"])"?([\s,;/]+)"?([^\s,;/"]+)')
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_FUNCTION_CLASSES = "cdfmpqruy"  # the first letters of jieba's tags for closed classes
_SURE, _LONGEST_SHORT_TERM = 0.9, 3
# A large dictionary that mostly repeats the segmenter's own is a *general* one: a word list, and not chosen terms.
_FEWEST_IN_A_GENERAL_ONE, _SAMPLE_SIZE = 5000, 500


class UserDictionary:
    """Terms by their folded spelling, so that script, width and case make no difference."""

    def __init__(self, text: str, model_tags: frozenset[str]) -> None:
        """Read lines of a term, any frequency and any tag, as in jieba's user dictionaries."""
        self.digest = fingerprint(text)
        self._tags: dict[str, tuple[str, ...]] = {}
        tags_of, unknown = _tag_table(model_tags), set()
        for term, frequency, tag in _entries(fold(text), tags_of):
            if frequency == "0":  # which is how jieba is told to forget a word
                self._tags.pop(_key(term), None)
            elif key := _key(term):
                own = tags_of.get(tag, ())
                self._tags[key] = tuple(dict.fromkeys(self._tags[key] + own)) if key in self._tags else own
            if tag and tag not in tags_of:
                unknown.add(tag)
        if unknown:
            log.warning("The model has no tag %s, so it chooses those terms' tags.", ", ".join(sorted(unknown)[:5]))
        sample = list(self._tags)[:: len(self._tags) // _SAMPLE_SIZE + 1]
        self._is_general = len(self._tags) >= _FEWEST_IN_A_GENERAL_ONE and 2 * sum(map(is_word, sample)) > len(sample)
        self.has_tags = any(self._tags.values())
        self._longest = {term[:2]: len(term) for term in sorted(self._tags, key=len)}

    def __len__(self) -> int:
        return len(self._tags)

    def tags_of(self, word: str) -> tuple[str, ...]:
        """Return the tags of which a word of a tree must have one, or none if it is free."""
        tags = self._tags.get(_key(fold(word)), ())
        return () if tags and self._is_general and is_word(word) else tags  # a common word has several uses

    def keep_whole(self, units: Sequence[Unit], starts: list[bool], chances: Sequence[float]) -> list[bool]:
        """Return which units start a word once the terms are whole. `chances` has the segmenter's belief in each start.

        Of terms that overlap, the longest wins, and then the first.
        """
        cut, result, taken = _Cut(units, starts, chances), list(starts), [False] * len(units)
        for first, end in sorted(self._matches(units), key=lambda span: span[0] - span[1]):
            if not any(taken[first:end]) and cut.admits(first, end, self._is_general):
                taken[first:end] = [True] * (end - first)
                result[first : end + 1] = [True, *[False] * (end - first - 1), True]
        return result[: len(units)]

    def _matches(self, units: Sequence[Unit]) -> Iterator[tuple[int, int]]:
        """Yield the first and the end of each run of two or more units that spells a term."""
        keys = [_key(fold(unit.text)) for unit in units]
        text, offsets = "".join(keys), list(accumulate(map(len, keys), initial=0))
        for first, offset in enumerate(offsets[:-1]):
            reach = offset + self._longest.get(text[offset : offset + 2], 0)
            for end in range(first + 2, len(offsets)):
                if offsets[end] > reach:
                    break
                if text[offset : offsets[end]] in self._tags:
                    yield first, end


_latest_dictionary = lru_cache(maxsize=1)(UserDictionary)  # a program may give the same one to call after call


def load_dictionary(terms: Terms, model_tags: frozenset[str]) -> UserDictionary:
    items = [terms] if isinstance(terms, str | os.PathLike) or not isinstance(terms, Iterable) else list(terms)
    if isinstance(terms, Mapping):
        lines = [f"{term}\t1\t{tag or ''}" for term, tag in terms.items()]
    elif isinstance(terms, str) or all(isinstance(item, os.PathLike) for item in items):
        lines = [line for path in items for line in _lines_of(Path(path))]
    elif all(isinstance(item, str) for item in items):
        lines = list(map(str, items))
    else:
        raise FwberkeleyError("dictionary= takes files, a list of lines, or a dictionary from terms to tags.")
    return _latest_dictionary("\n".join(lines), model_tags)


def _lines_of(file: Path) -> list[str]:
    if not file.exists() or file.is_dir():
        raise FwberkeleyError(f"There is no dictionary file '{file}'. To give one term, put it in a list.")
    return [text for _, text in read_lines(file)]


def _entries(text: str, tags: Container[str]) -> Iterator[tuple[str, str, str]]:
    """Yield the entry of each line. A Latin word after a Chinese term may also be a tag that the model lacks."""
    for line in text.splitlines():
        yield (entry := _entry(line, tags))
        chinese, _, latin = entry[0].rpartition(" ")
        if chinese and latin.isascii() and latin.isalpha() and not any(entry[1:]) and has_chinese(chinese):
            yield chinese, "", ""


def _entry(line: str, tags: Container[str]) -> tuple[str, str, str]:
    """Return a line's term, frequency and tag. The last two come in either order, after spaces, tabs or CSV's marks.

    A last word that is no known tag belongs to the term, as in New York, unless a frequency or a tab stands before it.
    """
    term, frequency, tag = line.partition(" #")[0].strip(' \t,;"'), "", ""
    while not term.isalpha() and (found := _LAST_FIELD.fullmatch(term)):
        rest, separator, field = found.groups()
        is_set_apart = "\t" in separator or bool(_NUMBER.fullmatch(re.split(r"[\s,;]", rest)[-1]))
        if not frequency and separator != "/" and _NUMBER.fullmatch(field):
            term, frequency = rest, field
        elif not tag and (field in tags or (is_set_apart and not frequency)):
            term, tag = rest, field
        else:
            break
    return term, frequency, tag


def _key(folded: str) -> str:
    return (folded if folded.isalpha() else "".join(folded.replace("_", " ").split())).lower()


def _tag_table(model_tags: frozenset[str]) -> dict[str, tuple[str, ...]]:
    """Return the model's tags for each tag that a dictionary may have. Jieba's are in lower case."""
    own = model_tags | CTB_TAGS if "VV" in model_tags else model_tags
    from_jieba = {tag: tuple(each for each in tags.split() if each in model_tags) for tag, tags in _FROM_JIEBA.items()}
    from_jieba |= dict.fromkeys(_OTHER_JIEBA_TAGS, ())
    return {**{tag.lower(): (tag,) for tag in own}, **from_jieba, **{tag: (tag,) for tag in own}}


class _Cut:
    """The segmenter's own cut of a sentence, against which each term is judged."""

    def __init__(self, units: Sequence[Unit], starts: Sequence[bool], chances: Sequence[float]) -> None:
        self._units, self._starts, self._chances = units, [*starts, True], [*chances, 1.0]

    def admits(self, first: int, end: int, is_general: bool) -> bool:
        """Tell whether a term over these units would overrule no plain boundary and break no plain word."""
        inner_cuts = [place for place in range(first + 1, end) if self._starts[place]]
        if any(map(self._is_space_in_chinese, inner_cuts)):
            return False
        broken = [edge for edge in (first, end) if not self._starts[edge] and self._chances[edge] < 1 - _SURE]
        if not is_word(self._text(first, end)):
            return not any(is_word(self._word_at(edge)) for edge in broken)
        # The segmenter has seen this term in its own dictionary, and has weighed it in this context.
        if broken or (is_general and any(self._chances[place] > _SURE for place in inner_cuts)):
            return False
        return end - first > _LONGEST_SHORT_TERM or not any(map(self._parts_a_function_word, inner_cuts))

    def _is_space_in_chinese(self, place: int) -> bool:
        before, after = self._units[place - 1 : place + 1]
        return before.end < after.start and has_chinese(before.text) and has_chinese(after.text)

    def _parts_a_function_word(self, place: int) -> bool:
        return _is_function_word(self._word_at(place - 1)) or _is_function_word(self._word_at(place))

    def _word_at(self, place: int) -> str:
        first = next(at for at in range(place, -1, -1) if self._starts[at])
        return self._text(first, self._starts.index(True, place + 1))

    def _text(self, first: int, end: int) -> str:
        return "".join(unit.text for unit in self._units[first:end])


@lru_cache(maxsize=1 << 12)
def _is_function_word(word: str) -> bool:
    return word in "是有" or all(tag[0] in _FUNCTION_CLASSES for _, tag in jieba().tag(simplified(word), hmm=False))
