"""What `parse` writes."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from fwberkeley.grammar.options import ParserModes
from fwberkeley.methods.result import Fallback, Parse, Parsed
from fwberkeley.output.formats import OutputFormat
from fwberkeley.output.records import Word, phrases_of, words_of
from fwberkeley.treebank.tree import NO_PARSE, ROOT
from fwberkeley.writing.files import json_line


def bracket_lines(results: Iterable[Parsed], modes: ParserModes) -> Iterator[str]:
    for _, parse in results:
        trees = _scored_trees(parse, modes)
        for tree, scores in trees:
            yield "\t".join([*map(str, scores), tree])
        if modes.kbest > 1 or not trees:
            yield ""


def json_lines(results: Iterable[Parsed], modes: ParserModes) -> Iterator[str]:
    """A blank line of input gives no object, unless it has an id."""
    for result in results:
        sentence, parse = result
        trees = [_tree_object(tree, scores, modes) for tree, scores in _scored_trees(parse, modes)]
        if not trees and sentence.id is None:
            continue
        record = {
            "id": sentence.id,
            "line": sentence.line,
            **(trees[0] if trees else {"tree": f"({ROOT})"}),
            "fallback": parse.fallback,
            "words": [_word_object(word, sentence.line) for word in words_of(result)],
            "phrases": list(map(asdict, phrases_of(result))),
        }
        if modes.kbest > 1:
            record["alternatives"] = trees[1:]
        yield json_line(record)


PARSE_WRITERS = {OutputFormat.BRACKETS: bracket_lines, OutputFormat.JSON: json_lines}


def _scored_trees(parse: Parse, modes: ParserModes) -> list[tuple[str, tuple[float, ...]]]:
    trees = [NO_PARSE] if parse.fallback == Fallback.MALFORMED else list(map(str, parse.trees))
    unscored = (-math.inf,) * len(modes.scores)
    return list(zip(trees, parse.scores or [unscored]))


def _tree_object(tree: str, scores: tuple[float, ...], modes: ParserModes) -> dict[str, Any]:
    if not modes.scores:
        return {"tree": tree}
    finite = [score if math.isfinite(score) else None for score in scores]  # JSON has no infinity
    return {"tree": tree, "scores": dict(zip(modes.scores, finite))}


def _word_object(word: Word, first_line: int) -> dict[str, Any]:
    fields = {"text": word.text, "tag": word.tag, "start": word.start, "end": word.end}
    return fields if word.line == first_line else fields | {"line": word.line}
