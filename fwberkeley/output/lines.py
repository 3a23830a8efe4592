"""Turn each parsed sentence into the lines that `parse`, `phrases` and `tag` write."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import chain, islice, zip_longest
from typing import Any

from fwberkeley.function_phrases.boundary_files import column_lines
from fwberkeley.function_phrases.find import Kind, outermost_phrases
from fwberkeley.function_phrases.mark import with_marks
from fwberkeley.grammar.options import ParserModes
from fwberkeley.methods.result import Fallback, Parse, Parsed
from fwberkeley.output.formats import OutputFormat
from fwberkeley.output.records import FunctionPhrase, PhraseInFile, phrases_of, rounded
from fwberkeley.treebank.tree import NO_PARSE, ROOT
from fwberkeley.writing.files import csv_header, csv_line, json_line

_COLUMNS = {sort: [field.name for field in fields(sort)] for sort in (FunctionPhrase, PhraseInFile)}


class Formatter:
    """Returns the lines for one sentence when it is called, which happens in the workers."""

    def __call__(self, parsed: Parsed) -> list[str]:
        raise NotImplementedError

    def join(self, lines_by_sentence: Iterable[list[str]]) -> Iterator[str]:
        """Return the lines of the whole output."""
        return chain.from_iterable(lines_by_sentence)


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
    """Writes a sentence's function-word phrases as CSV, as JSON, or as B/I/E/O labels on its words."""

    format: OutputFormat
    kinds: tuple[Kind, ...]
    has_several_files: bool = False

    def __call__(self, parsed: Parsed) -> list[str]:
        parse = parsed.parse
        if self.format == OutputFormat.COLUMNS:
            return list(column_lines(parse.tree, outermost_phrases(parse.tree, self.kinds))) if parse.trees else []
        phrases = phrases_of(parsed, self.kinds)
        if self.format == OutputFormat.JSON:
            return [json_line(_phrase_object(phrase)) for phrase in phrases]
        return [csv_line(_phrase_object(phrase).values()) for phrase in phrases]

    def join(self, lines_by_sentence: Iterable[list[str]]) -> Iterator[str]:
        lines = super().join(lines_by_sentence)
        first = list(islice(lines, 1))  # so that a mistake in the input is reported before any output
        if self.format == OutputFormat.CSV:
            yield csv_header(_COLUMNS[PhraseInFile if self.has_several_files else FunctionPhrase])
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
