"""The rule tagger (§2.2): patterns over the words and tags around a function word, from a table that users extend."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from fwberkeley.function_phrases.find import Kind, Phrase, outermost
from fwberkeley.support.errors import InputError
from fwberkeley.support.reading import Line, read_lines
from fwberkeley.support.stored import StoredFiles
from fwberkeley.taggers.protocol import TaggerOptions
from fwberkeley.treebank.tree import SpanTree
from fwberkeley.workers.threads import CoreShare
from fwberkeley.writing.files import write_lines

BUILT_IN_RULES = Path(__file__).with_name("rules.txt")
_FILE = "rules.txt"
_RULE = re.compile(r"(pp|cc|de)(?:\s+(\w+))?\s*[:：](.*)\[\s*(\S+?)\s*\]([^!]*)(?:!(.*))?")
_DEFINITION = re.compile(r"([A-Z_]+)\s*=\s*(\S+)")


@dataclass(frozen=True)
class _PhraseRule:
    """A compiled rule. Its patterns match a sentence written as lines of `word\\ttag`; `before` takes them reversed."""

    kind: Kind
    label: str | None
    before: re.Pattern[str]
    onward: re.Pattern[str]


class RuleTagger:
    """The paper's rule-based tagger. For each word and each kind of phrase, the first rule that fits decides."""

    def __init__(self, files: StoredFiles, kinds: tuple[Kind, ...]) -> None:
        rules = _read_rules({_FILE: enumerate(files.read(_FILE).decode().split("\n"), 1)})
        self._rules = {kind: [rule for rule in rules if rule.kind == kind] for kind in kinds}

    @staticmethod
    def train(
        train: Sequence[SpanTree],
        dev: Sequence[SpanTree],
        folder: Path,
        options: TaggerOptions,
        threads: CoreShare,
        work: Path,
    ) -> None:
        """Copy the rule tables into `folder`, so that the model keeps its results when the built-in one changes."""
        paths = [options.rules, BUILT_IN_RULES] if options.rules else [BUILT_IN_RULES]
        tables = {str(path): list(read_lines(path)) for path in paths}
        _read_rules(tables)  # to find mistakes while their file's name is known
        write_lines(folder / _FILE, (text for lines in tables.values() for _, text in lines))

    def phrases(self, words: Sequence[str], tags: Sequence[str]) -> list[Phrase]:
        tokens = [f"{word}\t{tag}\n" for word, tag in zip(words, tags)]
        onward, backward = "".join(tokens), "".join(reversed(tokens))
        found = []
        for position, offset in enumerate(accumulate(map(len, tokens[:-1]), initial=0)):
            for rules in self._rules.values():
                for rule in rules:
                    right = rule.onward.match(onward, offset)
                    if right and (left := rule.before.match(backward, len(onward) - offset)):
                        start, end = position - left[0].count("\n"), position + right[0].count("\n")
                        found.append(Phrase(start, end, rule.kind, rule.label))
                        break
        return outermost([phrase for phrase in found if phrase.end - phrase.start > 1])


def _read_rules(tables: Mapping[str, Iterable[Line]]) -> list[_PhraseRule]:
    """Compile the rules of these tables, which are given by file name. Of two definitions of a name, the first wins."""
    lines = [(source, number, text.strip()) for source, table in tables.items() for number, text in table]
    names: dict[str, str] = {}
    for *_, text in lines:
        if definition := _DEFINITION.fullmatch(text):
            names.setdefault(definition[1], definition[2])
    rules = []
    for source, number, text in lines:
        if text and not text.startswith("#") and not _DEFINITION.fullmatch(text):
            try:
                rules.append(_compile(text, names))
            except ValueError as fault:
                raise InputError(source, number, str(fault)) from None
    return rules


def _compile(text: str, names: dict[str, str]) -> _PhraseRule:
    rule = _RULE.fullmatch(text)
    if not rule:
        raise ValueError("a rule looks like this: pp : [ 在/P ] $INSIDE+? 中")
    kind, label, before, function_word, after, outside = rule.groups()

    def pattern(items: Iterable[str]) -> str:
        return "".join(_item(item, names) for item in items)

    onward = pattern([function_word, *after.split()]) + (f"(?={pattern(outside.split())})" if outside else "")
    return _PhraseRule(Kind(kind), label, re.compile(pattern(reversed(before.split()))), re.compile(onward))


def _item(item: str, names: dict[str, str]) -> str:
    """Return the regular expression for one item of a rule, such as `$NOUN+` or `在/P`."""
    parts = re.fullmatch(r"(.+?)([+*]\??|\?)?", item)
    assert parts
    choices = parts[1]
    for _ in range(len(names)):
        choices = re.sub(r"\$([A-Z_]+)", lambda name: names.get(name[1], name[0]), choices)
    if unknown := re.search(r"\$[A-Z_]+", choices):
        raise ValueError(f"{unknown[0]} is not defined, or is defined by itself.")
    alternatives = []
    for choice in choices.removeprefix("~").split("|"):
        word, _, tag = choice.rpartition("/") if "/" in choice else (choice, "", "")
        alternatives.append("\t".join(re.escape(part) or "[^\t\n]+" for part in (word, tag)) + "\n")
    # Looking ahead, then taking the token, leaves one way to match it, so repeats cannot backtrack exponentially.
    return f"(?:(?{'!' if choices.startswith('~') else '='}{'|'.join(alternatives)}).+\n){parts[2] or ''}"
