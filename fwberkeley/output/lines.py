"""Turn each parsed sentence into the lines that `parse`, `phrases` and `tag` write."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from fwberkeley.function_phrases.boundary_files import column_lines
from fwberkeley.function_phrases.find import outermost_phrases
from fwberkeley.function_phrases.mark import with_marks
from fwberkeley.grammar.options import ParserModes
from fwberkeley.methods.result import Fallback, Parse, Parsed
from fwberkeley.output.formats import OutputFormat
from fwberkeley.output.records import FunctionPhrase, PhraseInFile, Wanted, phrases_of, rounded
from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.treebank.patterns import Pattern
from fwberkeley.treebank.tree import NO_PARSE, ROOT
from fwberkeley.writing.files import csv_header, csv_line, fill, json_line

_COLUMNS = {sort: [field.name for field in fields(sort)] for sort in (FunctionPhrase, PhraseInFile)}


class Formatter:
    """Returns the lines for one sentence when it is called, which happens in the workers."""

    def __call__(self, parsed: Parsed) -> list[str]:
        raise NotImplementedError

    def join(self, lines_by_sentence: Iterable[list[str]]) -> Iterator[str]:
        """Return the lines of the whole output."""
        return chain.from_iterable(lines_by_sentence)

    def fill(self, draft: Path, lines_by_sentence: Iterable[list[str]]) -> None:
        """Write the whole output into a file that is a draft."""
        fill(draft, self.join(lines_by_sentence))


@dataclass(frozen=True)
class ParseFormatter(Formatter):
    """Writes a sentence's trees as brackets, or as JSON with its words and phrases."""

    format: OutputFormat
    modes: ParserModes

    def __call__(self, parsed: Parsed) -> list[str]:
        trees = self._scored_trees(parsed.parse)
        if self.format == OutputFormat.JSON:
            # A blank line of input gives no object, unless it has an id.
            return [json_line(self._record(parsed, trees))] if trees or parsed.sentence.id is not None else []
        lines = ["\t".join([*map(str, scores), tree]) for tree, scores in trees]
        return [*lines, ""] if self.modes.kbest > 1 or not trees else lines

    def _scored_trees(self, parse: Parse) -> list[tuple[str, tuple[float, ...]]]:
        trees = [NO_PARSE] if parse.fallback == Fallback.MALFORMED else list(map(str, parse.trees))
        unscored = (-math.inf,) * len(self.modes.scores)
        return list(zip(trees, parse.scores or [unscored]))

    def _record(self, parsed: Parsed, trees: list[tuple[str, tuple[float, ...]]]) -> dict[str, Any]:
        sentence, parse = parsed
        best, *others = [self._tree_object(*scored) for scored in trees] or [{"tree": f"({ROOT})"}]
        record = {
            "id": sentence.id,
            "line": sentence.line,
            **best,
            "fallback": parse.fallback,
            "words": _word_objects(parsed),
            "phrases": list(map(_phrase_object, phrases_of(parsed))),
            "confidence": rounded(parse.confidence),
            "brackets": _bracket_objects(parse),
        }
        if sentence.file:
            record["file"] = sentence.file
        if self.modes.kbest > 1:
            record["alternatives"] = others
        return record

    def _tree_object(self, tree: str, scores: tuple[float, ...]) -> dict[str, Any]:
        if not self.modes.scores:
            return {"tree": tree}
        finite = [score if math.isfinite(score) else None for score in scores]  # JSON has no infinity
        return {"tree": tree, "scores": dict(zip(self.modes.scores, finite))}


@dataclass(frozen=True)
class PhraseFormatter(Formatter):
    """Writes a sentence's phrases as CSV, as JSON, as a workbook's rows, or as B/I/E/O labels on its words."""

    format: OutputFormat
    wanted: Wanted
    has_several_files: bool = False

    def __post_init__(self) -> None:
        if self.format == OutputFormat.COLUMNS and isinstance(self.wanted, Pattern):
            raise FwberkeleyError(
                "B/I/E/O labels are for function-word phrases. With --match, write CSV, xlsx or JSON."
            )

    def __call__(self, parsed: Parsed) -> list[str]:
        parse = parsed.parse
        if self.format == OutputFormat.COLUMNS:
            assert not isinstance(self.wanted, Pattern)
            return list(column_lines(parse.tree, outermost_phrases(parse.tree, self.wanted))) if parse.trees else []
        phrases = map(_phrase_object, phrases_of(parsed, self.wanted))
        if self.format == OutputFormat.CSV:
            return [csv_line(phrase.values()) for phrase in phrases]
        return list(map(json_line, phrases))

    def fill(self, draft: Path, lines_by_sentence: Iterable[list[str]]) -> None:
        if self.format == OutputFormat.WORKBOOK:
            from fwberkeley.writing.workbooks import fill_workbook

            fill_workbook(draft, self._columns, (json.loads(line).values() for line in self.join(lines_by_sentence)))
        else:
            super().fill(draft, lines_by_sentence)

    @property
    def _columns(self) -> list[str]:
        return _COLUMNS[PhraseInFile if self.has_several_files else FunctionPhrase]

    def join(self, lines_by_sentence: Iterable[list[str]]) -> Iterator[str]:
        lines = super().join(lines_by_sentence)
        first = list(islice(lines, 1))  # so that a mistake in the input is reported before any output
        if self.format == OutputFormat.CSV:
            yield csv_header(self._columns)
        yield from chain(first, lines)


@dataclass(frozen=True)
class MarkFormatter(Formatter):
    """Writes a sentence as `word/TAG`, with the paper's marks around its outermost phrases."""

    def __call__(self, parsed: Parsed) -> list[str]:
        parse = parsed.parse
        tokens = [f"{word}/{tag}" for word, tag in zip(parse.tree.words, parse.tree.tags)] if parse.trees else []
        return [" ".join(with_marks(tokens, parse.marks))]


def _word_objects(parsed: Parsed) -> list[dict[str, Any]]:
    """Return the JSON objects of the words. Only a word that is not on its sentence's line names its own."""
    sentence, parse = parsed
    if not parse.trees:
        return []
    assert sentence.origin
    words = []
    for (text, line, start, end), tag in zip(sentence.origin.excerpts(), parse.tree.tags):
        word = {"text": text, "tag": tag, "start": start, "end": end}
        words.append(word if line == sentence.line else word | {"line": line})
    return words


def _bracket_objects(parse: Parse) -> list[dict[str, Any]]:
    """Return the JSON objects of the best tree's brackets. Their ends count words."""
    brackets = parse.tree.brackets if parse.trees else ()
    return [
        {"label": label, "start": start, "end": end, "probability": rounded(probability)}
        for (start, end, label), probability in zip_longest(brackets, parse.probabilities)
    ]


def _phrase_object(phrase: FunctionPhrase) -> dict[str, Any]:
    return {name: getattr(phrase, name) for name in _COLUMNS[type(phrase)]}
