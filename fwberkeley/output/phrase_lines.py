"""What `phrases` writes."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, astuple, fields

from fwberkeley.function_phrases.boundary_files import column_lines
from fwberkeley.function_phrases.find import Kind, outermost_phrases
from fwberkeley.methods.result import Parsed
from fwberkeley.output.formats import OutputFormat
from fwberkeley.output.records import FunctionPhrase, phrases_of
from fwberkeley.writing.files import csv_lines, json_line


def listed_phrases(results: Iterable[Parsed], kinds: Collection[Kind]) -> Iterator[FunctionPhrase]:
    return (phrase for result in results for phrase in phrases_of(result) if phrase.kind in kinds)


def _as_csv(results: Iterable[Parsed], kinds: Collection[Kind]) -> Iterator[str]:
    columns = [field.name for field in fields(FunctionPhrase)]
    return csv_lines(columns, map(astuple, listed_phrases(results, kinds)))


def _as_json(results: Iterable[Parsed], kinds: Collection[Kind]) -> Iterator[str]:
    return (json_line(asdict(phrase)) for phrase in listed_phrases(results, kinds))


def _as_columns(results: Iterable[Parsed], kinds: Collection[Kind]) -> Iterator[str]:
    for _, parse in results:
        if parse.trees:
            yield from column_lines(parse.tree, outermost_phrases(parse.tree, kinds))


PHRASE_WRITERS = {OutputFormat.CSV: _as_csv, OutputFormat.JSON: _as_json, OutputFormat.COLUMNS: _as_columns}
