"""The formats that `parse` and `phrases` write."""

from collections.abc import Collection
from pathlib import Path

from fwberkeley.support.choices import Choice
from fwberkeley.support.errors import FwberkeleyError


class OutputFormat(Choice):
    BRACKETS = "brackets"
    JSON = "json"
    CSV = "csv"
    WORKBOOK = "xlsx"
    COLUMNS = "bieo"


PARSE_FORMATS = (OutputFormat.BRACKETS, OutputFormat.JSON)
PHRASE_FORMATS = (OutputFormat.CSV, OutputFormat.WORKBOOK, OutputFormat.JSON, OutputFormat.COLUMNS)
_BY_SUFFIX = {
    ".mrg": OutputFormat.BRACKETS,
    ".json": OutputFormat.JSON,
    ".jsonl": OutputFormat.JSON,
    ".ndjson": OutputFormat.JSON,
    ".csv": OutputFormat.CSV,
    ".xlsx": OutputFormat.WORKBOOK,
    ".bieo": OutputFormat.COLUMNS,
}


def choose_format(named: OutputFormat | None, output: str | None, offered: Collection[OutputFormat]) -> OutputFormat:
    """Return the format that is named, or that the output's suffix stands for, or else the first on offer."""
    if named:
        return named
    suffix = Path(output or "").suffix.lower()
    if suffix == ".xls":
        raise FwberkeleyError(f"Cannot write {output} in Excel's old format. `phrases -o FILE.xlsx` writes a workbook.")
    chosen = _BY_SUFFIX.get(suffix) or next(iter(offered))
    if chosen == OutputFormat.CSV and suffix == ".tsv":
        raise FwberkeleyError(f"{output} is named as if it had tabs, but it would have commas. Name it FILE.csv.")
    if chosen not in offered:
        command = "parse" if chosen in PARSE_FORMATS else "phrases"
        raise FwberkeleyError(
            f"{output} is named as {chosen}, which `fwberkeley {command}` writes. "
            f"To keep that name here, give --output-format {' or '.join(offered)}."
        )
    return chosen
