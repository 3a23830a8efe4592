"""Check an output, and write lines, JSON, CSV or bytes to it. Each file appears whole or not at all."""

import csv
import io
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fwberkeley.support.errors import FwberkeleyError
from fwberkeley.support.reading import BYTE_ORDER_MARK, STANDARD_INPUT, PathLike
from fwberkeley.writing.drafts import blaming, drafting, is_device

Cell = str | int | float | None
_OPENS_A_FORMULA = tuple("=+-@＝＋－＠")
_OTHER_LINE_ENDS = re.compile("[\x85\u2028\u2029]")


def check_output(path: PathLike, inputs: Iterable[object] = (), *, folder: bool = False) -> Path:
    """Return `path` as a `Path`, after checking that it can be written and would overwrite no path among `inputs`.

    Commands call this first, so that they do not fail after hours of work.
    """
    path = Path(path)
    for source in inputs:
        source = "/dev/stdin" if source == STANDARD_INPUT else source
        if isinstance(source, str | os.PathLike) and _overlap(path, Path(source)):
            raise FwberkeleyError(f"The output {path} would overwrite the input {source}. Choose another output.")
    if path.exists() and path.is_dir() != folder:
        raise FwberkeleyError(f"Cannot write {path}: it is a {'file' if folder else 'folder'}.")
    if not is_device(path):
        _try_writing_beside(path)
    return path


def require_space(folder: Path, size: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < size:
        raise FwberkeleyError(
            f"The disk that holds {folder} has {free >> 20} MB of space left; training needs about {size >> 20} MB."
        )


def _overlap(output: Path, source: Path) -> bool:
    """Return whether two paths name the same file, or one of them holds the other."""
    if not output.exists() or not source.exists() or is_device(output):
        return False
    if output.samefile(source):
        return True
    output, source = output.resolve(), source.resolve()
    return output in source.parents or source in output.parents


def _try_writing_beside(path: Path) -> None:
    parent = path.resolve().parent
    try:
        parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=parent, buffering=0) as probe:
            probe.write(b"probe")
    except OSError as error:
        raise FwberkeleyError(f"Cannot write {path}: {error.strerror}.") from None


def is_replaceable(output: PathLike | None) -> bool:
    """Return whether the output is a file, and not standard output or a device."""
    return not _is_standard_output(output) and not is_device(Path(str(output)))


def write_lines(output: PathLike | None, lines: Iterable[object]) -> None:
    """Write lines in UTF-8 to a file, or to standard output if `output` is None or `-`."""
    if output is None or _is_standard_output(output):
        if sys.stdout.isatty():
            lines = (str(line).removeprefix(BYTE_ORDER_MARK) for line in lines)  # a terminal may show it
        with blaming("standard output"):
            sys.stdout.writelines(f"{line}\n" for line in lines)
    elif is_device(Path(output)):
        with blaming(output):
            fill(Path(output), lines, line_by_line=True)
    else:
        with drafting(Path(output)) as draft:
            fill(draft.path, lines)


def fill(draft: Path, lines: Iterable[object], *, line_by_line: bool = False) -> None:
    """Write lines in UTF-8 straight into a file that needs no draft, such as one that is a draft itself."""
    # Only a file's name can fail to encode. In JSON, its escape reads back as that name.
    with draft.open("w", 1 if line_by_line else -1, encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def json_line(value: object) -> str:
    """Return a value as one line of JSON, escaping the characters that some readers take for line ends."""
    text = json.dumps(value, ensure_ascii=False)
    return _OTHER_LINE_ENDS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def write_json(output: Path, value: object) -> None:
    write_lines(output, [json.dumps(value, ensure_ascii=False, indent=1)])


def write_bytes(output: Path, content: bytes) -> None:
    with drafting(output) as draft:
        draft.path.write_bytes(content)


def copy_file(source: Path, output: Path) -> None:
    with drafting(output) as draft:
        shutil.copyfile(source, draft.path)


def _is_standard_output(output: PathLike | None) -> bool:
    return output is None or str(output) in ("-", "/dev/stdout")


def csv_lines(columns: Sequence[str], rows: Iterable[Iterable[Cell]]) -> Iterator[str]:
    """Yield lines of CSV that Excel opens with their Chinese intact, and with no text run as a formula."""
    yield csv_header(columns)
    yield from map(csv_line, rows)


def csv_header(columns: Sequence[str]) -> str:
    return BYTE_ORDER_MARK + csv_line(columns)


def csv_line(cells: Iterable[Cell]) -> str:
    text = io.StringIO()
    csv.writer(text).writerow(map(_safe_cell, cells))
    return text.getvalue().removesuffix("\r\n")


def _safe_cell(cell: Cell) -> Cell:
    if isinstance(cell, str):
        return f"'{cell}" if cell.lstrip().startswith(_OPENS_A_FORMULA) else cell
    return round(cell, 4) if isinstance(cell, float) else cell
